//! What the caller tells the reader about a log: its zone, year and name.

use std::collections::BTreeMap;

use super::clock::{Clock, YearHint, latest_leap_day};
use crate::base::time::{DAY, Timestamp, Zone};
use crate::syntax::trace::block::Timing;

/// The latest accepted `now`. It lies in the year 9000, which leaves room for any arithmetic on dates.
const LATEST: i64 = 2_567_655 * DAY;

/// Facts that a log may not state itself, such as its zone and year.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) zone: Option<Zone>,
    pub(crate) year: Option<i16>,
    pub(crate) now: Option<Timestamp>,
    earlier_offset: Option<i64>,
    pub(crate) name: String,
    /// Clock corrections, keyed by file name.
    pub(crate) corrections: BTreeMap<String, Correction>,
}

/// What other logs have shown about one file's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Correction {
    /// How far the file's clock is ahead of UTC.
    pub(crate) offset: Option<i64>,
    /// A time within half a year of the file's entries, which settles their year.
    pub(crate) near: Option<i64>,
}

impl Options {
    /// The zone of the log's clock. Without it, UTC is assumed unless the log names one.
    #[must_use]
    pub fn zone(mut self, zone: Zone) -> Self {
        self.zone = Some(zone);
        self
    }

    /// The year of the first entry. A date in a Trace block takes precedence.
    #[must_use]
    pub fn year(mut self, year: i16) -> Self {
        self.year = Some(year.clamp(1, 9998));
        self
    }

    /// A time by which the log was written. With no other evidence, the log is placed in the latest year that
    /// does not put it after this. It defaults to the system's clock, and must be set on
    /// `wasm32-unknown-unknown`, which has none.
    #[must_use]
    pub fn now(mut self, now: Timestamp) -> Self {
        self.now = Some(Timestamp(now.0.clamp(0, LATEST)));
        self
    }

    /// The input's name, which its entries and notes then give as their file.
    #[must_use]
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Sets the zone and the year, each only if the user gave it.
    pub(crate) fn with_overrides(self, zone: Option<Zone>, year: Option<i16>) -> Self {
        let options = Self { zone: zone.or(self.zone), ..self };
        match year {
            Some(year) => options.year(year),
            None => options,
        }
    }

    pub(crate) fn correction_for(&self, file: &str) -> Correction {
        self.corrections.get(file).copied().unwrap_or_default()
    }

    /// Options for continuing from an earlier part of the log. That part ended well before `now`, and may
    /// have shown its `utc_offset`.
    pub(crate) fn continuing(self, now: Option<Timestamp>, utc_offset: Option<i64>) -> Self {
        let options = Self { earlier_offset: utc_offset.filter(|offset| offset.abs() < 5 * DAY), ..self };
        match now {
            Some(now) => Self { year: None, ..options }.now(now),
            None => options,
        }
    }

    pub(crate) fn clock(&self, zone: Option<Zone>, hint: YearHint) -> Clock {
        Clock::new(zone, self.zone.is_some(), hint)
    }

    /// The zone, if one is known, and the best hint of the year. The log outranks the user for the year, and
    /// the user outranks the log for the zone.
    pub(crate) fn assumptions(
        &self,
        first_trace: Option<Timing>,
        offset_shown: Option<i64>,
        has_leap_day: bool,
    ) -> (Option<Zone>, YearHint) {
        let zone = self.zone.clone().or_else(|| {
            self.earlier_offset.or_else(|| first_trace?.zone_offset).or(offset_shown).map(Zone::fixed)
        });
        let now = || zone.as_ref().unwrap_or(&Zone::UTC).0.roughly_local(self.now_micros());
        let hint = match (first_trace, self.year) {
            (Some(timing), _) => YearHint::Logged(timing.local_start),
            (None, Some(year)) => YearHint::Given(year),
            (None, None) if has_leap_day => YearHint::WrittenBy(latest_leap_day(now())),
            (None, None) => YearHint::WrittenBy(now()),
        };
        (zone, hint)
    }

    fn now_micros(&self) -> i64 {
        match self.now {
            Some(now) => now.0,
            None if cfg!(all(target_family = "wasm", target_os = "unknown")) => 0,
            None => jiff::Timestamp::now().as_microsecond(),
        }
    }
}
