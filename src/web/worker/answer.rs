use std::ops::Range;

use super::Log;
use super::source::Unreadable;
use crate::present::{Brief, Details, ROW_BYTES, Row};
use crate::scene::{Scene, overview};
use crate::store::EntryId;
use crate::web::protocol::{Answer, Question};

pub(super) async fn answer(log: &Log, question: Question) -> Result<Answer, Unreadable> {
    let store = &log.store;
    Ok(match question {
        Question::Scene(viewport) => {
            let mut index = log.index.borrow_mut();
            index.regroup(store, viewport.grouping);
            Answer::Scene(Scene::draw(store, &index, &viewport))
        }
        Question::Overview { width, height, selected } => {
            Answer::Overview(overview(store, &log.index.borrow(), width, height, selected))
        }
        Question::Rows { first, count } => {
            Answer::Rows { first, rows: rows(log, first..first.saturating_add(count)).await? }
        }
        Question::RowAt(time) => Answer::RowAt(log.index.borrow().matches.first_from(store, time)),
        Question::Details(entry) => {
            let bytes = log.source.read(store.byte_range(entry)).await?.to_vec();
            Answer::Details(
                Box::new(Details::new(store, entry, &bytes)),
                log.index.borrow().matches.position(store, entry).ok(),
            )
        }
        Question::Brief(entry) => {
            Answer::Brief(Brief::new(store, entry, &log.source.read(start_of(log, entry)).await?.to_vec()))
        }
        Question::Neighbour { from, rows } => {
            Answer::Neighbour(log.index.borrow().matches.neighbour(store, from, rows))
        }
    })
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
