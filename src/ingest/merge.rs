//! Gives the bar that stands for a request all that its other entries know.

use std::ops::Range;

use super::StoreBuilder;
use crate::extract::call::Seen;
use crate::extract::time_attribution::Blend;
use crate::model::audit_id::AuditId;
use crate::model::{BarId, BarKind, Node};
use crate::syntax::trace::vocabulary::is_webhook;

impl StoreBuilder {
    pub(super) fn merge_joined(&mut self) {
        let members = self.bars.all(|bar| self.bars.lead(bar) != bar);
        let mut joined = Vec::from_iter(members.into_iter().map(|bar| (self.bars.lead(bar), bar)));
        joined.sort_by_key(|&(lead, _)| lead);
        for group in joined.chunk_by(|a, b| a.0 == b.0) {
            let lead = group[0].0;
            group.iter().for_each(|&(_, member)| self.store.bars.kind.set(member, BarKind::JoinedTo(lead)));
            if self.bars.is_request(lead) {
                self.merge(lead, group.iter().map(|&(_, member)| member).collect());
            }
        }
        self.store.joined = joined;
    }

    fn merge(&mut self, lead: BarId, members: Vec<BarId>) {
        let seen = |bar| self.bars.about.get(bar).sources.first();
        let (mut sightings, mut parts): (Vec<_>, Vec<_>) =
            members.into_iter().chain([lead]).partition(|&bar| seen(bar).is_some());
        sightings.sort_by_key(|&bar| seen(bar));
        // A webhook runs inside a storage trace, so it is painted last.
        parts.sort_by_key(|&bar| (is_webhook(self.label(bar).action), self.bars.start.get(bar)));
        parts.dedup_by_key(|bar| (self.bars.time(*bar), self.bars.about.get(*bar).subject));

        // httplog and audit see the whole request, and a trace only its handler.
        let outermost =
            sightings.iter().find(|&&bar| matches!(seen(bar), Some(Seen::Httplog | Seen::AuditComplete)));
        let (own, mut time) = (self.bars.time(lead), self.bars.time(*outermost.unwrap_or(&lead)));
        if time.end < own.start || own.end < time.start {
            time = own.end - (time.end - time.start)..own.end;
        }
        if seen(lead) == Some(Seen::Trace) {
            parts.insert(0, lead);
        }
        let mut blend = self.painted(&parts, &time);
        parts.retain(|&part| part != lead);
        let mut about = self.bars.about.get(lead);
        for &bar in &sightings {
            let other = self.bars.about.get(bar);
            if seen(bar) != Some(Seen::Trace) {
                blend.honour(self.bars.breakdown(bar));
            }
            about.sources = about.sources.and(other.sources);
            about.status = about.status.or(other.status);
            (about.client, about.agent) = (about.client.or(other.client), about.agent.or(other.agent));
            about.is_complete |= other.is_complete;
            if about.audit_id == AuditId::NONE {
                about.audit_id = other.audit_id;
            }
        }
        about.has_error |= parts.iter().any(|&bar| self.bars.about.get(bar).has_error);

        let shift = |node: Node, origin: i64, level: u8| {
            let place = |offset: i64| (origin + offset).clamp(time.start, time.end) - time.start;
            Node {
                start: place(node.start),
                end: place(node.end),
                level: node.level.saturating_add(level).min(u8::MAX - 1),
                ..node
            }
        };
        let mut nodes = Vec::from_iter(self.bars.nodes(lead).map(|node| shift(node, own.start, 0)));
        // Calls that follow each other share a row. Each row has its levels, and the end of its last call.
        let mut rows: Vec<(Range<u8>, i64)> = Vec::new();
        for &part in &parts {
            let (Range { start: origin, end }, label) = (self.bars.time(part), self.label(part));
            let height = self.bars.about.get(part).levels.saturating_add(1);
            let fits = |(levels, busy_until): &(Range<u8>, i64)| {
                levels.end == u8::MAX || (*busy_until <= origin && levels.len() >= height.into())
            };
            let row = rows.iter().position(fits).unwrap_or_else(|| {
                rows.push((about.levels..about.levels.saturating_add(height), end));
                rows.len() - 1
            });
            let level = rows[row].0.start;
            (rows[row].1, about.levels) = (end, about.levels.max(rows[row].0.end));
            let name = if is_webhook(label.action) {
                self.store.names.intern(&label.to_string())
            } else {
                self.bars.about.get(part).action
            };
            let span = Node {
                start: 0,
                end: self.bars.duration(part),
                name,
                level: 0,
                depth: 0,
                is_trace: true,
                end_estimated: false,
            };
            nodes.push(shift(span, origin, level));
            let steps = self.bars.nodes(part).map(|node| Node { depth: node.depth + 1, ..node });
            nodes.extend(steps.map(|node| shift(node, origin, level.saturating_add(1))));
        }
        self.store.bars.replace(lead, time, about, &blend.0, &nodes);
    }

    /// The segments of `layers` over `time`, the later on top. Halving the list keeps the thousands
    /// of storage calls of one request from costing their square.
    fn painted(&self, layers: &[BarId], time: &Range<i64>) -> Blend {
        if layers.len() > 4 {
            let (lower, upper) = layers.split_at(layers.len() / 2);
            let mut blend = self.painted(lower, time);
            blend.overlay(0, self.painted(upper, time).0.into_iter());
            return blend;
        }
        let mut blend = Blend::unaccounted(time.end - time.start);
        layers
            .iter()
            .for_each(|&bar| blend.overlay(self.bars.start.get(bar) - time.start, self.bars.segments(bar)));
        blend
    }
}
