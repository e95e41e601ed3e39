//! Times as wrappers and other loggers write them.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::combinator::{opt, value};

use super::Parsed;
use super::header::Stamp;
use super::scalar::{byte, clock, digits, iso_date, month_name, number, plausible_date};
use crate::base::time::{DAY, HOUR, MINUTE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PrintedTime {
    Utc(i64),
    /// A date and a time in an unknown zone.
    Local(i64),
    Yearless(Stamp),
}

impl PrintedTime {
    /// Text that is a date and time, or a count of seconds, ms, µs or ns since 1970.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        match dated(text.trim().as_bytes()) {
            Ok(([] | b" UTC", written)) => Some(written),
            _ => since_epoch(text.trim()).map(Self::Utc),
        }
    }

    pub(crate) fn taken_as_utc(self) -> Self {
        if let Self::Local(time) = self { Self::Utc(time) } else { self }
    }

    /// The time, if it has a year. A local time is returned as if it were UTC, so it may be off by a zone.
    pub(crate) fn roughly(self) -> Option<i64> {
        match self {
            Self::Utc(time) | Self::Local(time) => Some(time),
            Self::Yearless(_) => None,
        }
    }

    pub(crate) fn completeness(self) -> u8 {
        match self {
            Self::Yearless(_) => 0,
            Self::Local(_) => 1,
            Self::Utc(_) => 2,
        }
    }

    /// A key for ordering times. It is comparable only between times of the same variant.
    pub(crate) fn sort_key(self) -> i64 {
        match self {
            Self::Utc(time) | Self::Local(time) => time,
            Self::Yearless(stamp) => {
                (i64::from(stamp.month) * 32 + i64::from(stamp.day)) * DAY + stamp.time_of_day
            }
        }
    }
}

/// Reads a Unix time in s, ms, µs or ns. The number of digits gives the unit, for any time from 2001 to 2286.
fn since_epoch(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = || whole.bytes().chain(fraction.bytes());
    (matches!(whole.len(), 10 | 13 | 16 | 19) && digits().all(|digit| digit.is_ascii_digit())).then(|| {
        digits()
            .chain(std::iter::repeat(b'0'))
            .take(16)
            .fold(0, |micros, digit| micros * 10 + i64::from(digit - b'0'))
    })
}

/// `2024-03-04t09:15:02.000417z`, also with a space for the `T`, with any offset or none, and
/// as Go's `log` writes it.
#[inline]
pub(crate) fn dated(input: &[u8]) -> Parsed<'_, PrintedTime> {
    let slashed = (digits::<4>, byte(b'/'), digits::<2>, byte(b'/'), digits::<2>)
        .map_opt(|(year, (), month, (), day)| plausible_date(year, month, day));
    (alt((iso_date, slashed)), alt((byte(b'T'), byte(b' '))), clock, opt(utc_offset))
        .map(|(date, (), time, offset)| {
            offset.map_or(PrintedTime::Local(date + time), |offset| PrintedTime::Utc(date + time - offset))
        })
        .parse(input)
}

/// `Z`, `+05:30` or `+0530`
pub(crate) fn utc_offset(input: &[u8]) -> Parsed<'_, i64> {
    let sign = alt((value(1, byte(b'+')), value(-1, byte(b'-'))));
    let offset = (sign, digits::<2>, opt(byte(b':')), digits::<2>)
        .map(|(sign, hours, _, minutes)| sign * (i64::from(hours) * HOUR + i64::from(minutes) * MINUTE));
    alt((value(0, tag("Z")), offset)).parse(input)
}

/// `Mar 04 09:15:02`, as syslog writes it.
pub(crate) fn month_and_day(input: &[u8]) -> Parsed<'_, PrintedTime> {
    (month_name, take_while1(|byte| byte == b' '), number, byte(b' '), clock)
        .map_opt(|(month, _, day, (), time_of_day)| {
            let (month, day) = (month as u8, u8::try_from(day).ok()?);
            plausible_date(2000, month.into(), day.into())
                .map(|_| PrintedTime::Yearless(Stamp { month, day, time_of_day }))
        })
        .parse(input)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_one_instant_in_every_notation() {
        for text in [
            "2024-03-04T09:15:02.25Z",
            "2024-03-04 14:45:02.250000000+05:30",
            "2024-03-04T01:15:02.250-0800",
            "1709543702.25",
            "1709543702250",
            "1709543702250000",
            "1709543702250000999",
        ] {
            assert_eq!(PrintedTime::parse(text), Some(PrintedTime::Utc(1_709_543_702_250_000)), "{text}");
        }
        assert_eq!(
            PrintedTime::parse("2024/03/04 09:15:02"),
            Some(PrintedTime::Local(1_709_543_702_000_000))
        );
        assert_eq!(["17", "3/4/2024", "1.70954E+12"].map(PrintedTime::parse), [None; 3]);
    }
}
