//! Bars in words, as requests, and summed up.

use std::cmp::Reverse;

use super::names::Name;
use super::{BarId, BarKind, EntryId, Process, ProcessId, Store, for_each_below};
use crate::analysis::attribution::split;
use crate::analysis::label::{Label, NAMELESS};
use crate::analysis::summary::{SLOWEST_KEPT, Slow};
use crate::store::Role;
use crate::{Request, Timestamp};

impl Store {
    pub(crate) fn text(&self, name: Option<Name>) -> Option<&str> {
        name.map(|name| self.names.text(name))
    }

    #[inline]
    pub(crate) fn label(&self, bar: BarId) -> Label<'_> {
        let about = self.bars.about.get(bar);
        Label {
            action: self.names.text(about.action),
            subject: self.text(about.subject),
            object: self.text(about.object),
        }
    }

    /// Who waited for a bar: the client of a request, else the process that printed it.
    pub(crate) fn caller(&self, bar: BarId) -> &str {
        let is_the_server = |process: &Process| process.role == Role::Apiserver || process.name.is_empty();
        match self.text(self.bars.about.get(bar).client) {
            Some(client) => client,
            None if self.bars.is_request(bar) || self.label(bar).action == NAMELESS => "unknown client",
            None if is_the_server(self.processes.get(self.process_of(bar))) => "the server itself",
            None => self.process_name(self.process_of(bar)),
        }
    }

    pub(crate) fn sentence(&self, bar: BarId) -> String {
        let mut sentence = String::with_capacity(128);
        self.write_sentence(bar, &mut sentence);
        sentence
    }

    pub(crate) fn write_sentence(&self, bar: BarId, out: &mut String) {
        let about = self.bars.about.get(bar);
        self.label(bar).write_sentence(self.caller(bar), about.status(), about.has_failed(), out);
    }

    /// Like all names, these follow [`Store::for_export`].
    pub(crate) fn process_name(&self, process: ProcessId) -> &str {
        self.names.text(self.process_names[process as usize][0])
    }

    pub(crate) fn process_file(&self, process: ProcessId) -> &str {
        self.names.text(self.process_names[process as usize][1])
    }

    /// The bar of an entry that is about nothing else.
    pub(crate) fn work_of(&self, entry: EntryId) -> Option<BarId> {
        self.bar_of(entry).filter(|&bar| self.bars.kind.get(bar) != BarKind::CacheSync)
    }

    /// Those that stand for themselves.
    pub(crate) fn bars_by_start(&self) -> &[BarId] {
        self.by_start.get_or_init(|| {
            let mut bars = self.bars.all(|bar| self.bars.lead(bar) == bar);
            bars.sort_by_key(|&bar| self.bars.start.get(bar));
            bars
        })
    }

    /// In the order in which their leading entries stand on the time line.
    pub(crate) fn request_bars(&self) -> impl Iterator<Item = BarId> {
        (0..self.len())
            .filter_map(|rank| self.own_bar_of(self.nth(rank)))
            .filter(|&bar| self.bars.is_request(bar))
    }

    pub(crate) fn request(&self, bar: BarId) -> Request {
        let (about, label) = (self.bars.about.get(bar), self.label(bar));
        Request {
            audit_id: about.audit_id.text(&self.names),
            start: Some(Timestamp(self.bars.start.get(bar))),
            duration_us: self.bars.duration(bar),
            verb: Some(label.action.to_owned()).filter(|verb| !verb.is_empty()),
            resource: label.subject.map(str::to_owned),
            client: self.text(about.client).map(str::to_owned),
            status: about.status(),
            time_us: split(self.bars.segments(bar)),
            long_running: self.bars.kind.get(bar) == BarKind::LongRunning,
            complete: about.is_complete,
            sources: about.sources.names(),
        }
    }

    pub(super) fn count_requests(&mut self) {
        let mut slowest: Vec<BarId> = Vec::new();
        for_each_below(self.bars.len(), |bar| {
            if !self.bars.is_request(bar) {
                return;
            }
            self.summary.requests += 1;
            self.sources = self.sources.and(self.bars.about.get(bar).sources);
            if self.bars.is_slow_request(bar) {
                self.summary.slow_requests += 1;
                self.bars
                    .segments(bar)
                    .for_each(|segment| self.summary.time_us.add(segment.spent, segment.end - segment.start));
            }
            let is_among_them = slowest
                .get(SLOWEST_KEPT - 1)
                .is_none_or(|&last| self.bars.duration(last) < self.bars.duration(bar));
            if is_among_them && self.bars.kind.get(bar) == BarKind::Request {
                slowest.push(bar);
                slowest.sort_by_key(|&bar| Reverse(self.bars.duration(bar)));
                slowest.truncate(SLOWEST_KEPT);
            }
        });
        let describe = |bar| {
            let Request { audit_id, start, duration_us, client, .. } = self.request(bar);
            let (entry, label) = (self.bars.entry.get(bar).into(), self.label(bar).to_string());
            Slow { id: audit_id.unwrap_or_default(), entry, start, duration_us, label, client }
        };
        self.summary.slowest_requests = slowest.into_iter().map(describe).collect();
    }
}
