//! What tools that fetch or relay logs put before each line.

use super::{Unwrapped, journal, runtime, word};
use crate::syntax::other_formats::is_etcd_text;
use crate::syntax::printed_time::{PrintedTime, dated};

/// A leading timestamp, from `kubectl logs --timestamps`, must-gather, GitHub Actions or Grafana's download.
pub(super) fn timestamp(line: &[u8]) -> Option<Unwrapped<'_>> {
    let (rest, written) = dated(line).ok()?;
    let text = match rest {
        [b' ' | b'\t', text @ ..] => text,
        [] | [b'\r' | b'\n', ..] => rest,
        _ => return None,
    };
    let is_longer_form = rest.starts_with(b" | ")
        || is_etcd_text(line)
        || runtime::cri(line).is_some()
        || journal::journal(line).is_some();
    (!is_longer_form).then(|| Unwrapped { written: Some(written), ..Unwrapped::from_text(text) })
}

/// `[pod/name/container] text`
pub(super) fn kubectl(line: &[u8]) -> Option<Unwrapped<'_>> {
    let (name, text) = word(line.strip_prefix(b"[pod/")?)?;
    Some(Unwrapped { process: name.strip_suffix(']')?.into(), ..Unwrapped::from_text(text) })
}

/// `pod container text`, or with a namespace first.
pub(super) fn stern<const WORDS: usize>(line: &[u8]) -> Option<Unwrapped<'_>> {
    let (mut names, mut text) = ([""; WORDS], line);
    for name in &mut names {
        (*name, text) = word(text)?;
        let is_dns = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte);
        name.bytes().all(is_dns).then_some(())?;
    }
    // Nearly every pod name has a hyphen, and few sentences have one in that word.
    names[WORDS - 2]
        .contains('-')
        .then(|| Unwrapped { process: names.join("/").into(), ..Unwrapped::from_text(text) })
}

/// `name | text`, from Docker Compose, and from Zuul after its time.
pub(super) fn name_and_bar(line: &[u8]) -> Option<Unwrapped<'_>> {
    let (name, rest) = word(line)?;
    let text = rest.trim_ascii_start().strip_prefix(b"|")?;
    Some(Unwrapped { process: name.into(), ..Unwrapped::from_text(text.strip_prefix(b" ").unwrap_or(text)) })
}

/// Zuul's `date time | `, Jenkins's `[time] `, GitLab's `01e ` and `gh run view`'s job and step.
/// A job prints a log long after it was written, so their times are not passed on.
pub(super) fn continuous_integration(line: &[u8]) -> Option<Unwrapped<'_>> {
    let after_time = |text| dated(text).ok().map(|(rest, _): (&[u8], PrintedTime)| rest);
    let text = match line {
        [b'[', rest @ ..] => after_time(rest)?.strip_prefix(b"] "),
        [b'0'..=b'9', b'0'..=b'9', b'O' | b'E', b' ', rest @ ..] => Some(rest),
        _ => after_time(line).and_then(|rest| rest.strip_prefix(b" | ")).or_else(|| {
            let step_end = memchr::memchr_iter(b'\t', &line[..line.len().min(300)]).nth(1)?;
            Some(&line[step_end + 1..]).filter(|rest| line[0] != b'\t' && after_time(rest).is_some())
        }),
    };
    text.map(Unwrapped::from_text)
}
