//! Applies a query, and builds the index for what it leaves.

use std::cell::{Cell, RefCell};

use super::scan::scan;
use super::source::Unreadable;
use super::{Log, post};
use crate::index::{Index, Matches};
use crate::present::reread;
use crate::query::{Query, all_fields};
use crate::web::protocol::{Found, ToPage};

/// A search that takes longer shows what it has so far, and again each time that its age has doubled.
const FIRST_RESULTS_MS: f64 = 150.0;

pub(super) async fn run(log: &Log, text: &str) {
    let query = match text.parse::<Query>() {
        Ok(query) => query,
        Err(mistake) => return post(&ToPage::Mistaken(text.to_owned(), mistake)),
    };
    log.searches.set(log.searches.get() + 1);
    let matches = if query.needs_text() {
        find_in_text(log, &query).await
    } else {
        Ok(Some(query.select(&log.store, |_| 0)))
    };
    match matches {
        Ok(Some(matches)) => {
            show(log, &query, matches);
            post(&ToPage::Searching(None));
        }
        Ok(None) => {}
        Err(Unreadable) => post(&ToPage::FileChanged),
    }
}

fn show(log: &Log, query: &Query, matches: Matches) {
    let grouping = log.index.borrow().grouping;
    log.index.replace(Index::new(&log.store, matches, grouping, &log.findings));
    log.query.replace(query.clone());
    post(&ToPage::Searched(Found::new(&log.store, log.searches.get(), &log.index.borrow())));
}

/// `None` when a later search has begun.
async fn find_in_text(log: &Log, query: &Query) -> Result<Option<Matches>, Unreadable> {
    let (store, search, found) = (&log.store, log.searches.get(), RefCell::new(Vec::new()));
    let judge = query.judge_of(store);
    let mut visit = |entry, text: &[u8]| {
        if judge(entry, query.probe(text, || reread(text, store.time(entry), all_fields))) {
            found.borrow_mut().push(entry);
        }
    };
    let (began, next_results) = (js_sys::Date::now(), Cell::new(FIRST_RESULTS_MS));
    let goes_on = |share| {
        if log.searches.get() != search {
            return false;
        }
        post(&ToPage::Searching(Some((search, share))));
        if js_sys::Date::now() - began >= next_results.get() && !found.borrow().is_empty() {
            show(log, query, Matches::of(store, found.borrow().clone()));
            next_results.set(2.0 * (js_sys::Date::now() - began));
        }
        true
    };
    Ok(scan(log, &mut visit, goes_on).await?.then(|| Matches::of(store, found.take())))
}
