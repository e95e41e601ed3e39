//! Splits each API server's entries into runs, with a new run at each restart.

use std::ops::Range;

use crate::base::time::SECOND;
use crate::extract::{EventKind, Milestone};
use crate::model::{EntryId, ProcessId, Role, Store, StoredEvent, for_each_below};

/// A starting server prints its flags and warnings at most this long before its version.
const PREAMBLE: i64 = 2 * SECOND;

/// One run of an API server, from its start to its end, or as much of that as the log covers.
#[derive(Clone, Debug)]
pub(crate) struct ServerRun {
    pub(crate) process: ProcessId,
    pub(crate) time: Range<i64>,
    /// The run's first and last entry.
    pub(crate) entries: (EntryId, EntryId),
    /// The run's milestones. Each is `None` if the log does not show it.
    pub(crate) version: Option<StoredEvent>,
    pub(crate) serving: Option<StoredEvent>,
    pub(crate) shutdown: Option<StoredEvent>,
    /// A range of indices into the store's events. It may include events of other processes.
    pub(crate) events: Range<u32>,
}

impl ServerRun {
    /// The major and minor version: `(1, 29)` for `v1.29.4-eks`.
    pub(crate) fn release(&self, store: &Store) -> Option<(u32, u32)> {
        let mut numbers =
            store.names.text(self.version?.subject).split(|c: char| !c.is_ascii_digit()).skip(1);
        numbers.next()?.parse().ok().zip(numbers.next()?.parse().ok())
    }

    pub(crate) fn milestones(&self, store: &Store) -> impl Iterator<Item = (Milestone, StoredEvent)> {
        let own =
            self.events.clone().map(|at| store.event(at)).filter(|event| store.writer(event) == self.process);
        own.filter_map(|event| {
            if let EventKind::Start(milestone) = event.kind { Some((milestone, event)) } else { None }
        })
    }
}

/// The runs of all API servers, sorted by process and then in reading order.
pub(crate) fn runs(store: &Store) -> Vec<ServerRun> {
    let mut all: Vec<Vec<ServerRun>> = vec![Vec::new(); store.processes.all.len()];
    let mut next_event = 0;
    for_each_below(store.len(), |entry| {
        let event = (next_event < store.event_count())
            .then(|| store.event(next_event))
            .filter(|event| event.entry == entry);
        next_event += u32::from(event.is_some());
        let (process, time) = (store.entries.process.get(entry), store.time(entry));
        if store.processes.get(process).role != Role::Apiserver {
            return;
        }
        let runs = &mut all[process as usize];
        let is_version = event.is_some_and(|event| event.kind == EventKind::Start(Milestone::Version));
        let is_new = |run: &ServerRun| {
            is_version
                && (run.version.is_some()
                    || run.serving.is_some()
                    || run.shutdown.is_some()
                    || time - run.time.start > 30 * SECOND)
        };
        if runs.last().is_none_or(is_new) {
            let (first, first_event) =
                runs.last_mut().map_or((entry, next_event - u32::from(event.is_some())), |before| {
                    split_off_preamble(store, before, entry, next_event - 1)
                });
            runs.push(ServerRun {
                process,
                time: store.time(first)..time,
                entries: (first, entry),
                version: None,
                serving: None,
                shutdown: None,
                events: first_event..next_event,
            });
        }
        let Some(run) = runs.last_mut() else { return };
        (run.time.end, run.entries.1, run.events.end) = (run.time.end.max(time), entry, next_event);
        match event.map(|event| event.kind) {
            Some(EventKind::Start(Milestone::Version)) => run.version = event,
            Some(EventKind::Start(Milestone::Serving)) => run.serving = run.serving.or(event),
            Some(EventKind::Start(Milestone::ShuttingDown)) => run.shutdown = run.shutdown.or(event),
            _ => {}
        }
    });
    all.into_iter().flatten().collect()
}

/// Takes the lines that a new run printed ahead of its version away from the run `before`. Returns the new
/// run's first entry and the index of its first event.
fn split_off_preamble(
    store: &Store,
    before: &mut ServerRun,
    version: EntryId,
    version_event: u32,
) -> (EntryId, u32) {
    let is_preamble = |entry: EntryId| {
        entry > before.entries.0 && (0..=PREAMBLE).contains(&(store.time(version) - store.time(entry)))
    };
    let own = (before.events.start..version_event)
        .rev()
        .filter(|&at| store.writer(&store.event(at)) == before.process);
    let settings = own.take_while(|&at| {
        store.event(at).kind == EventKind::Start(Milestone::Setting) && is_preamble(store.event(at).entry)
    });
    let first_event = settings.last().unwrap_or(version_event);
    let mut first = store.event(first_event).entry;
    // Lines that lead up to the new run's first event without a break belong to that run too.
    let mut earlier =
        (before.entries.0..first).rev().filter(|&entry| store.entries.process.get(entry) == before.process);
    let last = earlier.find(|&entry| {
        let is_its_own = is_preamble(entry)
            && store.event_at(entry).is_none()
            && store.time(first) - store.time(entry) <= SECOND / 20;
        first = if is_its_own { entry } else { first };
        !is_its_own
    });
    before.entries.1 = last.unwrap_or(before.entries.0);
    (before.time.end, before.events.end) = (store.time(before.entries.1).max(before.time.start), first_event);
    (first, first_event)
}
