//! Numbers, clocks and Go durations.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while_m_n};
use nom::combinator::{opt, value};
use nom::multi::fold_many1;
use nom::sequence::preceded;

use super::Parsed;
use crate::time::{DAY, SECOND};

/// Longer durations are damage, and refusing them keeps every later sum inside `i64`.
pub(super) const LONGEST_DURATION: i64 = 3_660 * DAY;

pub(super) fn mismatch<'a, T>() -> Parsed<'a, T> {
    Err(nom::Err::Error(()))
}

#[inline]
pub(super) fn byte<'a>(wanted: u8) -> impl Fn(&'a [u8]) -> Parsed<'a, ()> {
    move |input| match input {
        [first, rest @ ..] if *first == wanted => Ok((rest, ())),
        _ => mismatch(),
    }
}

/// Exactly `N` digits.
#[inline]
pub(super) fn digits<const N: usize>(input: &[u8]) -> Parsed<'_, u32> {
    let Some((head, rest)) = input.split_first_chunk::<N>() else {
        return mismatch();
    };
    let mut number = 0;
    for digit in head {
        let digit = u32::from(*digit).wrapping_sub(u32::from(b'0'));
        if digit > 9 {
            return mismatch();
        }
        number = number * 10 + digit;
    }
    Ok((rest, number))
}

/// One to 15 digits.
#[inline]
pub(super) fn number(input: &[u8]) -> Parsed<'_, i64> {
    take_while_m_n(1, 15, |b: u8| b.is_ascii_digit())
        .map(|digits: &[u8]| digits.iter().fold(0, |n, digit| n * 10 + i64::from(digit - b'0')))
        .parse(input)
}

/// `.25` as 250,000,000 billionths.
fn billionths(input: &[u8]) -> Parsed<'_, i64> {
    preceded(byte(b'.'), take_while_m_n(1, 9, |b: u8| b.is_ascii_digit()))
        .map(|digits: &[u8]| {
            let read = digits.iter().fold(0, |n, digit| n * 10 + i64::from(digit - b'0'));
            read * 10_i64.pow(9 - digits.len() as u32)
        })
        .parse(input)
}

/// `09:15:02` as microseconds since midnight.
#[inline]
pub(super) fn whole_clock(input: &[u8]) -> Parsed<'_, i64> {
    let (rest, (hour, (), minute, (), second)) =
        (digits::<2>, byte(b':'), digits::<2>, byte(b':'), digits::<2>).parse(input)?;
    if hour > 23 || minute > 59 || second > 60 {
        return mismatch();
    }
    Ok((rest, i64::from(hour * 3600 + minute * 60 + second) * SECOND))
}

/// `09:15:02` with up to nine decimals, as microseconds since midnight.
pub(super) fn clock(input: &[u8]) -> Parsed<'_, i64> {
    (whole_clock, opt(billionths)).map(|(whole, nanos)| whole + nanos.unwrap_or(0) / 1000).parse(input)
}

/// A duration as Go prints it (`1m2.5s`, `80µs`, `-9ns`), truncated to microseconds.
pub(super) fn go_duration(input: &[u8]) -> Parsed<'_, i64> {
    let nanos_per_unit = alt((
        value(1_000_000_i64, tag("ms")),
        value(1_000_000_000, tag("s")),
        value(60_000_000_000, tag("m")),
        value(3_600_000_000_000, tag("h")),
        value(1_000, alt((tag("µs"), tag("μs"), tag("us")))),
        value(1, tag("ns")),
    ));
    let term = (number, opt(billionths), nanos_per_unit).map(|(whole, fraction, unit)| {
        let fraction = match (fraction.unwrap_or(0), unit / 1_000_000_000) {
            (fraction, 0) => fraction * unit / 1_000_000_000,
            (fraction, seconds) => fraction * seconds,
        };
        whole.saturating_mul(unit).saturating_add(fraction)
    });
    let (rest, (minus, nanos)) =
        (opt(byte(b'-')), fold_many1(term, || 0_i64, i64::saturating_add)).parse(input)?;
    match nanos / 1000 {
        micros if micros > LONGEST_DURATION => mismatch(),
        micros => Ok((rest, if minus.is_some() { -micros } else { micros })),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_go_durations() {
        let cases = [
            ("2.574838912s", 2_574_838),
            ("598.280008ms", 598_280),
            ("1m2.5s", 62_500_000),
            ("1h0m0.000001s", 3_600_000_001),
            ("80µs", 80),
            ("9ns", 0),
            ("-3ms", -3_000),
        ];
        for (text, micros) in cases {
            assert_eq!(go_duration(text.as_bytes()), Ok((&b""[..], micros)), "{text}");
        }
        assert!(go_duration(b"999999999999999h").is_err());
        assert!(go_duration(b"12").is_err());
    }
}
