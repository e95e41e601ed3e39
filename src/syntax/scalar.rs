//! Numbers, clocks and Go durations.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{take, take_while_m_n};
use nom::combinator::{opt, peek};
use nom::multi::fold_many1;
use nom::sequence::{delimited, preceded, terminated};

use super::Parsed;
use crate::base::scan::ONES;
use crate::base::time::{DAY, MILLISECOND, MONTH_NAMES, SECOND, midnight};

/// Longer durations are damage, and refusing them keeps every later sum inside `i64`.
pub(crate) const LONGEST_DURATION: i64 = 3_660 * DAY;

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

/// One to `MOST` digits: their value, and how many there are.
#[inline]
fn digit_run<const MOST: usize>(input: &[u8]) -> Parsed<'_, (i64, usize)> {
    let (mut value, mut count) = (0, 0);
    for byte in &input[..input.len().min(MOST)] {
        let digit = byte.wrapping_sub(b'0');
        if digit > 9 {
            break;
        }
        (value, count) = (value * 10 + i64::from(digit), count + 1);
    }
    if count == 0 { mismatch() } else { Ok((&input[count..], (value, count))) }
}

#[inline]
pub(super) fn number(input: &[u8]) -> Parsed<'_, i64> {
    digit_run::<15>(input).map(|(rest, (value, _))| (rest, value))
}

/// `.25` as 250,000,000 billionths.
#[inline]
fn billionths(input: &[u8]) -> Parsed<'_, i64> {
    const SCALES: [i64; 9] = [100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1];
    let (rest, (value, count)) = digit_run::<9>(byte(b'.')(input)?.0)?;
    Ok((rest, value * SCALES[count - 1]))
}

/// Checks eight bytes at once against `shape`, in which `0` stands for any digit. The returned function gives
/// the two-digit number that starts at an index.
#[inline(always)]
fn pairs_shaped(text: &[u8], shape: &[u8; 8]) -> Option<impl Fn(u32) -> u32 + use<>> {
    let values = u64::from_le_bytes(*text.first_chunk()?) ^ u64::from_le_bytes(*shape);
    let unlike_zero = u64::from_le_bytes(*shape) ^ (ONES * u64::from(b'0'));
    let is_digit = !(unlike_zero + ONES * 0x7f) >> 7 & ONES;
    let headroom = ONES * 0x7f - 9 * is_digit;
    let pairs = values.wrapping_mul(10).wrapping_add(values >> 8);
    ((values.wrapping_add(headroom) | values) & (ONES << 7) == 0)
        .then_some(move |at: u32| (pairs >> (8 * at)) as u32 & 0xff)
}

/// `09:15:02` as microseconds since midnight.
#[inline]
pub(super) fn whole_clock(input: &[u8]) -> Parsed<'_, i64> {
    match pairs_shaped(input, b"00:00:00").map(|pair| (pair(0), pair(3), pair(6))) {
        Some((hour @ ..24, minute @ ..60, second @ ..=60)) => {
            Ok((&input[8..], i64::from(hour * 3600 + minute * 60 + second) * SECOND))
        }
        _ => mismatch(),
    }
}

/// `09:15:02` with up to nine decimals, as microseconds since midnight.
pub(crate) fn clock(input: &[u8]) -> Parsed<'_, i64> {
    let (rest, whole) = whole_clock(input)?;
    // Trace blocks print three decimals, so that form is tried first. Digits past the sixth are skipped.
    let millis =
        delimited(byte(b'.'), digits::<3>, peek(byte(b')'))).map(|millis| i64::from(millis) * MILLISECOND);
    let finer = take_while_m_n(0, 3, |byte: u8| byte.is_ascii_digit());
    let micros = terminated(preceded(byte(b'.'), digits::<6>), finer).map(i64::from);
    let fraction = alt((millis, micros, billionths.map(|nanos| nanos / 1000)));
    opt(fraction).map(|fraction| whole + fraction.unwrap_or(0)).parse(rest)
}

/// `2024-03-04` as the start of that day.
pub(crate) fn iso_date(input: &[u8]) -> Parsed<'_, i64> {
    (digits::<4>, byte(b'-'), digits::<2>, byte(b'-'), digits::<2>)
        .map_opt(|(year, (), month, (), day)| plausible_date(year, month, day))
        .parse(input)
}

/// `Mar` as 3.
pub(super) fn month_name(input: &[u8]) -> Parsed<'_, u32> {
    take(3_usize)
        .map_opt(|name: &[u8]| {
            (1..)
                .zip(MONTH_NAMES)
                .find(|(_, month)| month.as_bytes()[0] == name[0] && month.as_bytes() == name)
        })
        .map(|(month, _)| month)
        .parse(input)
}

/// Reads text that is exactly one [`go_duration`], in microseconds.
pub(crate) fn duration_of(text: &str) -> Option<i64> {
    go_duration(text.as_bytes()).ok().filter(|(rest, _)| rest.is_empty()).map(|(_, micros)| micros)
}

pub(super) fn plausible_date(year: u32, month: u32, day: u32) -> Option<i64> {
    midnight((1900..=9000).contains(&year).then_some(year as i16)?, month as u8, day as u8)
}

#[inline]
fn nanos_per_unit(input: &[u8]) -> Parsed<'_, i64> {
    Ok(match input {
        [b'm', b's', rest @ ..] => (rest, 1_000_000),
        [b's', rest @ ..] => (rest, 1_000_000_000),
        [b'm', rest @ ..] => (rest, 60_000_000_000),
        [b'h', rest @ ..] => (rest, 3_600_000_000_000),
        // Microseconds may be written with the micro sign, the Greek letter mu, or an ASCII `u`.
        [0xc2, 0xb5, b's', rest @ ..] | [0xce, 0xbc, b's', rest @ ..] | [b'u', b's', rest @ ..] => {
            (rest, 1_000)
        }
        [b'n', b's', rest @ ..] => (rest, 1),
        _ => return mismatch(),
    })
}

/// A duration as Go prints it (`1m2.5s`, `80µs`, `-9ns`), truncated to microseconds.
pub(crate) fn go_duration(input: &[u8]) -> Parsed<'_, i64> {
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
