//! What the page says about the whole log.

use serde::{Deserialize, Serialize};

use crate::base::notes::Note;
use crate::diagnose::nothing_found;
use crate::extract::{Breakdown, Sources};
use crate::model::{Store, Summary, Window, for_each_below};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LogOverview {
    pub(crate) summary: Summary,
    /// Where the time of all slow requests together went.
    pub(crate) breakdown: Breakdown,
    pub(crate) sources: Sources,
    /// Notes with the same message are merged, under the first file that has one.
    pub(crate) notes: Vec<Note>,
    pub(crate) has_several_files: bool,
    pub(crate) nothing_found: String,
    pub(crate) whole: Window,
}

impl LogOverview {
    pub(crate) fn new(store: &Store, all_notes: Vec<Note>) -> Self {
        let mut notes: Vec<Note> = Vec::new();
        for note in all_notes {
            match notes.iter_mut().find(|kept| kept.message == note.message) {
                Some(kept) => kept.count += note.count,
                None => notes.push(note),
            }
        }
        let mut breakdown = Breakdown::default();
        for_each_below(store.spans.len(), |span| {
            if store.spans.is_slow_request(span) {
                breakdown.add_all(store.spans.breakdown(span))
            }
        });
        Self {
            summary: store.summary.clone(),
            breakdown,
            sources: store.sources,
            notes,
            has_several_files: store
                .processes
                .all
                .iter()
                .any(|process| process.file != store.processes.all[0].file),
            nothing_found: nothing_found(store),
            whole: Window::around_log(store.extent()),
        }
    }
}
