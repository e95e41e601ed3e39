//! Detects failed calls to admission webhooks.

use super::slow_webhook::{claim_unless_stalled, slow_calls};
use crate::base::time::SECOND;
use crate::diagnose::context::{DetectorContext, Report, SlowSpan, entries_of};
use crate::diagnose::episodes::extent;
use crate::diagnose::facts::{Facts, WebhookFailure};
use crate::diagnose::{Confidence, Kind};
use crate::extract::{EventKind, Mode, Reason};
use crate::model::StoredEvent;

const GAP: i64 = 90 * SECOND;

fn failure(event: &StoredEvent) -> Option<(Mode, Reason)> {
    if let EventKind::WebhookFailed { mode, reason } = event.kind { Some((mode, reason)) } else { None }
}

pub(super) fn find(context: &mut DetectorContext<'_>) {
    let store = context.store;
    let events = context.unclaimed_events(
        |kind| matches!(kind, EventKind::WebhookFailed { reason, .. } if reason != Reason::Cancelled),
    );
    for episode in
        context.episodes(events, GAP, |event| (event.subject, failure(event).map(|(mode, _)| mode)))
    {
        // An audit event repeats the failure in the server's warning, so only one kind is counted. The audit
        // event also identifies the request.
        let (audited, logged): (Vec<StoredEvent>, Vec<_>) =
            episode.iter().partition(|event| store.span_of(event.entry).is_some());
        let failures = if logged.is_empty() { &audited } else { &logged };
        let (name, time) = (store.names.text(episode[0].subject), context.time_of(failures));
        let mut reasons = Vec::from_iter(failures.iter().filter_map(failure).map(|(_, reason)| reason));
        let last_reason = reasons[reasons.len() - 1];
        let mut reported = Vec::new();
        reasons.retain(|reason| {
            !reported.contains(reason) && {
                reported.push(*reason);
                true
            }
        });

        let ends_in_a_failure = |slow: &SlowSpan| {
            let next = failures.get(failures.partition_point(|event| store.time(event.entry) < slow.start));
            let failed_within = next.is_some_and(|event| store.time(event.entry) <= slow.end + SECOND / 10);
            failed_within
                && slow_calls(store, *slow)
                    .iter()
                    .any(|call| call.webhook.is_none_or(|webhook| webhook == name))
        };
        let mut slow_spans = Vec::from_iter(
            context
                .unclaimed_spans_ending(time.start - SECOND..time.end + 5 * SECOND)
                .filter(ends_in_a_failure),
        );
        let quick = audited
            .iter()
            .filter_map(|event| store.span_of(event.entry))
            .filter(|&span| !store.spans.is_slow_request(span) || slow_spans.is_empty());
        slow_spans.extend(Vec::from_iter(quick.map(|span| context.slow_span(span))));

        let mode = failure(&episode[0]).map_or(Mode::Open, |(mode, _)| mode);
        let (count, within) = (failures.len() as u32, time.end - time.start);
        let facts = WebhookFailure { mode, failures: count, within, reasons: reasons.into(), last_reason };
        let time = extent(slow_spans.iter().map(SlowSpan::time).chain([time]));
        let harm = f64::from(count) * if mode == Mode::Closed { 5.0 } else { 0.5 };
        let report = Report::new(Kind::WebhookFailure, time, Confidence::High, Facts::WebhookFailure(facts));
        let report = Report { culprit: Some(episode[0].subject), harm, ..report };
        context.report(report, &slow_spans, &entries_of(&logged));
        claim_unless_stalled(context, &slow_spans);
    }
}
