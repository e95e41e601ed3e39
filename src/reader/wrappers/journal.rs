//! `journalctl` in its short forms, and syslog.

use super::{Unwrapped, word};
use crate::syntax::printed_time::{PrintedTime, dated, month_and_day};

/// `Mar 04 09:15:02 host unit[9]: text`, also with an ISO time, a priority, or as RFC 5424.
pub(super) fn journal(line: &[u8]) -> Option<Unwrapped<'_>> {
    let after_priority = without_priority(line);
    if let Some(modern) = after_priority.and_then(|rest| rest.strip_prefix(b"1 ")) {
        return rfc5424(modern);
    }
    let (rest, written) = time(after_priority.unwrap_or(line))?;
    let (host, rest) = word(rest.strip_prefix(b" ")?)?;
    let (tag, text) = word(rest)?;
    let tag = tag.strip_suffix(':')?;
    let (unit, pid) = tag.split_once('[').unwrap_or((tag, ""));
    let is_name =
        |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./@()".contains(&byte));
    // After an ISO time, "two words: " may as well be a message under `kubectl logs --timestamps`.
    let is_sure =
        matches!(written, PrintedTime::Yearless(_)) || after_priority.is_some() || pid.ends_with(']');
    (is_name(host) && is_name(unit) && is_sure).then(|| Unwrapped {
        process: format!("{unit} on {host}").into(),
        written: Some(written),
        hanging_indent: line.len() - text.len(),
        ..Unwrapped::from_text(text)
    })
}

fn time(text: &[u8]) -> Option<(&[u8], PrintedTime)> {
    dated(text).or_else(|_| month_and_day(text)).ok()
}

fn without_priority(line: &[u8]) -> Option<&[u8]> {
    let rest = line.strip_prefix(b"<")?;
    rest[rest.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count()..].strip_prefix(b">")
}

/// `time host app pid id data text`
fn rfc5424(line: &[u8]) -> Option<Unwrapped<'_>> {
    let (rest, written) = dated(line).ok()?;
    let (host, rest) = word(rest.strip_prefix(b" ")?)?;
    let (unit, rest) = word(rest)?;
    let (_, rest) = word(word(rest)?.1)?;
    let text = match rest {
        [b'[', ..] => &rest[memchr::memmem::find(rest, b"] ")? + 2..],
        _ => word(rest)?.1,
    };
    Some(Unwrapped {
        process: format!("{unit} on {host}").into(),
        written: Some(written),
        ..Unwrapped::from_text(text)
    })
}
