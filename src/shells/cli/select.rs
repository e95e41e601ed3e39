//! A whole log with its findings, and the entries that `--query` leaves.

use std::io;

use super::Outcome;
use super::args::Inputs;
use super::reading::{Reading, Sink};
use crate::base::notes::Note;
use crate::base::wording::NO_FINDING_MATCHES;
use crate::diagnose::{Finding, findings, nothing_found};
use crate::ingest::StoreBuilder;
use crate::model::Store;
use crate::query::{Matches, Query, TextMatches};
use crate::reader::{Entry, Options};

pub(super) struct Selected {
    pub(super) store: Store,
    pub(super) matches: Matches,
    reading: Reading,
}

/// Judges each entry's text as it passes, since the store keeps none.
struct TextMatcher<'a> {
    query: &'a Query,
    text_matches: Vec<TextMatches>,
}

impl Sink for TextMatcher<'_> {
    fn entry(&mut self, entry: &Entry<'_>) {
        self.text_matches.push(self.query.match_entry_text(entry));
    }
}

/// Loads only the entries that are marked.
struct Narrower {
    is_marked: std::vec::IntoIter<bool>,
    store: StoreBuilder,
}

impl Sink for Narrower {
    fn entry(&mut self, entry: &Entry<'_>) {
        if self.is_marked.next() == Some(true) {
            self.store.entry(entry);
        }
    }
}

impl Selected {
    pub(super) fn load(inputs: &Inputs, options: &Options, query: &Query) -> io::Result<Self> {
        let mut reading = if query.is_empty() {
            Reading::new(inputs, options)
        } else {
            Reading::repeatable(inputs, options)
        };
        let (store, mut matcher) = (reading.load()?, TextMatcher { query, text_matches: Vec::new() });
        if query.needs_text() {
            reading.read(&mut matcher)?;
        }
        let matches =
            query.select(&store, |entry| matcher.text_matches.get(entry as usize).copied().unwrap_or(0));
        Ok(Self { store, matches, reading })
    }

    /// They are found in the whole log, and kept if any of their requests or lines matches.
    pub(super) fn findings(&self) -> Vec<Finding> {
        let mut findings = findings(&self.store);
        let is_involved = self.matches.involvement(&self.store);
        if let Matches::Only(_) = self.matches {
            findings.retain(|finding| finding.members.iter().any(|&entry| is_involved(entry)));
        }
        findings
    }

    pub(super) fn nothing_found(&self) -> String {
        match self.matches {
            Matches::All => nothing_found(&self.store),
            Matches::Only(_) => NO_FINDING_MATCHES.to_owned(),
        }
    }

    /// A store of only what matches, for counting. `None` without a query.
    pub(super) fn narrowed(&mut self) -> io::Result<Option<Store>> {
        if matches!(self.matches, Matches::All) {
            return Ok(None);
        }
        let mut is_marked = vec![false; self.store.len() as usize];
        self.matches.iter(&self.store).for_each(|entry| is_marked[entry as usize] = true);
        let mut narrower = Narrower { is_marked: is_marked.into_iter(), store: StoreBuilder::default() };
        self.reading.read(&mut narrower)?;
        Ok(Some(narrower.store.finish()))
    }

    /// Prints the notes and failures.
    pub(super) fn report(&mut self) -> (Outcome, Vec<(String, Note)>) {
        self.reading.report()
    }
}
