//! Detects bursts of errors, 5xx replies and timeouts that no other detector explains.

use std::ops::Range;

use crate::base::time::SECOND;
use crate::diagnose::context::{DetectorContext, Report, SlowSpan, entries_of};
use crate::diagnose::episodes::{episodes, extent, tally};
use crate::diagnose::facts::Facts;
use crate::diagnose::{Confidence, Kind};
use crate::extract::{EventKind, gist};
use crate::model::{Role, SpanKind, StoredEvent};

const GAP: i64 = 30 * SECOND;
const FEWEST_ERRORS: usize = 10;
const FEWEST_FAILED_REQUESTS: usize = 5;

pub(super) fn find(context: &mut DetectorContext<'_>) {
    let explains_errors = |kind| matches!(kind, Kind::StorageOutage | Kind::ServerPause | Kind::Restart);
    let causes = context
        .findings
        .iter()
        .filter(|finding| explains_errors(finding.kind))
        .map(|finding| (finding.start.0, finding.end.0 + 10 * SECOND));
    let explained = Vec::from_iter(
        episodes(causes.collect(), 0, |_| (), |&(start, end)| start..end)
            .map(|causes| extent(causes.iter().map(|&(start, end)| start..end))),
    );
    failed_requests(context, &explained);
    error_lines(context, &explained);
}

fn is_unexplained(context: &DetectorContext<'_>, explained: &[Range<i64>], entry: u32) -> bool {
    let time = context.store.time(entry);
    let is_explained = explained
        .get(explained.partition_point(|cause| cause.end < time))
        .is_some_and(|cause| cause.start <= time);
    !is_explained && !context.is_claimed(entry) && !context.is_starting_or_stopping(entry)
}

/// A health check answers 500 for as long as the server is not ready, so only API calls count.
fn failed_requests(context: &mut DetectorContext<'_>, explained: &[Range<i64>]) {
    let spans = &context.store.spans;
    let has_failed = |span| {
        spans.attributes(span).status() >= Some(500)
            && spans.kind.get(span) == SpanKind::Request
            && spans.attributes(span).subject().is_some()
            && is_unexplained(context, explained, spans.entry.get(span))
    };
    let failed = Vec::from_iter(spans.all(has_failed).into_iter().map(|span| context.slow_span(span)));
    // Pairs of (start of a webhook failure, latest end of any that had begun by then), sorted by start.
    let found = context.findings.iter().filter(|found| found.kind == Kind::WebhookFailure);
    let mut webhook_failures = Vec::from_iter(found.map(|found| (found.start.0, found.end.0)));
    webhook_failures.sort_by_key(|&(start, _)| start);
    for at in 1..webhook_failures.len() {
        webhook_failures[at].1 = webhook_failures[at].1.max(webhook_failures[at - 1].1);
    }
    for slow_spans in episodes(failed, GAP, |_| (), SlowSpan::time)
        .filter(|slow_spans| slow_spans.len() >= FEWEST_FAILED_REQUESTS)
    {
        let time = extent(slow_spans.iter().map(SlowSpan::time));
        let begun =
            &webhook_failures[..webhook_failures.partition_point(|&(start, _)| start - SECOND <= time.start)];
        if begun.last().is_some_and(|&(_, reach)| time.end <= reach + SECOND) {
            continue;
        }
        let (status, _) = tally(slow_spans.iter().filter_map(|slow| spans.attributes(slow.span).status()))[0];
        let lines = entries_of(&context.unclaimed_events_within(time.start..time.end + SECOND, |kind| {
            kind == EventKind::RequestTimedOut
        }));
        let report = Report::new(Kind::ErrorBurst, time, Confidence::High, Facts::FailedRequests { status });
        context.report(report, &slow_spans, &lines);
        context.claim_spans(&slow_spans);
    }
}

/// Other programs' errors count only when no API server is among the logs.
fn error_lines(context: &mut DetectorContext<'_>, explained: &[Range<i64>]) {
    let store = context.store;
    let mut events = context.unclaimed_events(|kind| {
        matches!(kind, EventKind::Error | EventKind::RequestTimedOut | EventKind::EtcdTimedOut)
    });
    events.retain(|event| {
        is_unexplained(context, explained, event.entry)
            && (context.runs.is_empty() || store.writer_of(event.entry).role == Role::Apiserver)
    });
    let is_timeout = |event: &StoredEvent| event.kind != EventKind::Error;
    for events in context.episodes(events, GAP, |event| (store.writer(event), is_timeout(event))) {
        let fewest = if is_timeout(&events[0]) { FEWEST_FAILED_REQUESTS } else { FEWEST_ERRORS };
        if events.len() < fewest {
            continue;
        }
        let gists = Vec::from_iter(events.iter().map(|event| gist(store.names.text(event.detail), 6)));
        let (commonest, count) = tally(gists.iter())[0];
        let (mut typical, others): (Vec<_>, Vec<_>) =
            events.iter().zip(&gists).partition(|(_, gist)| *gist == commonest);
        typical.extend(others);
        let facts = Facts::ErrorLines { alike: count, are_timeouts: is_timeout(&events[0]) };
        let report = Report::new(Kind::ErrorBurst, context.time_of(&events), Confidence::High, facts);
        let report = Report { harm: (events.len() as f64).sqrt(), ..report };
        context.report(report, &[], &Vec::from_iter(typical.iter().map(|(event, _)| event.entry)));
    }
}
