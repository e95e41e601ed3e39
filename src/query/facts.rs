//! What a query can ask of an entry without reading its text.

use crate::extract::call::{Call, SLOW, is_failure};
use crate::extract::component::Component;
use crate::extract::etcd::slow_etcd_operation;
use crate::extract::label::Label;
use crate::model::{EntryId, SpanId, SpanKind, Store};
use crate::reader::Entry;
use crate::syntax::header::Severity;
use crate::syntax::trace::vocabulary::{is_webhook, webhook_in};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Field {
    Client,
    Verb,
    Resource,
    Namespace,
    Webhook,
    Component,
    Severity,
    File,
    Process,
    Source,
    /// `request`, `slow`, `write`, `failed` or `stream`.
    Is,
}

impl Field {
    pub(super) const ALL: [(Self, &str); 11] = [
        (Self::Client, "client"),
        (Self::Verb, "verb"),
        (Self::Resource, "resource"),
        (Self::Namespace, "namespace"),
        (Self::Webhook, "webhook"),
        (Self::Component, "component"),
        (Self::Severity, "severity"),
        (Self::File, "file"),
        (Self::Process, "process"),
        (Self::Source, "source"),
        (Self::Is, "is"),
    ];
}

pub(super) const QUALITIES: [&str; 5] = ["request", "slow", "write", "failed", "stream"];

type Test<'a> = &'a mut dyn FnMut(&str) -> bool;

pub(crate) trait Facts {
    /// Whether any of the field's values passes.
    fn any(&self, field: Field, test: Test<'_>) -> bool;

    /// `None` for a watch or a stream, which is never slow.
    fn took(&self) -> Option<i64>;

    fn status(&self) -> Option<u16>;

    fn interval(&self) -> Option<(i64, i64)>;

    /// How the page words a request or a trace.
    fn sentence(&self) -> Option<String>;
}

fn has_quality(verb: Option<&str>, took: Option<i64>, has_failed: bool, test: Test<'_>) -> bool {
    let is_write = verb.is_some_and(|verb| matches!(verb, "POST" | "PUT" | "PATCH" | "APPLY" | "DELETE"));
    let holds = [verb.is_some(), took >= Some(SLOW), is_write, has_failed, verb.is_some() && took.is_none()];
    QUALITIES.into_iter().zip(holds).any(|(quality, holds)| holds && test(quality))
}

/// A file or a source answers to its path and to its name alone.
fn path_or_name(path: &str, test: Test<'_>) -> bool {
    path.rsplit_once('/').is_some_and(|(_, name)| test(name)) || (!path.is_empty() && test(path))
}

/// An entry of the store. It has the facts of the whole request that it belongs to.
pub(super) struct StoredEntry<'a> {
    pub(super) store: &'a Store,
    pub(super) entry: EntryId,
    /// As [`Store::work_of`] gives it.
    pub(super) span: Option<SpanId>,
}

impl<'a> StoredEntry<'a> {
    pub(super) fn of(store: &'a Store, entry: EntryId) -> Self {
        Self { store, entry, span: store.work_of(entry) }
    }
}

impl Facts for StoredEntry<'_> {
    #[inline]
    fn any(&self, field: Field, test: Test<'_>) -> bool {
        let (store, entry) = (self.store, self.entry);
        let attributes = || {
            self.span
                .filter(|&span| store.spans.is_request(span))
                .map(|span| store.spans.attributes.get(span))
        };
        let verb = || attributes().map(|attributes| store.names.text(attributes.action));
        let value = match field {
            Field::Client => attributes().and_then(|attributes| store.text(attributes.client)),
            Field::Verb => verb(),
            Field::Resource => attributes().and_then(|attributes| store.text(attributes.subject)),
            Field::Namespace => attributes().and_then(|attributes| store.text(attributes.namespace)),
            Field::Component => Some(store.entries.component.get(entry).name()),
            Field::Severity => store.entries.severity.get(entry).map(Severity::name),
            Field::Process => Some(store.process_name(store.entries.process.get(entry))),
            Field::File => return path_or_name(store.process_file(store.entries.process.get(entry)), test),
            Field::Source => {
                return store
                    .text(store.entries.source_file.get(entry))
                    .is_some_and(|source| path_or_name(source, test));
            }
            Field::Is => {
                return has_quality(
                    verb(),
                    self.took(),
                    self.span.is_some_and(|span| store.spans.attributes.get(span).has_failed()),
                    test,
                );
            }
            Field::Webhook => {
                return self
                    .span
                    .into_iter()
                    .flat_map(|span| store.spans.steps(span))
                    .filter_map(|step| webhook_in(store.names.text(step.name)))
                    .any(test);
            }
        };
        value.is_some_and(test)
    }

    #[inline]
    fn took(&self) -> Option<i64> {
        self.span
            .filter(|&span| self.store.spans.kind.get(span) != SpanKind::LongRunning)
            .map(|span| self.store.spans.duration(span))
    }

    fn status(&self) -> Option<u16> {
        self.store.spans.attributes.get(self.span?).status()
    }

    fn interval(&self) -> Option<(i64, i64)> {
        Some(self.store.interval(self.entry))
    }

    fn sentence(&self) -> Option<String> {
        self.span.map(|span| self.store.sentence(span))
    }
}

/// An entry as it streams past, which knows only what it says itself.
pub(crate) struct StreamedEntry<'a, 'b> {
    entry: &'a Entry<'b>,
    call: Option<Call<'b>>,
    file: &'a str,
}

impl<'a, 'b> StreamedEntry<'a, 'b> {
    pub(crate) fn of(entry: &'a Entry<'b>, input: &'a str) -> Self {
        Self {
            entry,
            call: Call::of(entry),
            file: if entry.file().is_empty() { input } else { entry.file() },
        }
    }

    fn has_failed(&self) -> bool {
        self.status()
            .map_or_else(|| self.entry.trace().is_some_and(|trace| trace.error().is_some()), is_failure)
    }
}

impl Facts for StreamedEntry<'_, '_> {
    fn any(&self, field: Field, test: Test<'_>) -> bool {
        let (entry, call) = (self.entry, self.call.as_ref());
        let verb = call.map(|call| &*call.verb);
        let value = match field {
            Field::Client => call.and_then(Call::client),
            Field::Verb => verb,
            Field::Resource => call.and_then(|call| call.target().resource),
            Field::Namespace => call.and_then(|call| call.target().namespace),
            Field::Component => Some(Component::of(entry).name()),
            Field::Severity => entry.severity().map(Severity::name),
            Field::Process if entry.process().is_empty() => return path_or_name(self.file, test),
            Field::Process => Some(entry.process()),
            Field::File => return path_or_name(self.file, test),
            Field::Source => return entry.source_file().is_some_and(|source| path_or_name(source, test)),
            Field::Is => return has_quality(verb, self.took(), self.has_failed(), test),
            Field::Webhook => {
                let mut fields = Vec::new();
                entry
                    .trace()
                    .filter(|trace| is_webhook(trace.name()))
                    .inspect(|trace| fields.extend(trace.fields()));
                entry.trace().inspect(|trace| trace.walk(&mut |child, _| fields.extend(child.fields())));
                return fields.iter().any(|field| field.key == "webhook" && test(&field.value));
            }
        };
        value.is_some_and(test)
    }

    fn took(&self) -> Option<i64> {
        match &self.call {
            Some(call) => (!call.is_long_running()).then_some(call.duration),
            None => self
                .entry
                .trace()
                .map(|trace| trace.duration_us())
                .or_else(|| Some(self.entry.etcd_trace()?.duration_us()))
                .or_else(|| Some(slow_etcd_operation(self.entry)?.duration)),
        }
    }

    fn status(&self) -> Option<u16> {
        self.call.as_ref()?.status
    }

    fn interval(&self) -> Option<(i64, i64)> {
        self.entry.time().map(|end| (end.0 - self.took().unwrap_or(0), end.0))
    }

    fn sentence(&self) -> Option<String> {
        let call = self.call.as_ref()?;
        let (caller, mut sentence) = (call.client().unwrap_or("unknown client"), String::new());
        Label::of_call(call).write_sentence(caller, call.status, self.has_failed(), &mut sentence);
        Some(sentence)
    }
}
