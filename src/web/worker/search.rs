//! Applies a query, and builds the index for what it leaves.

use super::scan::scan;
use super::source::Unreadable;
use super::{Log, post};
use crate::index::{Index, Matches};
use crate::present::reread;
use crate::query::{Query, all_fields};
use crate::web::protocol::{Found, ToPage};

pub(super) async fn run(log: &Log, text: &str) {
    log.searches.set(log.searches.get() + 1);
    let query = match text.parse::<Query>() {
        Ok(query) => query,
        Err(mistake) => return post(&ToPage::Mistaken(text.to_owned(), mistake)),
    };
    let matches = match find(log, &query).await {
        Ok(Some(matches)) => matches,
        Ok(None) => return,
        Err(Unreadable) => return post(&ToPage::FileChanged),
    };
    let count = (!query.is_empty()).then(|| matches.len(&log.store));
    let grouping = log.index.borrow().lanes.grouping;
    log.index.replace(Index::build(&log.store, matches, grouping, &log.findings));
    log.query.replace(query);
    post(&ToPage::Searched(Found::new(count, &log.findings, &log.index.borrow())));
}

/// `None` when a later search has begun.
async fn find(log: &Log, query: &Query) -> Result<Option<Matches>, Unreadable> {
    let (store, search, mut found) = (&log.store, log.searches.get(), Vec::new());
    if query.is_empty() {
        return Ok(Some(Matches::All));
    }
    if !query.needs_text() {
        return Ok(Some(Matches::of(
            store,
            (0..store.len()).filter(|&entry| query.matches_stored(store, entry, 0)).collect(),
        )));
    }
    let mut visit = |entry, text: &[u8]| {
        let probed = query.probe(text, || reread(text, store.time(entry), all_fields));
        found.extend(query.matches_stored(store, entry, probed).then_some(entry));
    };
    let is_wanted = |share| {
        log.searches.get() == search && {
            post(&ToPage::Searching(share));
            true
        }
    };
    Ok(scan(log, &mut visit, is_wanted).await?.then(|| Matches::of(store, found)))
}
