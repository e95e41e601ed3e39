//! Turns an entry into a bar, if it tells of something that lasted.

use std::hash::BuildHasher;
use std::num::NonZeroU16;

use foldhash::quality::FixedState;

use super::StoreBuilder;
use super::adopt::Part;
use super::cache_syncs::CacheEvent;
use crate::extract::call::{Call, Seen};
use crate::extract::component::Component;
use crate::extract::etcd::etcd_key;
use crate::extract::etcd::slow_etcd_operation;
use crate::extract::label::Label;
use crate::extract::segments::{Segment, Spent};
use crate::extract::time_attribution::Blend;
use crate::model::audit_id::AuditId;
use crate::model::spans::About;
use crate::model::{BarId, BarKind, EntryId};
use crate::reader::Entry;
use crate::reader::trace::Trace;

impl StoreBuilder {
    /// `time` is when the entry was written.
    pub(crate) fn record_bar(&mut self, id: EntryId, entry: &Entry<'_>, time: i64) -> Option<BarId> {
        let call = Call::of(entry);
        if let Some(trace) = entry.trace() {
            return Some(self.record_trace(id, trace, call.as_ref(), time));
        }
        if let Some(call) = call {
            let ((kind, about), mut blend) = (self.about_call(&call), Blend::unaccounted(call.duration));
            blend.honour(call.measured);
            return Some(self.store.bars.add(id, kind, time - call.duration..time, about, &blend.0, &[]));
        }
        match self.entries.component.get(id) {
            Component::Storage => self.record_etcd(id, entry, time),
            Component::Controllers => {
                CacheEvent::of(id, entry, &mut self.store.names)
                    .into_iter()
                    .for_each(|event| self.cache_events.push(event));
                None
            }
            _ => None,
        }
    }

    fn record_trace(&mut self, id: EntryId, trace: &Trace<'_>, call: Option<&Call<'_>>, time: i64) -> BarId {
        let start = trace.start().map_or(time - trace.duration_us(), |start| start.0);
        let (kind, about) = call.map(|call| self.about_call(call)).unwrap_or_else(|| {
            let Label { action, subject, .. } = Label::of(trace, None);
            let audit_id = trace
                .pairs()
                .find(|&(key, _)| key == "audit-id")
                .map(|(_, id)| AuditId::new(id, &mut self.store.names));
            let about = About::new(self.store.names.intern(action));
            let subject = subject.map(|subject| self.store.names.intern(subject));
            (BarKind::OwnWork, About { subject, audit_id: audit_id.unwrap_or(AuditId::NONE), ..about })
        });
        let levels = self.skyline.stack(trace.children(), start, &mut self.store.names);
        let about =
            About { is_complete: trace.is_complete(), has_error: trace.error().is_some(), levels, ..about };
        let bar = self.store.bars.add(
            id,
            kind,
            start..start + trace.duration_us(),
            about,
            self.cover.of(trace),
            &self.skyline.nodes,
        );
        if kind == BarKind::OwnWork {
            self.parts.extend(Part::of(bar, trace, &mut self.store.names));
        }
        bar
    }

    fn about_call(&mut self, call: &Call<'_>) -> (BarKind, About) {
        let (target, client, names) = (call.target(), call.client(), &mut self.store.names);
        let Label { action, subject, object } = Label::of_call_at(call, target);
        let about = About::new(names.intern(action));
        let audit_id = call.audit_id.as_deref().map_or(AuditId::NONE, |id| AuditId::new(id, names));
        let mut intern = |text: Option<&str>| text.map(|text| names.intern(text));
        let about = About {
            subject: intern(subject),
            object: intern(object),
            namespace: intern(target.namespace),
            client: intern(client),
            agent: intern(client.map(|_| &*call.agent)),
            audit_id,
            fingerprint: if call.audit_id.as_deref() == Some("") { 0 } else { fingerprint(call) },
            status: call.status.and_then(NonZeroU16::new),
            is_rejected: call.is_rejected,
            sources: about.sources.with(call.seen),
            is_complete: call.seen <= Seen::AuditComplete,
            ..about
        };
        (if call.is_long_running_at(target) { BarKind::LongRunning } else { BarKind::Request }, about)
    }

    fn record_etcd(&mut self, id: EntryId, entry: &Entry<'_>, time: i64) -> Option<BarId> {
        let trace = entry.etcd_trace();
        let (name, duration) = match &trace {
            Some(trace) => (trace.name(), trace.duration_us()),
            None => slow_etcd_operation(entry).map(|operation| (operation.name, operation.duration))?,
        };
        self.store.summary.etcd_traces += u64::from(trace.is_some());
        let levels = self.skyline.stack(
            trace.as_ref().map_or(&[], Trace::children),
            time - duration,
            &mut self.store.names,
        );
        let subject = etcd_key(entry).map(|key| self.store.names.intern(key));
        let mut about =
            About { subject, levels, ..About::new(self.store.names.intern(&format!("etcd {name}"))) };
        about.sources = trace.map_or(about.sources, |_| about.sources.with(Seen::Trace));
        Some(self.store.bars.add(
            id,
            BarKind::Etcd,
            time - duration..time,
            about,
            &whole(duration, Spent::Storage),
            &self.skyline.nodes,
        ))
    }
}

pub(super) fn whole(duration: i64, spent: Spent) -> [Segment; 1] {
    [Segment { start: 0, end: duration, spent }]
}

fn fingerprint(call: &Call<'_>) -> u32 {
    let verb = if call.verb == "APPLY" { "PATCH" } else { &call.verb };
    FixedState::default().hash_one((call.path(), verb)) as u32 | 1
}
