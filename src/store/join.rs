//! Finds the bars that tell of the same request.

use std::collections::HashMap;

use super::audit_id::AuditId;
use super::{BarId, BarKind, Bits, Store, for_each_below};
use crate::analysis::call::{Seen, Sources};
use crate::sort::Sort;
use crate::time::MILLISECOND;

/// Each source reads the clock for itself, and a trace prints whole milliseconds.
const CLOCK_SLACK: i64 = 20 * MILLISECOND;
/// How far apart the ends of one request may be seen on a busy server.
const LONGEST_LAG: i64 = 250 * MILLISECOND;
/// Bounds the search among many like requests.
const NEIGHBOURS: usize = 12;

impl Store {
    pub(super) fn join(&mut self) {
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
            self.bars.kind.set(lead, BarKind::LongRunning);
        }
        self.bars.kind.set(member, BarKind::JoinedTo(lead));
    }

    fn join_by_id(&mut self) {
        // Most ids stand alone. Finding the digests that repeat first spares sorting those.
        let slots = (32 * u64::from(self.bars.len())).next_power_of_two().clamp(2, 1 << 25) as u32;
        let slot = |id: AuditId| id.digest() >> (u32::BITS - slots.ilog2());
        let (mut seen, mut repeated) = (Bits::none(slots), Bits::none(slots));
        let id_of = |bar| self.bars.about.get(bar).audit_id;
        let mut slot_of = Vec::with_capacity(self.bars.len() as usize);
        for_each_below(self.bars.len(), |bar| {
            slot_of.push((id_of(bar) != AuditId::NONE).then(|| slot(id_of(bar))))
        });
        for_each_below(self.bars.len(), |bar| {
            if let Some(slot) = slot_of[bar as usize] {
                if seen.has(slot) { repeated.add(slot) } else { seen.add(slot) }
            }
        });
        let bars = self.bars.all(|bar| slot_of[bar as usize].is_some_and(|slot| repeated.has(slot)));
        let mut bars = Vec::from_iter(bars.into_iter().map(|bar| (id_of(bar), bar)));
        bars.order_by_number(|(id, _)| id.digest().into());
        bars.chunk_by_mut(|a, b| a.0.digest() == b.0.digest())
            .for_each(|alike| alike.order_by(|&(id, _)| id));
        for group in bars.chunk_by_mut(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
            group.order_by(|&(_, bar)| (self.bars.start.get(bar), bar));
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
            open.drain(..open.len().saturating_sub(NEIGHBOURS));
            let is_copy = |&&other: &&BarId| {
                self.bars.time(other) == time && self.bars.about.get(other).sources == sources
            };
            if let Some(&original) = group[at.saturating_sub(NEIGHBOURS)..at].iter().find(is_copy) {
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
        bars.order_by_number(|&bar| self.bars.end.get(bar));
        bars.order_by_number(|&bar| about(bar).fingerprint.into());
        let mut pairs = Vec::new();
        for (at, &bar) in bars.iter().enumerate() {
            let later = bars[at + 1..]
                .iter()
                .take(NEIGHBOURS)
                .take_while(|&&other| about(other).fingerprint == about(bar).fingerprint);
            pairs.extend(later.filter_map(|&other| Some((self.mismatch(bar, other)?, bar, other))));
        }
        pairs.order_by(|&pair| pair);
        let mut gathered: HashMap<BarId, Sources> = HashMap::new();
        for (_, one, other) in pairs {
            let (one, other) = (self.bars.lead(one), self.bars.lead(other));
            let [first, second] = [one, other]
                .map(|bar| gathered.get(&bar).copied().unwrap_or(self.bars.about.get(bar).sources));
            if !first.shares_any_with(second) {
                self.tie(one, other);
                gathered.insert(self.bars.lead(one), first.and(second));
            }
        }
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
        let bars = Vec::from_iter(self.bars.of_kind(BarKind::Etcd));
        for (at, &bar) in bars.iter().enumerate() {
            let is_trace = |bar| self.bars.about.get(bar).sources.has(Seen::Trace);
            let is_its_warning = |&&other: &&BarId| {
                self.bars.kind.get(other) == BarKind::Etcd
                    && !is_trace(other)
                    && self.process_of(other) == self.process_of(bar)
                    && self.bars.about.get(other).subject == self.bars.about.get(bar).subject
                    && (self.bars.start.get(other) - self.bars.start.get(bar)).abs() <= CLOCK_SLACK
            };
            if let Some(&warning) =
                bars[at.saturating_sub(NEIGHBOURS)..at].iter().rfind(is_its_warning).filter(|_| is_trace(bar))
            {
                self.tie(bar, warning);
            }
        }
    }
}
