//! Everything that lasts: requests, the server's own traces, etcd's slow work and cache syncs.

use std::convert::identity;
use std::num::NonZeroU16;
use std::ops::Range;

use bytemuck::{CheckedBitPattern, NoUninit};
use serde::{Deserialize, Serialize};

use super::audit_id::AuditId;
use super::column::Column;
use super::names::Name;
use super::steps::Node;
use super::{EntryId, column, packed};
use crate::extract::breakdown::Breakdown;
use crate::extract::call::{SLOW, Sources, is_failure};
use crate::extract::segments::{Segment, Spent};

pub(crate) type BarId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum BarKind {
    Request,
    /// A request that is long by nature.
    LongRunning,
    /// A trace with no request around it.
    OwnWork,
    Etcd,
    CacheSync,
    /// It turned out to tell of the same thing as this other bar, which stands for both.
    JoinedTo(BarId),
}

/// What a bar is, apart from its time.
#[derive(Clone, Copy, Debug, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct About {
    /// A request's verb, or the name of any other trace.
    pub(crate) action: Name,
    pub(crate) subject: Option<Name>,
    pub(crate) object: Option<Name>,
    pub(crate) namespace: Option<Name>,
    pub(crate) client: Option<Name>,
    pub(crate) agent: Option<Name>,
    pub(crate) audit_id: AuditId,
    /// The same for all sightings of a request. 0 for one that must not be joined by time.
    pub(crate) fingerprint: u32,
    pub(crate) status: Option<NonZeroU16>,
    pub(crate) sources: Sources,
    pub(crate) is_complete: bool,
    pub(crate) is_rejected: bool,
    /// A step reported an error.
    pub(crate) has_error: bool,
    /// How many levels its nodes fill beneath it.
    pub(crate) levels: u8,
    pub(crate) padding: u8,
}

impl About {
    pub(crate) fn new(action: Name) -> Self {
        Self {
            action,
            subject: None,
            object: None,
            namespace: None,
            client: None,
            agent: None,
            audit_id: AuditId::NONE,
            fingerprint: 0,
            status: None,
            sources: Sources::default(),
            is_complete: true,
            is_rejected: false,
            has_error: false,
            levels: 0,
            padding: 0,
        }
    }

    #[inline]
    pub(crate) fn status(&self) -> Option<u16> {
        self.status.map(NonZeroU16::get)
    }

    #[inline]
    pub(crate) fn has_failed(&self) -> bool {
        self.status().map_or(self.has_error, is_failure)
    }
}

/// All that a bar's picture shows from afar. Thousands are looked up for each frame, so it is kept apart and small.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Look {
    pub(crate) mostly: Spent,
    pub(crate) has_failed: bool,
}

impl Look {
    #[inline]
    fn of(about: &About, segments: &[Segment]) -> Self {
        Self {
            mostly: Breakdown::from_iter(segments.iter().copied()).largest(),
            has_failed: about.has_failed(),
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bars {
    #[serde(with = "packed")]
    pub(crate) entry: Column<EntryId>,
    pub(crate) kind: Column<BarKind>,
    #[serde(with = "packed")]
    pub(crate) start: Column<i64>,
    #[serde(with = "packed")]
    pub(crate) end: Column<i64>,
    #[serde(with = "packed")]
    pub(crate) about: Column<About>,
    pub(crate) look: Column<Look>,
    #[serde(with = "packed")]
    node_range: Column<[u32; 2]>,
    #[serde(with = "packed")]
    segment_range: Column<[u32; 2]>,

    #[serde(with = "packed")]
    nodes: Column<Node>,
    /// Since the bar's start. A segment begins where the one before it ends.
    #[serde(with = "packed")]
    segment_end: Column<i64>,
    segment_spent: Column<Spent>,
}

impl Bars {
    pub(crate) fn add(
        &mut self,
        entry: EntryId,
        kind: BarKind,
        time: Range<i64>,
        about: About,
        segments: &[Segment],
        nodes: &[Node],
    ) -> BarId {
        self.entry.push(entry);
        self.kind.push(kind);
        self.start.push(time.start);
        self.end.push(time.end);
        self.about.push(about);
        self.look.push(Look::of(&about, segments));
        self.node_range.push([self.nodes.len(), self.nodes.len() + nodes.len() as u32]);
        self.segment_range.push([self.segment_end.len(), self.segment_end.len() + segments.len() as u32]);
        nodes.iter().for_each(|&node| self.nodes.push(node));
        for segment in segments {
            self.segment_end.push(segment.end);
            self.segment_spent.push(segment.spent);
        }
        self.len() - 1
    }

    /// Adds bars that are not joined yet, whose entries follow `first_entry`.
    pub(crate) fn append(&mut self, other: &Self, first_entry: EntryId, rename: impl Fn(Name) -> Name) {
        let after = |before: u32| move |range: [u32; 2]| range.map(|at| before + at);
        self.entry.append(&other.entry, |entry| first_entry + entry);
        self.kind.append(&other.kind, identity);
        self.start.append(&other.start, identity);
        self.end.append(&other.end, identity);
        self.about.append(&other.about, |about| About {
            action: rename(about.action),
            subject: about.subject.map(&rename),
            object: about.object.map(&rename),
            namespace: about.namespace.map(&rename),
            client: about.client.map(&rename),
            agent: about.agent.map(&rename),
            audit_id: about.audit_id.renamed(&rename),
            ..about
        });
        self.look.append(&other.look, identity);
        self.node_range.append(&other.node_range, after(self.nodes.len()));
        self.segment_range.append(&other.segment_range, after(self.segment_end.len()));
        self.nodes.append(&other.nodes, |node| Node { name: rename(node.name), ..node });
        self.segment_end.append(&other.segment_end, identity);
        self.segment_spent.append(&other.segment_spent, identity);
    }

    /// What lies inside the bar goes to the old place where it fits.
    pub(crate) fn replace(
        &mut self,
        bar: BarId,
        time: Range<i64>,
        about: About,
        segments: &[Segment],
        nodes: &[Node],
    ) {
        self.start.set(bar, time.start);
        self.end.set(bar, time.end);
        self.about.set(bar, about);
        self.look.set(bar, Look::of(&about, segments));
        let range = self.segment_range.get(bar);
        self.segment_end.rewrite(range, segments.iter().map(|segment| segment.end));
        self.segment_range
            .set(bar, self.segment_spent.rewrite(range, segments.iter().map(|segment| segment.spent)));
        self.node_range.set(bar, self.nodes.rewrite(self.node_range.get(bar), nodes.iter().copied()));
    }

    pub(crate) fn len(&self) -> u32 {
        self.entry.len()
    }

    /// All that pass `test`, in the order in which they were read.
    #[inline(always)]
    pub(crate) fn all(&self, mut test: impl FnMut(BarId) -> bool) -> Vec<BarId> {
        let mut passed = Vec::new();
        column::for_each_below(self.len(), |bar| {
            if test(bar) {
                passed.push(bar)
            }
        });
        passed
    }

    pub(crate) fn of_kind(&self, kind: BarKind) -> impl Iterator<Item = BarId> + use<> {
        self.all(|bar| self.kind.get(bar) == kind).into_iter()
    }

    /// The bar that stands for this one.
    #[inline(always)]
    pub(crate) fn lead(&self, mut bar: BarId) -> BarId {
        while let BarKind::JoinedTo(lead) = self.kind.get(bar) {
            bar = lead;
        }
        bar
    }

    #[inline(always)]
    pub(crate) fn is_request(&self, bar: BarId) -> bool {
        matches!(self.kind.get(bar), BarKind::Request | BarKind::LongRunning)
    }

    /// Whether its length is time that something waited.
    #[inline(always)]
    pub(crate) fn is_work(&self, bar: BarId) -> bool {
        !matches!(self.kind.get(bar), BarKind::CacheSync | BarKind::LongRunning)
    }

    #[inline]
    pub(crate) fn is_slow_request(&self, bar: BarId) -> bool {
        self.kind.get(bar) == BarKind::Request && self.duration(bar) >= SLOW
    }

    #[inline]
    pub(crate) fn time(&self, bar: BarId) -> Range<i64> {
        self.start.get(bar)..self.end.get(bar)
    }

    #[inline(always)]
    pub(crate) fn duration(&self, bar: BarId) -> i64 {
        self.end.get(bar) - self.start.get(bar)
    }

    #[inline]
    pub(crate) fn nodes(&self, bar: BarId) -> impl Iterator<Item = Node> {
        let [first, end] = self.node_range.get(bar);
        (first..end).map(|index| self.nodes.get(index))
    }

    #[inline]
    pub(crate) fn segments(&self, bar: BarId) -> impl Iterator<Item = Segment> + Clone {
        let [first, end] = self.segment_range.get(bar);
        (first..end).scan(0, |start, index| {
            let end = self.segment_end.get(index);
            Some(Segment { start: std::mem::replace(start, end), end, spent: self.segment_spent.get(index) })
        })
    }

    pub(crate) fn breakdown(&self, bar: BarId) -> Breakdown {
        let ([first, last], mut breakdown, mut start) =
            (self.segment_range.get(bar), Breakdown::default(), 0);
        for index in first..last {
            let end = self.segment_end.get(index);
            breakdown.add(self.segment_spent.get(index), end - std::mem::replace(&mut start, end));
        }
        breakdown
    }
}
