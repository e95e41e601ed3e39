//! The entries that findings and the start-up story rest on, with what they said.

use serde::{Deserialize, Serialize};

use super::column::partition_point;
use super::names::Name;
use super::{EntryId, ProcessId, Store, for_each_below};
use crate::extract::event::Sign;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct StoredClue {
    pub(crate) entry: EntryId,
    pub(crate) sign: Sign,
    pub(crate) subject: Name,
    /// For trouble, the entry's wording.
    pub(crate) detail: Name,
}

impl Store {
    /// In the order in which they were read.
    #[inline]
    pub(crate) fn clues_where(&self, is_wanted: impl Fn(Sign) -> bool) -> Vec<StoredClue> {
        let mut clues = Vec::new();
        for_each_below(self.clues.len(), |at| {
            if is_wanted(self.clue(at).sign) {
                clues.push(self.clue(at))
            }
        });
        clues
    }

    pub(crate) fn clue_count(&self) -> u32 {
        self.clues.len()
    }

    #[inline]
    pub(crate) fn clue(&self, at: u32) -> StoredClue {
        self.clues.get(at)
    }

    pub(crate) fn clue_at(&self, entry: EntryId) -> Option<StoredClue> {
        let at =
            partition_point(self.clues.len() as usize, |at| self.clues.get(at as u32).entry < entry) as u32;
        (at < self.clues.len()).then(|| self.clues.get(at)).filter(|clue| clue.entry == entry)
    }

    pub(crate) fn writer(&self, clue: &StoredClue) -> ProcessId {
        self.entries.process.get(clue.entry)
    }
}
