//! Applies a query, and builds the index for what it leaves.

use std::cell::{Cell, RefCell};

use gloo_timers::future::TimeoutFuture;

use super::scan::scan;
use super::source::Unreadable;
use super::{Log, post};
use crate::model::EntryId;
use crate::query::{Matches, Query, all_fields};
use crate::reader::reread;
use crate::shells::web::protocol::{Found, ToPage};
use crate::view::index::Index;

/// A search that takes longer shows what it has so far, and again each time that its age has doubled.
const FIRST_RESULTS_MS: f64 = 150.0;
const EXPORT_POLL_MS: u32 = 30;

pub(super) async fn run(log: &Log, text: &str) {
    let query = match text.parse::<Query>() {
        Ok(query) => query,
        Err(mistake) => return post(&ToPage::InvalidQuery(text.to_owned(), mistake)),
    };
    log.searches.set(log.searches.get() + 1);
    log.latest_search.replace((text.to_owned(), false));
    let search = log.searches.get();
    let (began, next_results) = (js_sys::Date::now(), Cell::new(FIRST_RESULTS_MS));
    let goes_on = |share, found: &[EntryId]| {
        if log.searches.get() != search {
            return false;
        }
        post(&ToPage::Searching(Some((search, share))));
        if js_sys::Date::now() - began >= next_results.get() && !found.is_empty() {
            show(log, &query, Matches::of(&log.store, found.to_vec()));
            next_results.set(2.0 * (js_sys::Date::now() - began));
        }
        true
    };
    match find(log, &query, goes_on).await {
        Ok(Some(matches)) => {
            show(log, &query, matches);
            log.latest_search.borrow_mut().1 = true;
            post(&ToPage::Searching(None));
        }
        Ok(None) => {}
        Err(Unreadable) => {
            log.latest_search.replace((String::new(), false));
            post(&ToPage::FileChanged);
        }
    }
}

/// All that a query matches, whatever is searched for meanwhile. It waits for a running search of
/// the same query, and otherwise makes its own.
pub(super) async fn all_matches(log: &Log, text: &str) -> Result<Matches, String> {
    let query =
        text.parse::<Query>().map_err(|mistake| format!("Nothing was exported. {}", mistake.message))?;
    while query.needs_text() && *log.latest_search.borrow() == (text.to_owned(), false) {
        TimeoutFuture::new(EXPORT_POLL_MS).await;
    }
    if *log.latest_search.borrow() == (text.to_owned(), true) {
        return Ok(log.index.borrow().matches.clone());
    }
    let matches = find(log, &query, |_, _| true).await.ok().flatten();
    matches.ok_or_else(|| {
        "Nothing was exported, since the file has changed and can no longer be searched.".to_owned()
    })
}

fn show(log: &Log, query: &Query, matches: Matches) {
    let grouping = log.index.borrow().grouping;
    log.index.replace(Index::new(&log.store, matches, grouping, &log.findings));
    log.query.replace(query.clone());
    post(&ToPage::Searched(Found::new(&log.store, log.searches.get(), &log.index.borrow())));
}

/// `goes_on` gets the share that is done and the matches so far. `None` when it has said to stop.
async fn find(
    log: &Log,
    query: &Query,
    goes_on: impl Fn(f32, &[EntryId]) -> bool,
) -> Result<Option<Matches>, Unreadable> {
    let (store, found) = (&log.store, RefCell::new(Vec::new()));
    if !query.needs_text() {
        return Ok(Some(query.select(store, |_| 0)));
    }
    let evaluate = query.evaluator(store);
    let mut visit = |entry, text: &[u8]| {
        if evaluate(entry, query.match_text(text, || reread(text, store.time(entry), all_fields))) {
            found.borrow_mut().push(entry);
        }
    };
    let is_complete = scan(log, &mut visit, |share| goes_on(share, &found.borrow())).await?;
    Ok(is_complete.then(|| Matches::of(store, found.take())))
}
