//! Finds the bars that tell of the same request.

use std::collections::{BTreeSet, HashMap};

use fixedbitset::FixedBitSet;

use super::StoreBuilder;
use crate::base::time::MILLISECOND;
use crate::extract::call::{Seen, Sources};
use crate::model::audit_id::AuditId;
use crate::model::{BarId, BarKind, for_each_below};

/// Each source reads the clock for itself, and a trace prints whole milliseconds.
const CLOCK_SLACK: i64 = 20 * MILLISECOND;
/// How far apart the ends of one request may be seen on a busy server.
const LONGEST_LAG: i64 = 250 * MILLISECOND;
/// Bounds the search among like requests at one moment. A note says when it was reached.
pub(super) const MOST_CANDIDATES: usize = 2048;
/// Each round of matching keeps this many of the best candidates, and leaves the rest to the next.
const CANDIDATES_KEPT: usize = 64;

impl StoreBuilder {
    pub(crate) fn join(&mut self) {
        self.join_by_id();
        self.join_by_time();
        self.adopt_parts();
        self.join_etcd_reports();
        self.merge_joined();
    }

    /// Ties two leads together. The one whose source tells more stands for both.
    pub(super) fn tie(&mut self, one: BarId, other: BarId) {
        let rank = |bar| {
            (
                !self.bars.is_request(bar),
                self.bars.about.get(bar).sources.first().map_or(u8::MAX, |seen| seen as u8),
                bar,
            )
        };
        let (lead, member) = if rank(one) <= rank(other) { (one, other) } else { (other, one) };
        if self.bars.kind.get(member) == BarKind::LongRunning {
            self.store.bars.kind.set(lead, BarKind::LongRunning);
        }
        self.store.bars.kind.set(member, BarKind::JoinedTo(lead));
    }

    fn join_by_id(&mut self) {
        // Most ids stand alone. Finding the digests that repeat first spares sorting those.
        let slots = (32 * u64::from(self.bars.len())).next_power_of_two().clamp(2, 1 << 25) as u32;
        let slot = |id: AuditId| id.digest() >> (u32::BITS - slots.ilog2());
        let (mut seen, mut repeated) =
            (FixedBitSet::with_capacity(slots as usize), FixedBitSet::with_capacity(slots as usize));
        let id_of = |bar| self.bars.about.get(bar).audit_id;
        let mut slot_of = Vec::with_capacity(self.bars.len() as usize);
        for_each_below(self.bars.len(), |bar| {
            slot_of.push((id_of(bar) != AuditId::NONE).then(|| slot(id_of(bar))))
        });
        for_each_below(self.bars.len(), |bar| {
            if let Some(slot) = slot_of[bar as usize] {
                if seen.contains(slot as usize) {
                    repeated.insert(slot as usize)
                } else {
                    seen.insert(slot as usize)
                }
            }
        });
        let bars =
            self.bars.all(|bar| slot_of[bar as usize].is_some_and(|slot| repeated.contains(slot as usize)));
        let mut bars = Vec::from_iter(bars.into_iter().map(|bar| (id_of(bar), bar)));
        bars.sort_by_key(|(id, _)| id.digest());
        bars.chunk_by_mut(|a, b| a.0.digest() == b.0.digest())
            .for_each(|alike| alike.sort_by_key(|&(id, _)| id));
        for group in bars.chunk_by_mut(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
            group.sort_by_key(|&(_, bar)| (self.bars.start.get(bar), bar));
            self.join_group(&Vec::from_iter(group.iter().map(|&(_, bar)| bar)));
        }
    }

    /// A client may send the same id twice, and then only time tells its requests apart.
    fn join_group(&mut self, group: &[BarId]) {
        let mut all = Sources::default();
        let is_reused = group.iter().map(|&bar| self.bars.about.get(bar).sources).any(|sources| {
            let is_again = all.shares_any_with(sources);
            all = all.and(sources);
            is_again
        });
        let mut open: Vec<(BarId, Sources, i64)> = Vec::new();
        for (at, &bar) in
            group.iter().enumerate().filter(|&(_, &bar)| self.bars.is_request(bar)).collect::<Vec<_>>()
        {
            let (sources, time) = (self.bars.about.get(bar).sources, self.bars.time(bar));
            open.retain(|&(.., end)| !is_reused || end + CLOCK_SLACK >= time.start);
            if open.len() > MOST_CANDIDATES {
                self.note_crowd(open.remove(0).0);
            }
            let is_copy = |&&other: &&BarId| {
                self.bars.time(other) == time && self.bars.about.get(other).sources == sources
            };
            let earlier = group[..at].iter().rev().take(MOST_CANDIDATES);
            if let Some(&original) =
                earlier.take_while(|&&other| self.bars.start.get(other) == time.start).find(is_copy)
            {
                self.tie(self.bars.lead(original), bar);
            } else if let Some((other, seen, end)) =
                open.iter_mut().rfind(|(_, seen, _)| !seen.shares_any_with(sources))
            {
                (*seen, *end) = (seen.and(sources), time.end.max(*end));
                self.tie(self.bars.lead(*other), bar);
            } else {
                open.push((bar, sources, time.end));
            }
        }
        let mut request = group.iter().copied().find(|&bar| self.bars.kind.get(bar) != BarKind::OwnWork);
        for &bar in group {
            match (self.bars.kind.get(bar), request) {
                (BarKind::OwnWork, Some(request)) => self.tie(self.bars.lead(request), bar),
                (BarKind::OwnWork, None) => {}
                _ => request = Some(bar),
            }
        }
    }

    /// Before 1.22, traces and httplog lines have no id. They are the same request when they agree
    /// on verb, path and client, and one lies within the other.
    fn join_by_time(&mut self) {
        let about = |bar| self.bars.about.get(bar);
        let (mut first_sources, mut has_several_sources, mut lacks_an_id) = (None, false, false);
        let mut bars = self.bars.all(|bar| {
            let can_be_joined = self.bars.is_request(bar) && about(bar).fingerprint != 0;
            if can_be_joined {
                has_several_sources |= *first_sources.get_or_insert(about(bar).sources) != about(bar).sources;
                lacks_an_id |= about(bar).audit_id == AuditId::NONE;
            }
            can_be_joined
        });
        if !has_several_sources || !lacks_an_id {
            return;
        }
        bars.sort_by_key(|&bar| self.bars.end.get(bar));
        bars.sort_by_key(|&bar| about(bar).fingerprint);
        for alike in Vec::from_iter(bars.chunk_by(|&a, &b| about(a).fingerprint == about(b).fingerprint)) {
            let mut gathered = HashMap::new();
            while self.join_closest(alike, &mut gathered) {}
        }
    }

    /// One round of matching among like requests, in order of their ends. `gathered` holds the sources
    /// of those that were joined. Returns whether another round may join more.
    fn join_closest(&mut self, bars: &[BarId], gathered: &mut HashMap<BarId, Sources>) -> bool {
        let sources = |store: &Self, gathered: &HashMap<BarId, Sources>, bar: BarId| {
            let lead = store.bars.lead(bar);
            gathered.get(&lead).copied().unwrap_or(store.bars.about.get(lead).sources)
        };
        let known = Vec::from_iter(bars.iter().map(|&bar| sources(self, gathered, bar)));
        let (mut pairs, mut has_more, is_first_round) = (Vec::new(), false, gathered.is_empty());
        for (at, &bar) in bars.iter().enumerate() {
            let (horizon, later) = (self.bars.end.get(bar) + LONGEST_LAG, &bars[at + 1..]);
            let near = later.partition_point(|&other| self.bars.end.get(other) <= horizon);
            if near > MOST_CANDIDATES && is_first_round {
                self.note_crowd(bar);
            }
            let candidates = later.iter().zip(&known[at + 1..]).take(near.min(MOST_CANDIDATES));
            let open = candidates.filter(|(_, sources)| !sources.shares_any_with(known[at]));
            let before = pairs.len();
            pairs.extend(open.filter_map(|(&other, _)| Some((self.mismatch(bar, other)?, bar, other))));
            has_more |= keep_best(&mut pairs, before);
        }
        pairs.sort_unstable();
        for (_, one, other) in pairs {
            let [first, second] = [one, other].map(|bar| sources(self, gathered, bar));
            if !first.shares_any_with(second) {
                self.tie(self.bars.lead(one), self.bars.lead(other));
                gathered.insert(self.bars.lead(one), first.and(second));
            }
        }
        has_more
    }

    /// How far two sightings are from agreeing, if they can be of one request.
    fn mismatch(&self, one: BarId, other: BarId) -> Option<i64> {
        let (a, b) = (self.bars.about.get(one), self.bars.about.get(other));
        let (first, second) = (self.bars.time(one), self.bars.time(other));
        let (starts, ends) = (first.start - second.start, first.end - second.end);
        // A trace starts after authentication and queueing, so it alone may start much later.
        let start_fits = match (a.sources.has(Seen::Trace), b.sources.has(Seen::Trace)) {
            (true, _) => starts >= -CLOCK_SLACK,
            (_, true) => starts <= CLOCK_SLACK,
            _ => starts.abs() <= LONGEST_LAG,
        };
        let is_same_server =
            a.sources.has_audit() || b.sources.has_audit() || self.process_of(one) == self.process_of(other);
        let fits = !a.sources.shares_any_with(b.sources)
            && (a.audit_id == AuditId::NONE || b.audit_id == AuditId::NONE)
            && a.agent.zip(b.agent).is_none_or(|(a, b)| a == b);
        (fits && is_same_server && start_fits && ends.abs() <= LONGEST_LAG)
            .then_some(starts.abs() + ends.abs())
    }

    /// etcd 3.5 reports a slow request twice: as a warning, and as a trace.
    fn join_etcd_reports(&mut self) {
        let mut warnings = BTreeSet::new();
        for bar in self.bars.of_kind(BarKind::Etcd) {
            let (about, process, start) =
                (self.bars.about.get(bar), self.process_of(bar), self.bars.start.get(bar));
            let key = |start, bar| (process, about.subject, start, bar);
            if !about.sources.has(Seen::Trace) {
                warnings.insert(key(start, bar));
                continue;
            }
            let near = warnings.range(key(start - CLOCK_SLACK, 0)..=key(start + CLOCK_SLACK, BarId::MAX));
            if let Some(&warning) = near.max_by_key(|&&(.., bar)| bar) {
                warnings.remove(&warning);
                self.tie(bar, warning.3);
            }
        }
    }
}

/// Keeps the best of the candidates from `first` on, and returns whether any were dropped.
pub(super) fn keep_best(pairs: &mut Vec<(i64, BarId, BarId)>, first: usize) -> bool {
    let has_more = pairs.len() - first > CANDIDATES_KEPT;
    if has_more {
        pairs[first..].select_nth_unstable(CANDIDATES_KEPT);
        pairs.truncate(first + CANDIDATES_KEPT);
    }
    has_more
}
