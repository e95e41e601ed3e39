//! Bars in words, as requests, and summed up.

use super::names::Name;
use super::{BarId, BarKind, EntryId, Process, ProcessId, Role, Store};
use crate::base::time::Timestamp;
use crate::extract::label::{Label, NAMELESS};
use crate::extract::request::Request;
use crate::extract::segments::split;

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

    /// Like all names, these are replaced in a redacted export.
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
}
