//! Searches the log's text a chunk at a time, so that other questions are answered meanwhile.

use std::ops::Range;

use super::source::{CHUNK_LEN, Unreadable, copy_into};
use super::{Log, post};
use crate::index::{Index, Matches};
use crate::present::MomentCard;
use crate::query::Query;
use crate::store::{EntryId, Store};
use crate::web::protocol::{Found, ToPage};

pub(super) async fn run(log: &Log, text: &str) {
    log.searches.set(log.searches.get() + 1);
    let query = Query::parse(text);
    let matches = match scan(log, &query).await {
        Ok(Some(matches)) => matches,
        Ok(None) => return,
        Err(Unreadable) => return post(&ToPage::FileChanged),
    };
    let count = (!query.is_empty()).then(|| matches.len(&log.store));
    let grouping = log.index.borrow().lanes.grouping;
    log.index.replace(Index::build(&log.store, matches, grouping));
    log.query.replace(query);
    post(&ToPage::Searched(Found {
        matches: count,
        moments: MomentCard::worst(&log.store, &log.index.borrow()),
    }));
}

/// `None` when a later search has begun.
async fn scan(log: &Log, query: &Query) -> Result<Option<Matches>, Unreadable> {
    let (store, search) = (&log.store, log.searches.get());
    if query.is_empty() {
        return Ok(Some(Matches::All));
    }
    let start_reading = |first: EntryId| {
        (first < store.len()).then(|| {
            let entries = batch_from(store, first);
            (log.source.read(store.byte_range(first).start..store.byte_range(entries.end - 1).end), entries)
        })
    };
    let (mut found, mut text) = (Vec::new(), Vec::new());
    let mut next = start_reading(0);
    while let Some((reading, entries)) = next {
        copy_into(&reading.await?, &mut text);
        if log.searches.get() != search {
            return Ok(None);
        }
        next = start_reading(entries.end);
        query.fold(&mut text);
        let base = store.byte_range(entries.start).start;
        post(&ToPage::Searching(entries.end as f32 / store.len() as f32));
        found.extend(entries.filter(|&entry| {
            let range = store.byte_range(entry);
            let wording = || store.work_of(entry).map(|bar| store.sentence(bar)).unwrap_or_default();
            query.matches(
                &text[(range.start - base) as usize..(range.end - base) as usize],
                store.entries.severity.get(entry),
                wording,
            )
        }));
    }
    Ok(Some(Matches::of(store, found)))
}

/// The entries from `first` on whose text follows its own, within a chunk's length.
fn batch_from(store: &Store, first: EntryId) -> Range<EntryId> {
    let limit = store.byte_range(first).start + CHUNK_LEN;
    let follows =
        |&entry: &EntryId| (store.byte_range(entry - 1).end..limit).contains(&store.byte_range(entry).start);
    first..first + 1 + (first + 1..store.len()).take_while(follows).count() as u32
}
