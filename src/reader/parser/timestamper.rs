//! Gives each process of a text its clock, and notes what had to be assumed for that.

use serde::{Deserialize, Serialize};

use super::OnEntry;
use crate::base::notes::{NoteKind, Notes, Position};
use crate::reader::clock::{Clock, YearHint};
use crate::reader::entry::Origin;
use crate::reader::prefix::Layout;
use crate::reader::{Correction, Entry, EntryParts, Options};
use crate::syntax::header::Stamp;
use crate::syntax::printed_time::PrintedTime;

#[derive(Debug)]
pub(super) struct Timestamper {
    options: Options,
    layout: Layout,
    correction: Correction,
    /// Something other than today's date has shown the year.
    knows_year: bool,
    has_noted_year: bool,
    latest: Option<i64>,
}

/// What [`Timestamper`] has learnt, once the first entries are past.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TimestamperState {
    knows_year: bool,
    has_noted_year: bool,
    latest: i64,
}

impl Timestamper {
    pub(super) fn state(&self) -> Option<TimestamperState> {
        Some(TimestamperState {
            knows_year: self.knows_year,
            has_noted_year: self.has_noted_year,
            latest: self.latest?,
        })
    }

    pub(super) fn resume(&mut self, from: TimestamperState) {
        (self.knows_year, self.has_noted_year, self.latest) =
            (from.knows_year, from.has_noted_year, Some(from.latest));
    }

    pub(super) fn new(options: &Options, file: &str, layout: Layout) -> Self {
        let correction = options.correction_for(file);
        let knows_year = layout.first_trace.is_some()
            || options.year.is_some()
            || correction.near.or(layout.first_date).is_some();
        Self { options: options.clone(), layout, correction, knows_year, has_noted_year: false, latest: None }
    }

    /// A clock for a new process. `written` is the wrapper's time for its first entry, and `next` is the
    /// stamp of the entry after that.
    pub(super) fn clock(&mut self, written: Option<PrintedTime>, next: Option<Stamp>) -> Clock {
        let Layout { first_trace, first_stamp, first_date, client_offset, has_leap_day, .. } = self.layout;
        let (zone, hint) =
            self.options.assumptions(first_trace, self.correction.offset.or(client_offset), has_leap_day);
        let written = written.and_then(PrintedTime::roughly);
        self.knows_year |= written.is_some();
        let hint = match (self.latest, hint, written) {
            (None, YearHint::Logged(_) | YearHint::Given(_), _) => hint,
            (.., Some(written)) => YearHint::WrittenBy(written),
            (latest, ..) => latest.or(self.correction.near).or(first_date).map_or(hint, YearHint::Near),
        };
        let mut clock = self.options.clock(zone, hint);
        next.or(first_stamp.filter(|_| self.latest.is_none())).inspect(|&stamp| clock.expect(stamp));
        clock
    }

    /// Reads the next entry on `clock`, and passes it on. `wrapped` is the time that a wrapper gave it.
    #[inline(always)]
    pub(super) fn read(
        &mut self,
        parts: EntryParts<'_>,
        origin: Origin<'_>,
        wrapped: Option<PrintedTime>,
        clock: &mut Clock,
        notes: &mut Notes,
        on_entry: OnEntry<'_>,
    ) {
        let mut entry = Entry::read(parts, origin, wrapped, clock, notes);
        self.follow(&mut entry, clock, notes);
        on_entry(&entry);
    }

    /// Records on the entry, and in the notes, whether its zone and year were assumed or inferred.
    #[inline]
    fn follow(&mut self, entry: &mut Entry<'_>, clock: &Clock, notes: &mut Notes) {
        let at = entry.origin.position;
        if entry.is_on_local_clock && entry.is_recognised() {
            entry.assumes_zone = !clock.knows_zone();
            entry.assumes_year = !self.knows_year && !clock.knows_year();
            entry.shown_offset = clock.shown_offset();
            match entry.shown_offset {
                None if entry.assumes_zone => notes.add(NoteKind::ZoneAssumed, at),
                None | Some(0) => {}
                Some(offset) => notes.add(NoteKind::ZoneInferred(offset), at),
            }
        }
        match entry.time() {
            Some(time) if entry.is_recognised() => self.latest = Some(time.0),
            None if entry.trace().is_some() && self.layout.first_stamp.is_none() && self.latest.is_none() => {
                notes.add(NoteKind::DateAssumed, at);
            }
            _ => {}
        }
        if !self.has_noted_year {
            self.note_year(clock, notes, at);
        }
    }

    fn note_year(&mut self, clock: &Clock, notes: &mut Notes, at: Position) {
        let Some(year) = clock.first_year() else { return };
        self.has_noted_year = true;
        if !self.knows_year && !clock.knows_year() {
            notes.add(NoteKind::YearAssumed(year), at);
        } else if self.options.year.is_some_and(|given| given != year) {
            notes.add(NoteKind::YearOverridden(year), at);
        }
    }
}
