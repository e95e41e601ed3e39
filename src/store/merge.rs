//! Gives the bar that stands for a request all that its other entries know.

use super::audit_id::AuditId;
use super::{BarId, BarKind, Node, Store};
use crate::ChildKind;
use crate::analysis::blend::Blend;
use crate::analysis::call::Seen;
use crate::parse::trace::vocabulary::is_webhook;
use crate::sort::Sort;

/// Further entries of one request are counted with it, but add nothing.
const MOST_MERGED: usize = 32;

impl Store {
    pub(super) fn merge_joined(&mut self) {
        let members = self.bars.all(|bar| self.bars.lead(bar) != bar);
        let mut joined = Vec::from_iter(members.into_iter().map(|bar| (self.bars.lead(bar), bar)));
        joined.order_by_number(|&(lead, _)| lead.into());
        for group in joined.chunk_by(|a, b| a.0 == b.0) {
            let lead = group[0].0;
            group.iter().for_each(|&(_, member)| self.bars.kind.set(member, BarKind::JoinedTo(lead)));
            if self.bars.is_request(lead) {
                self.merge(lead, group.iter().take(MOST_MERGED).map(|&(_, member)| member).collect());
            }
        }
        self.joined = joined;
    }

    fn merge(&mut self, lead: BarId, members: Vec<BarId>) {
        let seen = |bar| self.bars.about.get(bar).sources.first();
        let (mut sightings, mut parts): (Vec<_>, Vec<_>) =
            members.into_iter().chain([lead]).partition(|&bar| seen(bar).is_some());
        sightings.order_by(|&bar| seen(bar));
        // A webhook runs inside a storage trace, so it is painted last.
        parts.order_by(|&bar| (is_webhook(self.label(bar).action), self.bars.start.get(bar)));
        parts.dedup_by_key(|bar| (self.bars.time(*bar), self.bars.about.get(*bar).subject));

        // httplog and audit see the whole request, and a trace only its handler.
        let outermost =
            sightings.iter().find(|&&bar| matches!(seen(bar), Some(Seen::Httplog | Seen::AuditComplete)));
        let (own, mut time) = (self.bars.time(lead), self.bars.time(*outermost.unwrap_or(&lead)));
        if time.end < own.start || own.end < time.start {
            time = own.end - (time.end - time.start)..own.end;
        }
        let mut blend = Blend::unaccounted(time.end - time.start);
        let is_traced = seen(lead) == Some(Seen::Trace);
        for &bar in is_traced.then_some(&lead).into_iter().chain(&parts) {
            blend.overlay(self.bars.start.get(bar) - time.start, self.bars.segments(bar));
        }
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
        for &part in &parts {
            let (origin, level, label) = (self.bars.start.get(part), about.levels, self.label(part));
            let name = if is_webhook(label.action) {
                self.names.intern(&label.to_string())
            } else {
                self.bars.about.get(part).action
            };
            let span = Node {
                start: 0,
                end: self.bars.duration(part),
                name,
                level: 0,
                depth: 0,
                kind: ChildKind::Span,
                end_estimated: false,
            };
            nodes.push(shift(span, origin, level));
            let steps = self.bars.nodes(part).map(|node| Node { depth: node.depth + 1, ..node });
            nodes.extend(steps.map(|node| shift(node, origin, level.saturating_add(1))));
            about.levels = level.saturating_add(1).saturating_add(self.bars.about.get(part).levels);
        }
        self.bars.replace(lead, time, about, &blend.0, &nodes);
    }
}
