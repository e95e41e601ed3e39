//! Collects entries, and then joins and orders them.

use std::cmp::Reverse;
use std::ops::{Deref, Range};

use super::adopt;
use super::cache_syncs::CacheEvent;
use super::levels::StepStacker;
use crate::base::notes::{Limit, Note, NoteKind, Notes, Position};
use crate::extract::{Event, EventKind, Request, Segmenter, wording};
use crate::model::{
    Column, EntryId, NO_SPAN, SLOWEST_KEPT, Slow, SpanId, SpanKind, Store, StoredEvent, for_each_below,
};
use crate::reader::Entry;

/// A store that is being filled. It dereferences to the [`Store`], to read what has been added so far.
#[derive(Debug, Default)]
pub(crate) struct StoreBuilder {
    pub(super) store: Store,
    pub(super) cache_events: Column<CacheEvent>,
    pub(super) orphans: Vec<adopt::Orphan>,
    pub(super) stacker: StepStacker,
    pub(super) segmenter: Segmenter,
}

impl Deref for StoreBuilder {
    type Target = Store;

    #[inline(always)]
    fn deref(&self) -> &Store {
        &self.store
    }
}

impl StoreBuilder {
    /// `text` is the byte range from which the entry's text can be read back.
    pub(crate) fn add(&mut self, entry: &Entry<'_>, text: Range<u64>) {
        let id = self.len();
        let (process, time) = self.store.processes.observe(entry);
        let source_file = entry.source_file().map(|file| self.store.names.intern(file));
        self.store.entries.add(entry, time, text, process, source_file);
        self.store.summary.add(entry);
        self.record_event(id, entry);

        let span = time.and_then(|time| self.record_span(id, entry, time));
        self.store.entries.span.push(span.unwrap_or(NO_SPAN));
        time.into_iter().for_each(|time| self.extend_to(time));
    }

    /// Records what an entry shows about its process and its clock, without storing the entry.
    pub(crate) fn observe(&mut self, entry: &Entry<'_>) {
        self.store.processes.observe(entry);
    }

    /// Sets the file name of every process whose entries gave none.
    pub(crate) fn name_input(&mut self, name: &str) {
        let unnamed = self.store.processes.all.iter_mut().filter(|process| process.file.is_empty());
        unnamed.for_each(|process| name.clone_into(&mut process.file));
    }

    /// Joins requests, and merges the processes on one time line.
    pub(crate) fn finish(mut self) -> Store {
        self.store.processes.finish();
        self.store.process_names = self
            .store
            .processes
            .all
            .iter()
            .map(|process| [&process.name, &process.file].map(|name| self.store.names.intern(name)))
            .collect();
        self.pair_cache_syncs();
        self.join();
        for_each_below(self.spans.len(), |span| {
            if !matches!(self.spans.kind.get(span), SpanKind::LongRunning | SpanKind::JoinedTo(_)) {
                self.extend_to(self.spans.start.get(span));
                self.extend_to(self.spans.end.get(span));
            }
        });
        self.count_requests();
        if self.processes.all.len() > 1 {
            self.put_in_order();
        }
        self.store
    }

    /// Merges the processes by time. Each one's entries keep their order, even where its clock steps back.
    fn put_in_order(&mut self) {
        let mut reached = vec![i64::MIN; self.processes.all.len()];
        let keys = Vec::from_iter((0..self.len()).map(|entry| {
            let reached = &mut reached[self.entries.process.get(entry) as usize];
            *reached = self.time(entry).max(*reached);
            *reached
        }));
        self.store.order = (0..self.len()).collect();
        self.store.order.sort_by_key(|&entry| keys[entry as usize]);
        drop(keys);
        self.store.ranks = vec![0; self.order.len()];
        self.store.order.iter().zip(0..).for_each(|(&entry, rank)| self.store.ranks[entry as usize] = rank);
    }

    /// Counts, in a note for the user, one more span that had too many candidates to be
    /// joined with certainty.
    pub(crate) fn note_ambiguity(&mut self, span: SpanId) {
        let (entry, mut notes) = (self.spans.entry.get(span), Notes::default());
        match self.store.notes.first_mut() {
            Some(note) => note.count += 1,
            None => {
                let at = Position {
                    offset: self.byte_range(entry).start,
                    line: self.entries.line.get(entry).into(),
                };
                notes.add(NoteKind::Limit(Limit::AmbiguousRequests), at);
                let file =
                    Some(self.process_file(self.process_of(span)).to_owned()).filter(|file| !file.is_empty());
                self.store
                    .notes
                    .extend(notes.list().into_iter().map(|note| Note { file: file.clone(), ..note }));
            }
        }
    }

    #[inline]
    pub(crate) fn extend_to(&mut self, time: i64) {
        self.store.extent =
            Some(self.extent.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
    }

    fn record_event(&mut self, id: EntryId, entry: &Entry<'_>) {
        let Some(Event { kind, subject, detail }) = Event::of(entry) else { return };
        let is_quoted = !matches!(kind, EventKind::Start(_));
        let detail = self.store.names.intern(&if is_quoted { wording(entry).into() } else { detail });
        self.store.events.push(StoredEvent {
            entry: id,
            kind,
            subject: self.store.names.intern_list(&subject),
            detail,
        });
    }

    fn count_requests(&mut self) {
        let mut slowest: Vec<SpanId> = Vec::new();
        for_each_below(self.spans.len(), |span| {
            if !self.spans.is_request(span) {
                return;
            }
            self.store.summary.requests += 1;
            self.store.sources = self.sources.and(self.spans.attributes(span).sources);
            if self.spans.is_slow_request(span) {
                self.store.summary.slow_requests += 1;
                self.store.spans.segments(span).for_each(|segment| {
                    self.store.summary.time_us.add(segment.category, segment.end - segment.start)
                });
            }
            let is_among_them = slowest
                .get(SLOWEST_KEPT - 1)
                .is_none_or(|&last| self.spans.duration(last) < self.spans.duration(span));
            if is_among_them && self.spans.kind.get(span) == SpanKind::Request {
                slowest.push(span);
                slowest.sort_by_key(|&span| Reverse(self.spans.duration(span)));
                slowest.truncate(SLOWEST_KEPT);
            }
        });
        let describe = |span| {
            let Request { audit_id, start, duration_us, client, .. } = self.request(span);
            let (entry, label) = (self.spans.entry.get(span).into(), self.label(span).to_string());
            Slow { id: audit_id.unwrap_or_default(), entry, start, duration_us, label, client }
        };
        self.store.summary.slowest_requests = slowest.into_iter().map(describe).collect();
    }
}
