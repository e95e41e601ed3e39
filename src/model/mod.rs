//! A parsed log in columns. Text stays in the source and is found again by offset.

pub(crate) mod audit_id;
pub(crate) mod column;
mod describe;
pub(crate) mod entries;
pub(crate) mod events;
pub(crate) mod names;
mod packed;
pub(crate) mod processes;
pub(crate) mod spans;
pub(crate) mod steps;
pub(crate) mod summary;
pub(crate) mod window;

use std::ops::Range;
use std::sync::OnceLock;

use crate::base::notes::Note;
use crate::extract::call::Sources;
use column::Column;
pub(crate) use column::{for_each_below, partition_near, partition_point};
pub(crate) use entries::EntryId;
use entries::{Entries, NO_BAR, UNDATED};
pub(crate) use events::StoredClue;
pub(crate) use names::{Name, Names};
pub(crate) use processes::{Process, ProcessId, Processes, Role};
pub(crate) use spans::{BarId, BarKind, Bars};
pub(crate) use steps::Node;
use summary::Summary;
pub(crate) use window::Window;

/// Everything that is kept of a log. Once `ingest` has built it, it does not change.
#[derive(Debug, Default)]
pub(crate) struct Store {
    pub(crate) entries: Entries,
    pub(crate) bars: Bars,
    pub(crate) names: Names,
    pub(crate) processes: Processes,
    pub(crate) summary: Summary,
    /// Of all requests together.
    pub(crate) sources: Sources,
    /// The limits that joining has reached.
    pub(crate) notes: Vec<Note>,
    /// Each process's name and file.
    pub(crate) process_names: Vec<[Name; 2]>,
    pub(crate) clues: Column<StoredClue>,
    /// Each lead with each bar that it stands for, sorted.
    pub(crate) joined: Vec<(BarId, BarId)>,
    /// The entries along the time line, and each one's place in that. Empty with one process.
    pub(crate) order: Vec<EntryId>,
    pub(crate) ranks: Vec<u32>,
    pub(crate) extent: Option<(i64, i64)>,
    by_start: OnceLock<Vec<BarId>>,
}

impl Store {
    pub(crate) fn len(&self) -> u32 {
        self.entries.time.len()
    }

    /// The entry at a place on the time line.
    #[inline]
    pub(crate) fn nth(&self, rank: u32) -> EntryId {
        self.order.get(rank as usize).copied().unwrap_or(rank)
    }

    #[inline]
    pub(crate) fn rank(&self, entry: EntryId) -> u32 {
        self.ranks.get(entry as usize).copied().unwrap_or(entry)
    }

    /// From the earliest time in the log to the latest.
    pub(crate) fn extent(&self) -> (i64, i64) {
        self.extent.unwrap_or_default()
    }

    #[inline(always)]
    pub(crate) fn time(&self, entry: EntryId) -> i64 {
        match self.entries.time.get(entry) {
            UNDATED => self.time_of_undated(entry),
            time => time,
        }
    }

    #[cold]
    fn time_of_undated(&self, entry: EntryId) -> i64 {
        self.processes.get(self.entries.process.get(entry)).first_time.unwrap_or(self.extent().0)
    }

    /// The bar that stands for an entry, which it may share with others.
    #[inline]
    pub(crate) fn bar_of(&self, entry: EntryId) -> Option<BarId> {
        self.own_bar_of(entry).map(|bar| self.bars.lead(bar))
    }

    /// The bar as this entry alone told it, unless it is the one that stands for the others.
    #[inline]
    pub(crate) fn own_bar_of(&self, entry: EntryId) -> Option<BarId> {
        Some(self.entries.bar.get(entry)).filter(|&bar| bar != NO_BAR)
    }

    /// [`Store::bar_of`], unless it is of a kind that is drawn as a mark at its end.
    pub(crate) fn drawn_bar_of(&self, entry: EntryId) -> Option<BarId> {
        self.bar_of(entry).filter(|&bar| self.bars.kind.get(bar) != BarKind::LongRunning)
    }

    /// The bars that stand for others.
    pub(crate) fn leads(&self) -> impl Iterator<Item = BarId> {
        self.joined.chunk_by(|a, b| a.0 == b.0).map(|group| group[0].0)
    }

    /// All that a bar stands for, its own first.
    pub(crate) fn entries_of(&self, bar: BarId) -> impl Iterator<Item = EntryId> {
        let joined = self.joined[self.joined.partition_point(|&(lead, _)| lead < bar)..].iter();
        let members = joined.take_while(move |&&(lead, _)| lead == bar).map(|&(_, member)| member);
        [bar].into_iter().chain(members).map(|bar| self.bars.entry.get(bar))
    }

    #[inline]
    pub(crate) fn process_of(&self, bar: BarId) -> ProcessId {
        self.entries.process.get(self.bars.entry.get(bar))
    }

    /// The time that an entry covers: its bar's, or a single instant.
    pub(crate) fn interval(&self, entry: EntryId) -> (i64, i64) {
        match self.drawn_bar_of(entry) {
            Some(bar) => (self.bars.start.get(bar), self.bars.end.get(bar)),
            None => (self.time(entry), self.time(entry)),
        }
    }

    pub(crate) fn byte_range(&self, entry: EntryId) -> Range<u64> {
        self.entries.byte_range(entry)
    }

    /// Roughly the memory that names can need to grow, plus joining, sorting and two indexes of the whole store.
    pub(crate) fn working_bytes(&self) -> usize {
        (self.len() as usize).saturating_mul(40)
            + (self.bars.len() as usize).saturating_mul(80)
            + self.names.bytes() * 2
    }
}
