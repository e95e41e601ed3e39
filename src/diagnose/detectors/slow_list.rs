//! A LIST that was slow by its own doing: it is large, or its client reads slowly.

use crate::base::time::SECOND;
use crate::base::wording::counted;
use crate::diagnose::context::{DetectorContext, Report, SlowSpan};
use crate::diagnose::episodes::{episodes, extent};
use crate::diagnose::phrases::{listed, longest, tally};
use crate::diagnose::{Confidence, Kind};

pub(super) const NEXT_CHECK: &str = "See whether that client pages with limit= or could watch instead, and compare apiserver_response_sizes for the resource.";
const GAP: i64 = 5 * SECOND;
/// Leases are renewed every two seconds, so a stall this long would have slowed other requests too.
const LONG: i64 = 2 * SECOND;

pub(super) fn find(context: &mut DetectorContext<'_>) {
    let (store, spans) = (context.store, &context.store.spans);
    let is_list = |slow: &SlowSpan| slow.is_list && !slow.is_outside_handler;
    let has_company = |slow: &SlowSpan| {
        context.unclaimed_spans_ending(slow.end - SECOND / 2..slow.end + SECOND / 2).any(|other| {
            !other.is_list && spans.is_request(other.span) && other.duration() * 2 >= slow.duration()
        })
    };
    let lists = context.unclaimed_spans().filter(|slow| {
        is_list(slow) && (slow.has_slow_response || (slow.duration() >= LONG / 2 && !has_company(slow)))
    });
    for lists in
        episodes(lists.copied().collect(), GAP, |slow| spans.attributes.get(slow.span).agent, SlowSpan::time)
    {
        let (confidence, detail) = if lists.iter().any(|slow| slow.has_slow_response) {
            (
                Confidence::High,
                "Much of the time went to encoding and sending the response: it is large, or the client reads it slowly. The etcd trace within it prints a longer time than etcd took.",
            )
        } else if lists.iter().any(|slow| slow.duration() >= LONG) {
            (
                Confidence::Medium,
                "No other request waited with it, so storage as a whole was not stalled. The log does not separate reading a large list from sending it to a slow client.",
            )
        } else {
            (
                Confidence::Low,
                "This is either a large list or a brief storage stall that caught no other request. etcd's log, or httplog at -v=3, would tell them apart.",
            )
        };
        let resources = Vec::from_iter(
            tally(lists.iter().filter_map(|slow| store.label(slow.span).subject))
                .into_iter()
                .map(|(name, _)| name),
        );
        let resources =
            if resources.len() > 3 { format!("{} resources", resources.len()) } else { listed(&resources) };
        let client = store.caller(lists[0].span);
        let title = match lists.len() {
            1 => format!("A LIST of {resources} by {client} took {}", longest(&lists)),
            count => format!(
                "{} of {resources} by {client} took up to {} each",
                counted(count as u64, "", "LISTs"),
                longest(&lists)
            ),
        };
        let (time, culprit) = (
            extent(lists.iter().map(SlowSpan::time)),
            store.text(spans.attributes.get(lists[0].span).agent).map(str::to_owned),
        );
        context.report(
            Report {
                kind: Kind::SlowList,
                time,
                confidence,
                culprit,
                title,
                detail: detail.into(),
                next_check: NEXT_CHECK.into(),
                harm: 0.0,
            },
            &lists,
            &[],
        );
        context.claim_spans(&lists);
    }
}
