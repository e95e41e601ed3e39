//! Everything that lasts: requests, the server's own traces and cache syncs.

use std::ops::Range;

use super::EntryId;
use super::column::Column;
use super::flame::{self, Node};
use super::names::{Name, Names};
use crate::Trace;
use crate::analysis::attribution::{Segment, Spent};
use crate::analysis::label::Label;
use crate::analysis::request::Call;

pub(crate) type BarId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BarKind {
    Request,
    /// A trace with no request around it.
    OwnWork,
    CacheSync,
}

#[derive(Debug, Default)]
pub(crate) struct Bars {
    /// Ascending, since each bar is added with the entry that ends it.
    pub(crate) entry: Column<EntryId>,
    pub(crate) kind: Column<BarKind>,
    pub(crate) start: Column<i64>,
    pub(crate) end: Column<i64>,
    pub(crate) complete: Column<bool>,
    pub(crate) failed: Column<bool>,
    pub(crate) action: Column<Name>,
    pub(crate) subject: Column<Option<Name>>,
    pub(super) object: Column<Option<Name>>,
    pub(crate) client: Column<Option<Name>>,
    /// How many levels its nodes fill beneath it.
    pub(crate) levels: Column<u8>,
    /// One past its last node; its first follows the previous bar's last.
    nodes_end: Column<u32>,
    segments_end: Column<u32>,

    nodes: Column<Node>,
    /// Since the bar's start. A segment begins where the one before it ends.
    segment_end: Column<i64>,
    segment_spent: Column<Spent>,
}

impl Bars {
    pub(super) fn add_trace(
        &mut self,
        entry: EntryId,
        start: i64,
        trace: &Trace<'_>,
        segments: &[Segment],
        names: &mut Names,
    ) {
        let call = Call::of(trace);
        let label = Label::of(trace, call.as_ref());
        self.kind.push(if call.is_some() { BarKind::Request } else { BarKind::OwnWork });
        self.complete.push(trace.is_complete());
        self.failed.push(trace.error().is_some());
        self.client.push(call.and_then(|call| call.client).map(|client| names.intern(client)));
        self.levels.push(flame::stack(trace.children(), start, names, &mut |node| self.nodes.push(node)));
        self.add_shared(entry, start..start + trace.duration_us(), label, segments, names);
    }

    pub(super) fn add_cache_sync(
        &mut self,
        entry: EntryId,
        time: Range<i64>,
        cache: Name,
        names: &mut Names,
    ) {
        let cache = names.text(cache).to_owned();
        let label = Label { action: "Cache sync", subject: Some(&cache), object: None };
        let whole = Segment { start: 0, end: time.end - time.start, spent: Spent::Other };
        self.kind.push(BarKind::CacheSync);
        self.complete.push(true);
        self.failed.push(false);
        self.client.push(None);
        self.levels.push(0);
        self.add_shared(entry, time, label, &[whole], names);
    }

    fn add_shared(
        &mut self,
        entry: EntryId,
        time: Range<i64>,
        label: Label<'_>,
        segments: &[Segment],
        names: &mut Names,
    ) {
        self.entry.push(entry);
        self.start.push(time.start);
        self.end.push(time.end);
        self.action.push(names.intern(label.action));
        self.subject.push(label.subject.map(|subject| names.intern(subject)));
        self.object.push(label.object.map(|object| names.intern(object)));
        for segment in segments {
            self.segment_end.push(segment.end);
            self.segment_spent.push(segment.spent);
        }
        self.nodes_end.push(self.nodes.len());
        self.segments_end.push(self.segment_end.len());
    }

    pub(crate) fn len(&self) -> u32 {
        self.entry.len()
    }

    pub(crate) fn of_entry(&self, entry: EntryId) -> Option<BarId> {
        let bar = self.entry.partition_point(|found| found < entry);
        (bar < self.len() && self.entry.get(bar) == entry).then_some(bar)
    }

    pub(crate) fn duration(&self, bar: BarId) -> i64 {
        self.end.get(bar) - self.start.get(bar)
    }

    pub(crate) fn nodes(&self, bar: BarId) -> impl Iterator<Item = Node> {
        owned_range(&self.nodes_end, bar).map(|index| self.nodes.get(index))
    }

    pub(crate) fn segments(&self, bar: BarId) -> impl Iterator<Item = Segment> + Clone {
        owned_range(&self.segments_end, bar).scan(0, |start, index| {
            let end = self.segment_end.get(index);
            Some(Segment { start: std::mem::replace(start, end), end, spent: self.segment_spent.get(index) })
        })
    }
}

fn owned_range(ends: &Column<u32>, bar: BarId) -> Range<u32> {
    bar.checked_sub(1).map_or(0, |previous| ends.get(previous))..ends.get(bar)
}
