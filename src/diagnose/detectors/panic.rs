//! Panics, and fatal errors that no other rule explains.

use crate::base::time::{MINUTE, SECOND};
use crate::base::wording::shortened;
use crate::diagnose::context::{Case, Report, entries_of};
use crate::diagnose::phrases::{how_often, who};
use crate::diagnose::{Confidence, Kind};
use crate::extract::event::Sign;
use crate::model::{Process, Role};

/// How far back the line is looked for that quotes another program's log.
const QUOTED_LINES: u32 = 100;

pub(super) fn find(case: &mut Case<'_>) {
    let store = case.store;
    let mut clues = case.open_clues(|sign| matches!(sign, Sign::Panic | Sign::Fatal));
    // An add-on exits whenever the server is out of reach, and a line from the past is a quotation.
    let is_control_plane = |process: &Process| {
        process.role != Role::Other
            || ["controller-manager", "scheduler", "kubelet"].iter().any(|name| process.name.contains(name))
    };
    let is_quoted = |entry: u32| {
        let mut before = (entry.saturating_sub(QUOTED_LINES)..entry)
            .filter(|&other| store.entries.process.get(other) == store.entries.process.get(entry));
        before.any(|other| store.time(entry) < store.time(other) - SECOND)
    };
    clues.retain(|clue| {
        (case.lives.is_empty()
            || clue.sign == Sign::Panic
            || is_control_plane(store.processes.get(store.writer(clue))))
            && !is_quoted(clue.entry)
    });
    for clues in case.episodes(clues, 10 * MINUTE, |clue| (store.writer(clue), clue.sign)) {
        let (time, is_fatal) = (case.time_of(&clues), clues[0].sign == Sign::Fatal);
        let what = if is_fatal { "exited with a fatal error" } else { "panicked" };
        let words = shortened(store.names.text(clues[0].detail), 120);
        let report = Report {
            kind: Kind::Panic,
            title: format!(
                "{} {what} {}: {words}",
                who(store, store.writer(&clues[0])),
                how_often(clues.len(), &time)
            ),
            time,
            confidence: Confidence::High,
            culprit: None,
            detail: if is_fatal {
                "A fatal error ends the process."
            } else {
                "A panic in a request's handler fails that request. Anywhere else it ends the process."
            }
            .into(),
            next_check:
                "Read the entry with its stack, and search the project's issues for its first frames.".into(),
            harm: if is_fatal { -250.0 } else { 0.0 },
        };
        case.report(report, &[], &entries_of(&clues));
    }
}
