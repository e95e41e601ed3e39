//! A parsed log in columns. Text stays in the source and is found again by offset.

mod bars;
mod cache_syncs;
mod column;
mod flame;
mod names;

use std::ops::Range;

pub(crate) use bars::{BarId, BarKind, Bars};
use cache_syncs::CacheSyncs;
use column::Column;
pub(crate) use flame::Node;
pub(crate) use names::{Name, Names};

use crate::analysis::attribution::segments;
use crate::analysis::label::{Label, NAMELESS};
use crate::analysis::summary::Summary;
use crate::{Component, Entry, Severity};

/// An entry's place in the log, from 0.
pub(crate) type EntryId = u32;

#[derive(Debug, Default)]
pub(crate) struct Entries {
    /// An entry without a time has that of the one before it, or [`UNDATED`] at the start.
    time: Column<i64>,
    pub(crate) offset: Column<u64>,
    len: Column<u32>,
    pub(crate) severity: Column<Option<Severity>>,
    pub(crate) component: Column<Component>,
    pub(crate) file: Column<Option<Name>>,
}

const UNDATED: i64 = i64::MIN;

#[derive(Debug, Default)]
pub(crate) struct Store {
    pub(crate) entries: Entries,
    pub(crate) bars: Bars,
    pub(crate) names: Names,
    pub(crate) summary: Summary,
    cache_syncs: CacheSyncs,
    first_time: Option<i64>,
    latest_time: Option<i64>,
    extent: Option<(i64, i64)>,
}

impl Store {
    pub(crate) fn add(&mut self, entry: &Entry<'_>) {
        let id = self.len();
        let trace_end = || entry.trace().and_then(|trace| Some(trace.start()?.0 + trace.duration_us()));
        let time = entry.time().map(|time| time.0).or_else(trace_end).or(self.latest_time);
        self.latest_time = time;
        self.first_time = self.first_time.or(time);
        time.into_iter().for_each(|time| self.extend_to(time));

        let (range, component) = (entry.input_range(), entry.component());
        self.entries.time.push(time.unwrap_or(UNDATED));
        self.entries.offset.push(range.start);
        self.entries.len.push((range.end - range.start) as u32);
        self.entries.severity.push(entry.severity());
        self.entries.component.push(component);
        self.entries.file.push(entry.file().map(|file| self.names.intern(file)));

        let segments = entry.trace().map(segments).unwrap_or_default();
        self.summary.add(entry, &segments);
        let Some(time) = time else { return };
        if let Some(trace) = entry.trace() {
            let start = trace.start().map_or(time - trace.duration_us(), |start| start.0);
            self.extend_to(start);
            self.extend_to(start + trace.duration_us());
            self.bars.add_trace(id, start, trace, &segments, &mut self.names);
        } else if component == Component::Controllers
            && let Some((cache, start)) = self.cache_syncs.observe(entry, time, &mut self.names)
        {
            self.bars.add_cache_sync(id, start..time.max(start), cache, &mut self.names);
        }
    }

    fn extend_to(&mut self, time: i64) {
        self.extent =
            Some(self.extent.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
    }

    pub(crate) fn len(&self) -> u32 {
        self.entries.time.len()
    }

    /// From the earliest time in the log to the latest.
    pub(crate) fn extent(&self) -> (i64, i64) {
        self.extent.unwrap_or_default()
    }

    #[inline]
    pub(crate) fn time(&self, entry: EntryId) -> i64 {
        match self.entries.time.get(entry) {
            UNDATED => self.first_time.unwrap_or_default(),
            time => time,
        }
    }

    /// The time that an entry covers: its bar's, or a single instant.
    pub(crate) fn interval(&self, entry: EntryId) -> (i64, i64) {
        match self.bars.of_entry(entry) {
            Some(bar) => (self.bars.start.get(bar), self.bars.end.get(bar)),
            None => (self.time(entry), self.time(entry)),
        }
    }

    pub(crate) fn byte_range(&self, entry: EntryId) -> Range<u64> {
        let offset = self.entries.offset.get(entry);
        offset..offset + u64::from(self.entries.len.get(entry))
    }

    pub(crate) fn label(&self, bar: BarId) -> Label<'_> {
        let text = |name: Option<Name>| name.map(|name| self.names.text(name));
        Label {
            action: self.names.text(self.bars.action.get(bar)),
            subject: text(self.bars.subject.get(bar)),
            object: text(self.bars.object.get(bar)),
        }
    }

    /// Who waited for a bar: the client of a request, else the server.
    pub(crate) fn caller(&self, bar: BarId) -> &str {
        match (self.bars.client.get(bar), self.bars.kind.get(bar)) {
            (Some(client), _) => self.names.text(client),
            (None, BarKind::Request) => "unknown client",
            (None, _) if self.label(bar).action == NAMELESS => "unknown client",
            (None, _) => "the server itself",
        }
    }

    /// A trace as the log list words it, which the search covers too: `PUT leases/a by kubelet`.
    pub(crate) fn sentence(&self, bar: BarId) -> String {
        format!(
            "{} by {}{}",
            self.label(bar),
            self.caller(bar),
            if self.bars.failed.get(bar) { ", failed" } else { "" }
        )
    }

    /// The bar of an entry that is a Trace block.
    pub(crate) fn trace_of(&self, entry: EntryId) -> Option<BarId> {
        self.bars.of_entry(entry).filter(|&bar| self.bars.kind.get(bar) != BarKind::CacheSync)
    }

    /// Roughly the memory that names can need to grow, plus two indexes of the whole store.
    pub(crate) fn working_bytes(&self) -> usize {
        (self.len() as usize).saturating_mul(20)
            + (self.bars.len() as usize).saturating_mul(80)
            + self.names.bytes() * 2
    }
}

#[cfg(test)]
pub(crate) mod fixtures {
    use super::Store;
    use crate::{Options, Parser};

    pub(crate) const SAMPLE: &str = include_str!("../../assets/sample.log");

    pub(crate) fn store(text: &str) -> Store {
        let (mut store, mut parser) = (Store::default(), Parser::new(Options::default()));
        parser.feed(text.as_bytes(), |entry| store.add(entry)).unwrap();
        parser.finish(|entry| store.add(entry)).unwrap();
        store
    }

    /// A slow Get by `client`, placed in milliseconds after 09:00.
    pub(crate) fn get(client: &str, start_ms: i64, duration_ms: i64) -> String {
        let clock = |ms: i64| crate::wording::clock((9 * 3_600_000 + ms) * 1000, 3);
        let (start, end) = (clock(start_ms), clock(start_ms + duration_ms));
        format!(
            "I0304 {end}000       1 trace.go:236] Trace[8]: \"Get\" url:/api/v1/nodes/a,user-agent:{client}/v1 \
             (04-Mar-2024 {start}) (total time: {duration_ms}ms):\n\
             Trace[8]: ---\"About to write a response\" {duration_ms}ms ({end})\n\
             Trace[8]: [{duration_ms}ms] [{duration_ms}ms] END\n"
        )
    }

    /// A log that is kept outside the project. Without it the calling test is reported as skipped.
    pub(crate) fn outside_log(name: &str) -> Option<String> {
        use std::io::Write;
        let text =
            std::fs::read_to_string(format!("{}/../shared/logs/{name}", env!("CARGO_MANIFEST_DIR"))).ok();
        if text.is_none() {
            let test = std::thread::current().name().unwrap_or("a test").to_owned();
            writeln!(std::io::stderr(), "SKIPPED {test}: ../shared/logs/{name} is absent").unwrap();
        }
        text
    }
}
