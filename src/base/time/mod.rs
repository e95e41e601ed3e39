//! Time as integer microseconds, and the calendar around it.
//!
//! A *local* time counts microseconds from 1970 on the clock of the machine that wrote the log.
//! A [`Zone`] turns it into a [`Timestamp`].

pub(crate) mod clock_offset;
mod named;
mod zone;

use std::cell::Cell;
use std::fmt;

use jiff::SignedDuration;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

pub(crate) use zone::Rule;
pub use zone::{UnknownZone, Zone};

pub(crate) const MILLISECOND: i64 = 1_000;
pub(crate) const SECOND: i64 = 1_000 * MILLISECOND;
pub(crate) const MINUTE: i64 = 60 * SECOND;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;

/// The digits of `00` to `99`. Padded to 128 entries so that a masked index needs no bounds check.
static TWO_DIGITS: [[u8; 2]; 128] = {
    let (mut table, mut number) = ([[0; 2]; 128], 0);
    while number < 100 {
        table[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    table
};

const EPOCH: Date = Date::constant(1970, 1, 1);

pub(crate) const MONTH_NAMES: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// An instant, exact to the microsecond. Displays as RFC 3339 in UTC with six decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub(crate) i64);

impl Timestamp {
    /// The instant this many microseconds after 1970-01-01t00:00:00z.
    pub fn from_unix_micros(micros: i64) -> Self {
        Self(micros)
    }

    /// Microseconds since 1970-01-01t00:00:00z.
    pub fn unix_micros(self) -> i64 {
        self.0
    }

    pub(crate) fn rfc3339(self) -> [u8; 27] {
        let date = date_of(self.0);
        let micros = self.0.rem_euclid(DAY);
        let seconds = (micros / SECOND) as u32;
        let fraction = (micros % SECOND) as u32;
        let year = date.year().max(0) as u32;
        let mut text = *b"0000-00-00T00:00:00.000000Z";
        let mut put = |at: usize, number: u32| {
            text[at..at + 2].copy_from_slice(&TWO_DIGITS[number as usize % TWO_DIGITS.len()])
        };
        put(0, year / 100);
        put(2, year % 100);
        put(5, date.month() as u32);
        put(8, date.day() as u32);
        put(11, seconds / 3600);
        put(14, seconds / 60 % 60);
        put(17, seconds % 60);
        put(20, fraction / 10_000);
        put(22, fraction / 100 % 100);
        put(24, fraction % 100);
        text
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.rfc3339()))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_i64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            let text = String::deserialize(deserializer)?;
            let time: jiff::Timestamp = text.parse().map_err(serde::de::Error::custom)?;
            Ok(Self(time.as_microsecond()))
        } else {
            i64::deserialize(deserializer).map(Self)
        }
    }
}

thread_local! {
    /// Caches the date last converted, with its days since 1970, because a log rarely changes day.
    static LAST_DAY: Cell<(Date, i64)> = const { Cell::new((EPOCH, 0)) };
}

/// The start of a day, or `None` when the calendar has no such day.
#[inline]
pub(crate) fn midnight(year: i16, month: u8, day: u8) -> Option<i64> {
    let (last, number) = LAST_DAY.get();
    if (last.year(), last.month() as u8, last.day() as u8) == (year, month, day) {
        return Some(number * DAY);
    }
    let date = Date::new(year, i8::try_from(month).ok()?, i8::try_from(day).ok()?).ok()?;
    Some(date.duration_since(EPOCH).as_secs() * SECOND)
}

#[inline]
pub(crate) fn date_of(micros: i64) -> Date {
    let (last, number) = LAST_DAY.get();
    if (number * DAY..(number + 1) * DAY).contains(&micros) { last } else { turn_to(micros.div_euclid(DAY)) }
}

#[cold]
fn turn_to(day: i64) -> Date {
    let date = EPOCH.saturating_add(SignedDuration::from_hours(day * 24));
    LAST_DAY.set((date, date.duration_since(EPOCH).as_hours() / 24));
    date
}

/// How far `time_of_day` lies after `from`, by the shorter way round the clock.
pub(crate) fn clock_distance(from: i64, time_of_day: i64) -> i64 {
    (time_of_day - from + DAY / 2).rem_euclid(DAY) - DAY / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_rfc3339_with_six_decimals() {
        let leap_day = midnight(2024, 2, 29).unwrap() + 23 * HOUR + 59 * MINUTE + 7 * SECOND + 42;
        assert_eq!(Timestamp(leap_day).to_string(), "2024-02-29T23:59:07.000042Z");
        assert_eq!(Timestamp(-1).to_string(), "1969-12-31T23:59:59.999999Z");
    }

    #[test]
    fn clock_distance_crosses_midnight() {
        assert_eq!(clock_distance(DAY - SECOND, SECOND), 2 * SECOND);
        assert_eq!(clock_distance(SECOND, DAY - SECOND), -2 * SECOND);
    }
}
