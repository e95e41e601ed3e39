//! A LIST that was slow by its own doing: it is large, or its client reads slowly.

use crate::base::time::SECOND;
use crate::base::wording::counted;
use crate::diagnose::context::{Case, Report, Wait};
use crate::diagnose::episodes::{episodes, span};
use crate::diagnose::phrases::{listed, longest, tally};
use crate::diagnose::{Confidence, Kind};

pub(super) const NEXT_CHECK: &str = "See whether that client pages with limit= or could watch instead, and compare apiserver_response_sizes for the resource.";
const GAP: i64 = 5 * SECOND;
/// Leases are renewed every two seconds, so a stall this long would have slowed other requests too.
const LONG: i64 = 2 * SECOND;

pub(super) fn find(case: &mut Case<'_>) {
    let (store, bars) = (case.store, &case.store.bars);
    let is_list = |wait: &Wait| wait.is_list && !wait.is_outside_handler;
    let has_company = |wait: &Wait| {
        case.open_waits_ending(wait.end - SECOND / 2..wait.end + SECOND / 2).any(|other| {
            !other.is_list && bars.is_request(other.bar) && other.duration() * 2 >= wait.duration()
        })
    };
    let lists = case.open_waits().filter(|wait| {
        is_list(wait) && (wait.sends_long || (wait.duration() >= LONG / 2 && !has_company(wait)))
    });
    for lists in episodes(lists.copied().collect(), GAP, |wait| bars.about.get(wait.bar).agent, Wait::time) {
        let (confidence, detail) = if lists.iter().any(|wait| wait.sends_long) {
            (
                Confidence::High,
                "Much of the time went to encoding and sending the response: it is large, or the client reads it slowly. The etcd trace within it prints a longer time than etcd took.",
            )
        } else if lists.iter().any(|wait| wait.duration() >= LONG) {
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
            tally(lists.iter().filter_map(|wait| store.label(wait.bar).subject))
                .into_iter()
                .map(|(name, _)| name),
        );
        let resources =
            if resources.len() > 3 { format!("{} resources", resources.len()) } else { listed(&resources) };
        let client = store.caller(lists[0].bar);
        let title = match lists.len() {
            1 => format!("A LIST of {resources} by {client} took {}", longest(&lists)),
            count => format!(
                "{} of {resources} by {client} took up to {} each",
                counted(count as u64, "", "LISTs"),
                longest(&lists)
            ),
        };
        let (time, culprit) = (
            span(lists.iter().map(Wait::time)),
            store.text(bars.about.get(lists[0].bar).agent).map(str::to_owned),
        );
        case.report(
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
        case.claim_waits(&lists);
    }
}
