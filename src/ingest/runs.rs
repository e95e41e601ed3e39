//! Divides each API server's entries at its starts.

use std::ops::Range;

use crate::base::time::SECOND;
use crate::extract::event::Sign;
use crate::extract::milestone::Milestone;
use crate::model::{EntryId, ProcessId, Role, Store, StoredClue, for_each_below};

/// Flags and warnings come at most this long before the version.
const PREAMBLE: i64 = 2 * SECOND;

/// One server process, from its start or the log's to its end or the log's.
#[derive(Clone, Debug)]
pub(crate) struct Life {
    pub(crate) process: ProcessId,
    pub(crate) time: Range<i64>,
    /// Its first entry and its last.
    pub(crate) entries: (EntryId, EntryId),
    /// These are `None` where the log does not show them.
    pub(crate) version: Option<StoredClue>,
    pub(crate) serving: Option<StoredClue>,
    pub(crate) shutdown: Option<StoredClue>,
    /// Places among the store's clues, which may include other processes'.
    pub(crate) clues: Range<u32>,
}

impl Life {
    /// `(1, 29)` for `v1.29.4-eks`.
    pub(crate) fn release(&self, store: &Store) -> Option<(u32, u32)> {
        let mut numbers =
            store.names.text(self.version?.subject).split(|c: char| !c.is_ascii_digit()).skip(1);
        numbers.next()?.parse().ok().zip(numbers.next()?.parse().ok())
    }

    pub(crate) fn milestones(&self, store: &Store) -> impl Iterator<Item = (Milestone, StoredClue)> {
        let own =
            self.clues.clone().map(|at| store.clue(at)).filter(|clue| store.writer(clue) == self.process);
        own.filter_map(
            |clue| if let Sign::Start(milestone) = clue.sign { Some((milestone, clue)) } else { None },
        )
    }
}

/// In order of process, and then as they were read.
pub(crate) fn lives(store: &Store) -> Vec<Life> {
    let mut all: Vec<Vec<Life>> = vec![Vec::new(); store.processes.all.len()];
    let mut next_clue = 0;
    for_each_below(store.len(), |entry| {
        let clue = (next_clue < store.clue_count())
            .then(|| store.clue(next_clue))
            .filter(|clue| clue.entry == entry);
        next_clue += u32::from(clue.is_some());
        let (process, time) = (store.entries.process.get(entry), store.time(entry));
        if store.processes.get(process).role != Role::Apiserver {
            return;
        }
        let lives = &mut all[process as usize];
        let is_version = clue.is_some_and(|clue| clue.sign == Sign::Start(Milestone::Version));
        let is_new = |life: &Life| {
            is_version
                && (life.version.is_some()
                    || life.serving.is_some()
                    || life.shutdown.is_some()
                    || time - life.time.start > 30 * SECOND)
        };
        if lives.last().is_none_or(is_new) {
            let (first, first_clue) =
                lives.last_mut().map_or((entry, next_clue - u32::from(clue.is_some())), |before| {
                    hand_over(store, before, entry, next_clue - 1)
                });
            lives.push(Life {
                process,
                time: store.time(first)..time,
                entries: (first, entry),
                version: None,
                serving: None,
                shutdown: None,
                clues: first_clue..next_clue,
            });
        }
        let Some(life) = lives.last_mut() else { return };
        (life.time.end, life.entries.1, life.clues.end) = (life.time.end.max(time), entry, next_clue);
        match clue.map(|clue| clue.sign) {
            Some(Sign::Start(Milestone::Version)) => life.version = clue,
            Some(Sign::Start(Milestone::Serving)) => life.serving = life.serving.or(clue),
            Some(Sign::Start(Milestone::ShuttingDown)) => life.shutdown = life.shutdown.or(clue),
            _ => {}
        }
    });
    all.into_iter().flatten().collect()
}

/// Takes the next start's first lines from the life `before`. Returns its first entry and its first clue.
fn hand_over(store: &Store, before: &mut Life, version: EntryId, version_clue: u32) -> (EntryId, u32) {
    let is_preamble = |entry: EntryId| {
        entry > before.entries.0 && (0..=PREAMBLE).contains(&(store.time(version) - store.time(entry)))
    };
    let own = (before.clues.start..version_clue)
        .rev()
        .filter(|&at| store.writer(&store.clue(at)) == before.process);
    let settings = own.take_while(|&at| {
        store.clue(at).sign == Sign::Start(Milestone::Setting) && is_preamble(store.clue(at).entry)
    });
    let first_clue = settings.last().unwrap_or(version_clue);
    let mut first = store.clue(first_clue).entry;
    // Lines that follow a silence and lead straight up to it are the new process's too.
    let mut earlier =
        (before.entries.0..first).rev().filter(|&entry| store.entries.process.get(entry) == before.process);
    let last = earlier.find(|&entry| {
        let is_its_own = is_preamble(entry)
            && store.clue_at(entry).is_none()
            && store.time(first) - store.time(entry) <= SECOND / 20;
        first = if is_its_own { entry } else { first };
        !is_its_own
    });
    before.entries.1 = last.unwrap_or(before.entries.0);
    (before.time.end, before.clues.end) = (store.time(before.entries.1).max(before.time.start), first_clue);
    (first, first_clue)
}
