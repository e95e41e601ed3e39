//! Before Kubernetes 1.26, a request's storage and webhook calls print as blocks of their own, and
//! before 1.25 without an id. This finds their request by time and by what they are about.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::StoreBuilder;
use super::join::{MOST_CANDIDATES, keep_best};
use crate::base::time::MILLISECOND;
use crate::extract::call::Seen;
use crate::model::names::{Name, Names};
use crate::model::{BarId, BarKind};
use crate::reader::trace::Trace;
use crate::syntax::trace::vocabulary::{is_storage, is_webhook};

const ROUNDING: i64 = 2 * MILLISECOND;
/// Any call but a webhook's begins about when its request does, or ends about when it does.
const CLOSE: i64 = 100 * MILLISECOND;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    bar: BarId,
    work: Work,
    /// Text in which the name of their resource would stand.
    resource: Option<Name>,
    is_webhook: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Work {
    AdmitCreation,
    AdmitUpdate,
    AdmitDeletion,
    Serialize,
    Read,
    Write,
}

impl Work {
    /// Of the requests that can make such a call.
    fn verbs(self) -> &'static [&'static str] {
        match self {
            Self::AdmitCreation => &["POST", "PUT", "PATCH", "APPLY"],
            Self::AdmitUpdate => &["PUT", "PATCH", "APPLY"],
            Self::AdmitDeletion => &["DELETE"],
            Self::Serialize => &["LIST", "GET"],
            Self::Read => &["LIST", "DELETE"],
            Self::Write => &["PUT", "PATCH", "APPLY", "DELETE", "POST"],
        }
    }
}

impl Part {
    pub(super) fn moved(self, first_bar: BarId, rename: impl Fn(Name) -> Name) -> Self {
        Self { bar: first_bar + self.bar, resource: self.resource.map(rename), ..self }
    }

    /// `None` for a trace that is surely the server's own work, or that has an id to go by.
    pub(super) fn of(bar: BarId, trace: &Trace<'_>, names: &mut Names) -> Option<Self> {
        let field = |wanted| trace.pairs().find(|&(key, _)| key == wanted).map(|(_, value)| value);
        let name = trace.name();
        let (work, resource) = if is_webhook(name) {
            let work = match field("operation")? {
                "CREATE" => Work::AdmitCreation,
                "UPDATE" => Work::AdmitUpdate,
                _ => Work::AdmitDeletion,
            };
            (work, field("resource").and_then(|resource| resource.rsplit('=').next()))
        } else if name == "SerializeObject" && field("audit-id").is_none() {
            (Work::Serialize, field("url"))
        } else if is_storage(name) && field("audit-id").is_none() {
            let subject =
                field("type").or(field("key")).or(name.split_once(": ").map(|(_, subject)| subject));
            // Requests store internal types. A versioned one is the server renewing its own lease.
            if subject.is_some_and(|subject| subject.starts_with("*v1.")) {
                return None;
            }
            let is_read =
                name.starts_with("List") || name.starts_with("cacher") || name.starts_with("GetToList");
            (if is_read { Work::Read } else { Work::Write }, subject)
        } else {
            return None;
        };
        let resource = resource.filter(|resource| !resource.contains("nstructured"));
        Some(Self {
            bar,
            work,
            resource: resource.map(|text| names.intern(&text.to_ascii_lowercase())),
            is_webhook: is_webhook(name),
        })
    }
}

impl StoreBuilder {
    pub(super) fn adopt_parts(&mut self) {
        let mut parts = std::mem::take(&mut self.parts);
        if parts.is_empty() {
            return;
        }
        let is_traced = |&bar: &BarId| self.bars.about.get(bar).sources.has(Seen::Trace);
        let mut handlers = Vec::from_iter(self.bars.of_kind(BarKind::Request).filter(is_traced));
        handlers.sort_by_key(|&bar| (self.process_of(bar), self.bars.start.get(bar)));
        parts.sort_by_key(|part| (self.process_of(part.bar), self.bars.start.get(part.bar)));
        let mut adopted = HashMap::new();
        while self.adopt_closest(&parts, &handlers, &mut adopted) {
            parts.retain(|part| self.bars.kind.get(part.bar) == BarKind::OwnWork);
        }
    }

    /// One round of matching. Both lists are in order of process and start, and `adopted` holds each
    /// handler's parts so far. Returns whether another round may adopt more.
    fn adopt_closest(
        &mut self,
        parts: &[Part],
        handlers: &[BarId],
        adopted: &mut HashMap<BarId, Vec<BarId>>,
    ) -> bool {
        let has_room = |store: &Self, adopted: &HashMap<BarId, Vec<BarId>>, handler, part| {
            adopted.get(&handler).is_none_or(|siblings| {
                !siblings.iter().any(|&sibling| store.is_same_call_at_once(part, sibling))
            })
        };
        let (mut pairs, mut has_more, is_first_round) = (Vec::new(), false, adopted.is_empty());
        let (mut upcoming, mut running) = (handlers.iter().copied().peekable(), Vec::new());
        for part in parts {
            let (process, start) = (self.process_of(part.bar), self.bars.start.get(part.bar));
            let has_begun = |&bar: &BarId| {
                (self.process_of(bar), self.bars.start.get(bar)) <= (process, start + ROUNDING)
            };
            running.extend(std::iter::from_fn(|| upcoming.next_if(has_begun)));
            running
                .retain(|&bar| self.process_of(bar) == process && self.bars.end.get(bar) + ROUNDING >= start);
            if running.len() > MOST_CANDIDATES {
                running.drain(..running.len() - MOST_CANDIDATES);
                is_first_round.then(|| self.note_crowd(part.bar));
            }
            let (before, open) =
                (pairs.len(), running.iter().filter(|&&bar| has_room(self, adopted, bar, part.bar)));
            pairs.extend(open.filter_map(|&bar| Some((self.slack(part, bar)?, part.bar, bar))));
            has_more |= keep_best(&mut pairs, before);
        }
        pairs.sort_unstable();
        for (_, part, handler) in pairs {
            if self.bars.kind.get(part) == BarKind::OwnWork && has_room(self, adopted, handler, part) {
                adopted.entry(handler).or_default().push(part);
                self.tie(handler, part);
            }
        }
        has_more
    }

    /// How much of a request lies outside a part, if the part can be its own.
    fn slack(&self, part: &Part, handler: BarId) -> Option<i64> {
        let (inner, outer, label) = (self.bars.time(part.bar), self.bars.time(handler), self.label(handler));
        let (before, after) = (inner.start - outer.start, outer.end - inner.end);
        let is_about_it = || {
            part.resource
                .zip(label.subject)
                .is_none_or(|(text, resource)| names_resource(self.names.text(text), resource))
        };
        let fits = after >= -ROUNDING
            && (part.is_webhook || before.min(after) <= CLOSE)
            && part.work.verbs().contains(&label.action);
        (fits && is_about_it()).then_some(before.abs() + after.abs())
    }

    fn is_same_call_at_once(&self, one: BarId, other: BarId) -> bool {
        let (a, b, first, second) =
            (self.label(one), self.label(other), self.bars.time(one), self.bars.time(other));
        let is_same_call = if is_webhook(a.action) {
            (a.action, a.subject) == (b.action, b.subject)
        } else {
            !is_webhook(b.action)
        };
        is_same_call && first.start + ROUNDING < second.end && second.start + ROUNDING < first.end
    }
}

/// Whether a lower-case Go type, storage key or resource name stands for a resource.
fn names_resource(text: &str, resource: &str) -> bool {
    let stored_as = match resource {
        "nodes" if text.contains("/minions") => "minions",
        "replicationcontrollers" if text.contains("/controllers") => "controllers",
        _ => resource,
    };
    let stem =
        ["ies", "es", "s"].into_iter().find_map(|plural| stored_as.strip_suffix(plural)).unwrap_or(stored_as);
    text.split(['/', '.', '*']).any(|word| word.strip_prefix(stem).is_some_and(|ending| ending.len() <= 3))
}
