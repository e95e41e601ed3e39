//! A parsed log in columns. Text stays in the source and is found again by offset.

mod adopt;
mod align;
mod audit_id;
mod bars;
mod cache_syncs;
mod clues;
mod column;
mod describe;
mod entries;
#[cfg(test)]
pub(crate) mod fixtures;
mod flame;
mod join;
mod merge;
mod names;
mod packed;
mod processes;
mod record;
mod redact;
mod secrets;
mod sheet;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::OnceLock;

pub(crate) use align::Alignment;
pub(crate) use bars::{BarId, BarKind, Bars};
use cache_syncs::CacheEvent;
pub(crate) use clues::StoredClue;
use column::Column;
pub(crate) use column::{for_each_below, partition_near, partition_point};
pub(crate) use entries::EntryId;
use entries::{Entries, NO_BAR, UNDATED};
pub(crate) use flame::Node;
pub(crate) use names::{Name, Names};
pub(crate) use processes::{Process, ProcessId, Processes, Role};
pub(crate) use sheet::Sheet;

use crate::analysis::attribution::Cover;
pub(crate) use crate::analysis::call::SLOW;
use crate::analysis::call::Sources;
use crate::analysis::summary::Summary;
use crate::notes::{Limit, NoteKind, Notes, Position};
use crate::{Entry, Note};

/// Entries are added, then [`Store::finish`] is called, and from then on it does not change.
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
    process_names: Vec<[Name; 2]>,
    clues: Column<StoredClue>,
    cache_events: Column<CacheEvent>,
    parts: Vec<adopt::Part>,
    /// Each lead with each bar that it stands for, sorted.
    joined: Vec<(BarId, BarId)>,
    /// The entries along the time line, and each one's place in that. Empty with one process.
    order: Vec<EntryId>,
    ranks: Vec<u32>,
    extent: Option<(i64, i64)>,
    by_start: OnceLock<Vec<BarId>>,
    skyline: flame::Skyline,
    cover: Cover,
}

impl Store {
    /// `text` is where its reader can find the entry's text again.
    pub(crate) fn add(&mut self, entry: &Entry<'_>, text: Range<u64>) {
        let id = self.len();
        let (process, time) = self.processes.observe(entry);
        let source_file = entry.source_file().map(|file| self.names.intern(file));
        self.entries.add(entry, time, text, process, source_file);
        self.summary.add(entry);
        self.record_clue(id, entry);

        let bar = time.and_then(|time| self.record_bar(id, entry, time));
        self.entries.bar.push(bar.unwrap_or(NO_BAR));
        time.into_iter().for_each(|time| self.extend_to(time));
    }

    /// Joins requests, and merges the processes on one time line.
    pub(crate) fn finish(&mut self) {
        self.processes.finish();
        self.process_names = self
            .processes
            .all
            .iter()
            .map(|process| [&process.name, &process.file].map(|name| self.names.intern(name)))
            .collect();
        self.pair_cache_syncs();
        self.join();
        for_each_below(self.bars.len(), |bar| {
            if !matches!(self.bars.kind.get(bar), BarKind::LongRunning | BarKind::JoinedTo(_)) {
                self.extend_to(self.bars.start.get(bar));
                self.extend_to(self.bars.end.get(bar));
            }
        });
        self.count_requests();
        if self.processes.all.len() > 1 {
            self.put_in_order();
        }
    }

    /// A process's own entries keep their order even where its clock steps back.
    fn put_in_order(&mut self) {
        let mut reached = vec![i64::MIN; self.processes.all.len()];
        let keys = Vec::from_iter((0..self.len()).map(|entry| {
            let reached = &mut reached[self.entries.process.get(entry) as usize];
            *reached = self.time(entry).max(*reached);
            *reached
        }));
        self.order = (0..self.len()).collect();
        self.order.sort_by_key(|&entry| keys[entry as usize]);
        drop(keys);
        self.ranks = vec![0; self.order.len()];
        self.order.iter().zip(0..).for_each(|(&entry, rank)| self.ranks[entry as usize] = rank);
    }

    /// Counts one more bar that had too many like it to be joined with certainty.
    fn note_crowd(&mut self, bar: BarId) {
        let (entry, mut notes) = (self.bars.entry.get(bar), Notes::default());
        match self.notes.first_mut() {
            Some(note) => note.count += 1,
            None => {
                let at = Position {
                    offset: self.byte_range(entry).start,
                    line: self.entries.line.get(entry).into(),
                };
                notes.add(NoteKind::Limit(Limit::LikeRequests), at);
                let file =
                    Some(self.process_file(self.process_of(bar)).to_owned()).filter(|file| !file.is_empty());
                self.notes.extend(notes.list().into_iter().map(|note| Note { file: file.clone(), ..note }));
            }
        }
    }

    #[inline]
    fn extend_to(&mut self, time: i64) {
        self.extent =
            Some(self.extent.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
    }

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
