//! Turns printed clocks and durations into places on the time line.

use std::iter::Peekable;

use super::span_end::{ROUNDING, settle};
use crate::base::notes::{NoteKind, Notes, Position};
use crate::base::time::{DAY, HOUR, MINUTE, SECOND, Timestamp, clock_distance};
use crate::reader::clock::Clock;
use crate::reader::{Child, Trace};
use crate::syntax::trace::ChildKind;
use crate::syntax::trace::block::{At, Block, Item};

/// How far outside its trace a clock may point before another reading is tried.
const CLOCK_SLACK: i64 = 2 * SECOND;

/// The line number of the `trace.go` call that prints a block in Kubernetes 1.25, the last release without
/// nesting. The number has only ever grown, so it dates a block.
const LAST_LINE_WITHOUT_NESTING: u32 = 205;

/// Builds a trace with absolute times from a printed block. `logged` and `source` are from its klog header.
pub(crate) fn place<'a>(
    mut block: Block<'a>,
    logged: Option<Timestamp>,
    source: Option<&str>,
    clock: &Clock,
    notes: &mut Notes,
    at: Position,
) -> Trace<'a> {
    let (local_start, duration_us) = match block.timing {
        Some(timing) => (Some(timing.local_start), block.total.unwrap_or(timing.total)),
        None => extent_of_fragment(&block, clock),
    };
    if let Some(local_start) = local_start {
        let seconds_lost = has_lost_seconds(&block.items, local_start, duration_us);
        if seconds_lost {
            notes.add(NoteKind::StepSecondsRecovered, at);
        }
        rebase_clocks(&mut block.items, local_start, duration_us, seconds_lost);
    }
    let start = match local_start {
        Some(local) => Some(clock.earlier(local, duration_us)),
        None => logged.map(|time| Timestamp(time.0 - duration_us)),
    };
    // Steps in a block that shows no time at all are given the latest known time.
    let start = start.or_else(|| (!block.items.is_empty()).then(|| clock.latest_instant()));

    let origin = start.map_or(0, |start| start.0);
    let mut children = nest(&mut block.items.into_iter().peekable(), 1, origin);
    settle(&mut children, origin, origin + duration_us);

    let complete = block.timing.is_some_and(|timing| block.total.is_some() || timing.zone_offset.is_some());
    let source_line = source.and_then(|source| source.strip_prefix("trace.go:")?.parse::<u32>().ok());
    let predates_nesting = source_line.is_some_and(|line| line <= LAST_LINE_WITHOUT_NESTING)
        && !block.fields.starts_with("accept:");
    for (happened, kind) in [
        (!complete, NoteKind::IncompleteTrace),
        (complete && !block.unread.is_empty(), NoteKind::UnreadTraceText),
        (block.too_deep, NoteKind::NestingTooDeep),
    ] {
        if happened {
            notes.add(kind, at);
        }
    }
    let Block { title, id, name, fields, unread, .. } = block;
    Trace { title, id, name, fields, start, duration_us, complete, children, unread, predates_nesting }
}

/// The local start and the length of a block that has lost its first line.
fn extent_of_fragment(block: &Block<'_>, clock: &Clock) -> (Option<i64>, i64) {
    let mut covered: Option<(i64, i64)> = None;
    let mut latest_offset = 0;
    for item in &block.items {
        match item.at {
            At::SinceStart(offset) => latest_offset = latest_offset.max(offset),
            At::TimeOfDay(time_of_day) => {
                let near = covered.map_or_else(|| clock.nearest(time_of_day), |(first, _)| first);
                let (start, end) = item.interval(near + clock_distance(near, time_of_day));
                covered =
                    Some(covered.map_or((start, end), |(first, last)| (first.min(start), last.max(end))));
            }
        }
    }
    match (covered, block.total) {
        (Some((first, last)), Some(total)) => (Some(first.min(last - total)), total),
        (Some((first, last)), None) => (Some(first), last - first),
        (None, total) => (None, total.unwrap_or(latest_offset)),
    }
}

/// Whether the step clocks lack their seconds: Kubernetes 1.19 to 1.21 print `00` there.
fn has_lost_seconds(items: &[Item<'_>], local_start: i64, total: i64) -> bool {
    let clocks = || {
        items.iter().filter_map(|item| match item.at {
            At::TimeOfDay(time_of_day) => Some((item, time_of_day)),
            At::SinceStart(_) => None,
        })
    };
    clocks().all(|(_, time_of_day)| time_of_day % MINUTE < SECOND)
        && clocks().any(|(item, time_of_day)| {
            item.interval(since_start(local_start, time_of_day, total)).0 < -ROUNDING
        })
}

/// Replaces each time of day with the time since the trace began.
fn rebase_clocks(items: &mut [Item<'_>], local_start: i64, total: i64, seconds_lost: bool) {
    let mut previous = 0;
    for item in items {
        let At::TimeOfDay(time_of_day) = item.at else { continue };
        let mut offset = since_start(local_start, time_of_day, total);
        if seconds_lost {
            // Hidden steps can leave several seconds possible; the earliest is taken.
            let too_early = previous - ROUNDING - item.interval(offset).0;
            offset += ((too_early + SECOND - 1) / SECOND).clamp(0, 59) * SECOND;
            previous = offset;
        }
        item.at = At::SinceStart(offset);
    }
}

/// The time from a trace's start to `time_of_day`, allowing for midnight and for a daylight saving change
/// during the trace.
fn since_start(local_start: i64, time_of_day: i64, total: i64) -> i64 {
    let plain = clock_distance(local_start, time_of_day);
    [plain, plain + DAY, plain + HOUR, plain - HOUR]
        .into_iter()
        .find(|offset| (-CLOCK_SLACK..=total + CLOCK_SLACK).contains(offset))
        .unwrap_or(plain)
}

/// Builds the tree, with every child still where the log prints it.
fn nest<'a>(
    items: &mut Peekable<impl Iterator<Item = Item<'a>>>,
    depth: usize,
    origin: i64,
) -> Vec<Child<'a>> {
    let mut children = Vec::new();
    while let Some(item) = items.next_if(|item| item.depth >= depth) {
        let (At::SinceStart(offset) | At::TimeOfDay(offset)) = item.at;
        let (start, end) = item.interval(origin + offset);
        children.push(Child {
            children: if item.kind == ChildKind::Span { nest(items, depth + 1, origin) } else { Vec::new() },
            kind: item.kind,
            name: item.name,
            fields: item.fields,
            start,
            end,
            printed_us: item.printed,
            end_estimated: false,
        });
    }
    children
}
