//! Opens a log: reads its files, and prepares all that the first questions need.

use std::cell::OnceCell;
use std::collections::HashSet;

use js_sys::Array;
use web_sys::Blob;

use super::pass::{OUT_OF_MEMORY, Pass};
use super::source::Source;
use super::{Log, post, post_copies};
use crate::base::time::{Timestamp, Zone};
use crate::diagnose::findings;
use crate::query::Matches;
use crate::reader::Options;
use crate::shells::web::protocol::{Found, Opened, Opening, ToPage};
use crate::view::index::{Grouping, Index, Ranking};
use crate::view::panels::LogOverview;

/// Up to this size in all we keep our own copies, which stay readable when the logs grow.
const LARGEST_COPIED: u64 = 256 << 20;

pub(super) async fn open(opening: Opening, files: Vec<Blob>, log: &OnceCell<Log>) {
    let options = Options::default().now(Timestamp((js_sys::Date::now() * 1000.0) as i64));
    let zone = opening.zone.as_deref().map(str::parse::<Zone>).transpose();
    let mut options = match zone {
        Ok(zone) => options.told(zone, opening.year),
        Err(error) => return post(&ToPage::Failed(format!("The zone was not set: {error}."))),
    };
    let mut sources = Vec::from_iter(files.into_iter().map(Source));
    if sources.iter().map(Source::len).sum::<u64>() <= LARGEST_COPIED {
        for source in &mut sources {
            // What cannot be copied cannot be read either, and the pass says so.
            *source = source.copy().await.unwrap_or_else(|_| source.clone());
        }
    }
    let mut pass = Pass::over(&sources, &opening, &options).await;
    let alignment = pass.store.alignment();
    if alignment.changes_times {
        drop(pass);
        options.corrections = alignment.corrections.clone();
        pass = Pass::over(&sources, &opening, &options).await;
    }
    let Pass { store, mut notes, keeper, problems, .. } = pass;
    let describe = |(at, problem): &(usize, String)| format!("{}: {problem}", opening.names[*at]);
    let problem = problems.first().map(describe).map(|first| match problems.len() - 1 {
        0 => first,
        more => format!("{first} {more} more could not be read either."),
    });
    let Some(source) = keeper.spool.after(&sources).filter(|_| store.len() > 0) else {
        return post(&ToPage::Failed(problem.unwrap_or_else(|| OUT_OF_MEMORY.to_owned())));
    };
    let mut store = store.finish();
    notes.append(&mut store.notes);
    alignment.settle(&mut notes);
    let findings = Ranking::of(findings(&store));
    let index = Index::new(&store, Matches::All, Grouping::default(), &findings);
    // An archive is used if any file within it is.
    let files = store.processes.all.iter().map(|process| process.file.as_str());
    let used: HashSet<&str> =
        files.flat_map(|file| file.match_indices('/').map(|(at, _)| &file[..at]).chain([file])).collect();
    let opened = Opened {
        log_overview: LogOverview::new(&store, notes),
        found: Found::new(&store, 0, &index),
        used: opening.names.iter().map(|name| used.contains(name.as_str())).collect(),
        problem,
    };
    post_copies(&sources.into_iter().map(|source| source.0).collect::<Array>());
    log.get_or_init(|| Log {
        store,
        source,
        findings,
        survey: OnceCell::new(),
        vocabulary: Default::default(),
        index: index.into(),
        query: Default::default(),
        searches: 0.into(),
        latest_search: (String::new(), true).into(),
    });
    post(&ToPage::Opened(Box::new(opened)));
}
