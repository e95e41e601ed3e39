//! The klog header: `W0304 09:15:02.000417       1 demo.go:42] `.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Parsed;
use super::scalar::{byte, mismatch, number, pairs_shaped};
use crate::scan::{ONES, first_flagged, flag_equal};
use crate::time::SECOND;

/// No header is longer, so this much look-ahead always settles whether one starts here.
pub(crate) const LONGEST_HEADER: usize = 400;

const LONGEST_SOURCE: usize = 300;
const PID_COLUMNS: usize = 7;
const DAYS_IN_MONTH: [u32; 12] = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/// How serious an entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// `I`
    Info,
    /// `W`
    Warning,
    /// `E`
    Error,
    /// `F`
    Fatal,
}

impl Severity {
    /// The lower-case name used in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
            Self::Fatal => "fatal",
        }
    }
}

/// A local date and time without a year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub(crate) month: u8,
    pub(crate) day: u8,
    pub(crate) time_of_day: i64,
}

/// What the spaces before the pid say about the text around the header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Padding {
    /// A run of spaces survives.
    Kept,
    /// A short pid follows a single space, which klog never writes.
    Collapsed,
    /// The pid fills its columns.
    Unknown,
}

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub(crate) severity: Severity,
    pub(crate) stamp: Stamp,
    pub(crate) pid: u64,
    pub(crate) padding: Padding,
    /// Where `demo.go:42` stands.
    pub(crate) source: Range<usize>,
    /// Where its colon stands.
    pub(crate) file_end: usize,
    /// Where the message starts.
    pub(crate) len: usize,
}

/// Reads the header at the very start of `text`.
#[inline]
pub(crate) fn header(text: &[u8]) -> Option<Header> {
    let severity = match text.first()? {
        b'I' => Severity::Info,
        b'W' => Severity::Warning,
        b'E' => Severity::Error,
        b'F' => Severity::Fatal,
        _ => return None,
    };
    let (rest, stamp) = stamp(&text[1..]).ok()?;
    let (at_pid, spaces) = spaces(rest).ok()?;
    let (rest, pid) = number(at_pid).ok()?;
    let (at_source, ()) = byte(b' ')(rest).ok()?;
    let (rest, (source, colon)) = source(at_source).ok()?;
    let separator = match rest.first() {
        Some(b' ') => 1,
        None | Some(b'\n' | b'\r') => 0,
        Some(_) => return None,
    };
    let padding = match (spaces, at_pid.len() - at_source.len() - 1) {
        (2.., _) => Padding::Kept,
        (_, ..PID_COLUMNS) => Padding::Collapsed,
        _ => Padding::Unknown,
    };
    let source_start = text.len() - at_source.len();
    Some(Header {
        severity,
        stamp,
        pid: pid as u64,
        padding,
        source: source_start..source_start + source.len(),
        file_end: source_start + colon,
        len: text.len() - rest.len() + separator,
    })
}

/// `0304 09:15:02.000417`
#[inline(always)]
fn stamp(input: &[u8]) -> Parsed<'_, Stamp> {
    let Some((text, rest)) = input.split_first_chunk::<20>() else { return mismatch() };
    let (Some(date), Some(clock), Some(micros)) = (
        pairs_shaped(&text[..8], b"0000 00:"),
        pairs_shaped(&text[8..16], b"00:00.00"),
        pairs_shaped(&text[12..], b"0.000000"),
    ) else {
        return mismatch();
    };
    let (month, day, hour, minute, second) = (date(0), date(2), date(5), clock(0), clock(3));
    match DAYS_IN_MONTH.get((month as usize).wrapping_sub(1)) {
        Some(&last) if (1..=last).contains(&day) && hour < 24 && minute < 60 && second <= 60 => {
            let time_of_day = i64::from(hour * 3600 + minute * 60 + second) * SECOND
                + i64::from(micros(2) * 10_000 + micros(4) * 100 + micros(6));
            Ok((rest, Stamp { month: month as u8, day: day as u8, time_of_day }))
        }
        _ => mismatch(),
    }
}

/// Counts one to fifteen spaces.
#[inline]
fn spaces(input: &[u8]) -> Parsed<'_, usize> {
    let is_other = |word: u64| {
        let difference = word ^ (ONES * u64::from(b' '));
        ((difference & (ONES * 0x7f)) + ONES * 0x7f) | difference
    };
    match first_flagged(input, is_other) {
        Some(count @ 1..16) => Ok((&input[count..], count)),
        _ => mismatch(),
    }
}

/// `demo.go:42]`, and the place of its colon. It ends at the first bracket, so one in the message cannot extend it.
#[inline]
fn source(input: &[u8]) -> Parsed<'_, (&[u8], usize)> {
    let is_bracket_or_blank = |word: u64| flag_equal(word, b']') | (word.wrapping_sub(ONES * 0x21) & !word);
    let len = first_flagged(&input[..input.len().min(LONGEST_SOURCE)], is_bracket_or_blank).unwrap_or(0);
    let (source, (rest, ())) = (&input[..len], byte(b']')(&input[len..])?);
    match source.iter().rposition(|b| !b.is_ascii_digit()) {
        Some(colon) if colon > 0 && colon + 1 < source.len() && source[colon] == b':' => {
            Ok((rest, (source, colon)))
        }
        _ => mismatch(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_how_the_pid_was_padded() {
        let padding =
            |pid| header(format!("I0304 09:15:02.000417 {pid} a.go:1] x").as_bytes()).unwrap().padding;
        assert_eq!(padding("      1"), Padding::Kept);
        assert_eq!(padding("1"), Padding::Collapsed);
        assert_eq!(padding("4194301"), Padding::Unknown);
    }

    #[test]
    fn refuses_near_misses() {
        for text in [
            "I1304 09:15:02.000417       1 a.go:1] x",
            "I0230 09:15:02.000417       1 a.go:1] x",
            "I0304 24:15:02.000417       1 a.go:1] x",
            "I0304 09:15:02.417       1 a.go:1] x",
            "I0304 09:15:02.000417       1 a.go] x",
            "I0304 09:15:02.000417       1 a.go:1",
            "D0304 09:15:02.000417       1 a.go:1] x",
        ] {
            assert!(header(text.as_bytes()).is_none(), "{text}");
        }
    }
}
