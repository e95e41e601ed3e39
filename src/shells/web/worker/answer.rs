use std::ops::Range;

use super::Log;
use super::scan::survey;
use super::source::Unreadable;
use crate::diagnose::compare::Profile;
use crate::diagnose::document::{Block, Document};
use crate::diagnose::startup::startups_within;
use crate::model::{EntryId, Window};
use crate::shells::web::protocol::{Answer, Question};
use crate::view::panels::{Details, EntrySummary, Listing, ROW_BYTES, RequestTable, Row, folded};
use crate::view::scene::{Scene, overview};

/// In a larger log, a keystroke does not start a pass over the text. Its own fields are offered once it was folded.
const SURVEYED_AT_ONCE: u32 = 200_000;
const STARTS_SHOWN: usize = 10;

pub(super) async fn answer(log: &Log, question: Question) -> Result<Answer, Unreadable> {
    let store = &log.store;
    Ok(match question {
        Question::Scene(viewport) => {
            let mut index = log.index.borrow_mut();
            index.regroup(viewport.grouping);
            Answer::Scene(Scene::draw(store, &index, &viewport))
        }
        Question::Listing(viewport) => {
            let mut index = log.index.borrow_mut();
            index.regroup(viewport.grouping);
            Answer::Listing(Listing::new(store, &index, &viewport))
        }
        Question::Overview { width, height, selected } => {
            Answer::Overview(overview(store, log.index.borrow().density(store), width, height, selected))
        }
        Question::Rows { first, count } => {
            Answer::Rows { first, rows: rows(log, first..first.saturating_add(count)).await? }
        }
        Question::RowAt(time) => Answer::RowAt(log.index.borrow().matches.first_from(store, time)),
        Question::Details(entry) => {
            let bytes = log.source.read(store.byte_range(entry)).await?.to_vec();
            Answer::Details(
                Box::new(Details::new(store, entry, &bytes, &log.query.borrow())),
                log.index.borrow().matches.position(store, entry).ok(),
            )
        }
        Question::EntrySummary(entry) => Answer::EntrySummary(EntrySummary::new(
            store,
            entry,
            &log.source.read(start_of(log, entry)).await?.to_vec(),
        )),
        Question::Table(window, by, order) => Answer::Table(RequestTable::new(
            store,
            &log.index.borrow().requests_within(store, window),
            by,
            order,
        )),
        Question::Folds(window) => {
            let survey = survey(log).await?;
            let index = log.index.borrow();
            Answer::Folds(folded(
                &survey.patterns,
                &survey.places,
                index.matches.iter(store).filter(|&entry| window.overlaps(store.interval(entry))),
            ))
        }
        Question::Startup(window) => Answer::Startup(startup(log, window)),
        Question::Profile(name) => Answer::Profile(Box::new(Profile::new(
            name,
            store,
            &log.findings.all,
            &survey(log).await?.patterns,
        ))),
        Question::Complete(word) => {
            if store.len() <= SURVEYED_AT_ONCE {
                survey(log).await?;
            }
            Answer::Completions(log.vocabulary.borrow_mut().complete(store, &word))
        }
        Question::Neighbour { from, rows } => {
            Answer::Neighbour(log.index.borrow().matches.neighbour(store, from, rows))
        }
    })
}

fn startup(log: &Log, window: Window) -> Vec<Block> {
    let (mut starts, mut document) =
        (startups_within(&log.store, window.start..window.end), Document::default());
    starts.by_ref().take(STARTS_SHOWN).for_each(|start| start.write(&mut document));
    match (document.0.is_empty(), starts.next()) {
        (true, _) => document.0.push(Block::Heading(
            "No server that was running in this part of the log shows its start.".to_owned(),
        )),
        (_, Some(_)) => document
            .0
            .push(Block::Title("There are more starts. Narrow the time window to see them.".to_owned())),
        _ => {}
    }
    document.0
}

fn start_of(log: &Log, entry: EntryId) -> Range<u64> {
    let range = log.store.byte_range(entry);
    range.start..range.end.min(range.start + ROW_BYTES)
}

async fn rows(log: &Log, positions: Range<u32>) -> Result<Vec<Row>, Unreadable> {
    let entries: Vec<EntryId> = {
        let matches = &log.index.borrow().matches;
        (positions.start..positions.end.min(matches.len(&log.store)))
            .map(|position| matches.get(&log.store, position))
            .collect()
    };
    // Neighbours are read together, and all the reads run at once.
    let runs = entries.chunk_by(|&a, &b| {
        start_of(log, b).start.checked_sub(start_of(log, a).end).is_some_and(|gap| gap <= ROW_BYTES)
    });
    let reads = Vec::from_iter(runs.map(|run| {
        (run, log.source.read(start_of(log, run[0]).start..start_of(log, run[run.len() - 1]).end))
    }));

    let mut rows = Vec::with_capacity(entries.len());
    for (run, reading) in reads {
        let (bytes, base) = (reading.await?.to_vec(), start_of(log, run[0]).start);
        for &entry in run {
            let range = start_of(log, entry);
            rows.push(Row::new(
                &log.store,
                entry,
                &bytes[(range.start - base) as usize..(range.end - base) as usize],
                &log.query.borrow(),
            ));
        }
    }
    Ok(rows)
}
