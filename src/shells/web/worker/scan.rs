//! Goes through the log's text a chunk at a time, so that other questions are answered meanwhile.

use std::ops::Range;

use super::Log;
use super::source::{CHUNK_LEN, Unreadable};
use crate::extract::pattern::Patterns;
use crate::model::{EntryId, Store};
use crate::query::complete::Vocabulary;
use crate::reader::reread;

/// What only the text shows of the whole log. It is gathered when it is first needed.
#[derive(Default)]
pub(super) struct Survey {
    pub(super) patterns: Patterns,
    /// Each entry's pattern.
    pub(super) places: Vec<u32>,
}

pub(super) async fn survey(log: &Log) -> Result<&Survey, Unreadable> {
    if let Some(survey) = log.survey.get() {
        return Ok(survey);
    }
    let (mut survey, mut vocabulary) = (Survey::default(), Vocabulary::default());
    let mut visit = |entry, text: &[u8]| {
        reread(text, log.store.time(entry), |entry| {
            survey.places.push(survey.patterns.add(entry));
            vocabulary.add(entry);
        });
    };
    // Another question may finish the same survey first.
    scan(log, &mut visit, |_| log.survey.get().is_none()).await?;
    Ok(log.survey.get_or_init(|| {
        log.vocabulary.replace(vocabulary);
        survey
    }))
}

/// Visits each entry, for as long as `goes_on` says so of the share that is done. Returns whether it got through.
pub(super) async fn scan(
    log: &Log,
    visit: &mut dyn FnMut(EntryId, &[u8]),
    goes_on: impl Fn(f32) -> bool,
) -> Result<bool, Unreadable> {
    let (store, mut buffer) = (&log.store, Vec::new());
    let start_reading = |first: EntryId| {
        (first < store.len()).then(|| {
            let entries = batch_from(store, first);
            (log.source.stream(store.byte_range(first).start..store.byte_range(entries.end - 1).end), entries)
        })
    };
    let mut next = start_reading(0);
    while let Some((reading, entries)) = next {
        let text = reading?.all_into(&mut buffer).await?;
        if !goes_on(entries.start as f32 / store.len() as f32) {
            return Ok(false);
        }
        next = start_reading(entries.end);
        let base = store.byte_range(entries.start).start;
        for entry in entries {
            let range = store.byte_range(entry);
            visit(entry, &text[(range.start - base) as usize..(range.end - base) as usize]);
        }
    }
    Ok(true)
}

/// The entries from `first` on whose text follows its own, within a chunk's length.
fn batch_from(store: &Store, first: EntryId) -> Range<EntryId> {
    let limit = store.byte_range(first).start + CHUNK_LEN;
    let follows =
        |&entry: &EntryId| (store.byte_range(entry - 1).end..limit).contains(&store.byte_range(entry).start);
    first..first + 1 + (first + 1..store.len()).take_while(follows).count() as u32
}
