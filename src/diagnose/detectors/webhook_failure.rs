//! Calls to an admission webhook that failed.

use super::slow_webhook::{claim_unless_stalled, slow_calls};
use crate::base::time::SECOND;
use crate::diagnose::context::{DetectorContext, Report, SlowSpan, entries_of};
use crate::diagnose::episodes::extent;
use crate::diagnose::phrases::{describe_victims, how_often};
use crate::diagnose::{Confidence, Kind};
use crate::extract::event::{EventKind, Mode, Reason};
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
        // An audit event tells of the same failure as the warning does, and also of its request.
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

        let is_closed = failure(&episode[0]).is_some_and(|(mode, _)| mode == Mode::Closed);
        let victims = if slow_spans.is_empty() {
            if failures.len() == 1 { "the request" } else { "those requests" }.to_owned()
        } else {
            describe_victims(store, &slow_spans)
        };
        let outcome = if is_closed {
            format!("closed, so the server rejected {victims}")
        } else {
            format!("open, so {victims} went through without it")
        };
        let why = Vec::from_iter(reasons.iter().filter_map(|&reason| wording(reason))).join(", then ");
        let why = if why.is_empty() { why } else { format!(" ({why})") };
        let report = Report {
            kind: Kind::WebhookFailure,
            title: format!("Webhook {name} failed {}{why}; it fails {outcome}", how_often(failures.len(), &time)),
            time: extent(slow_spans.iter().map(SlowSpan::time).chain([time])),
            confidence: Confidence::High,
            culprit: Some(name.to_owned()),
            detail: match last_reason {
                Reason::NoService | Reason::NoEndpoints | Reason::Refused => "Nothing was there to answer. That is usual for a short while when a webhook is registered before its pods are ready, or while they restart.",
                Reason::Timeout => "Each of these calls held its request for the webhook's whole timeout.",
                Reason::Tls => "The server and the webhook could not agree on its certificate.",
                _ => "The server's own log gives the error of each call.",
            }
            .into(),
            next_check: match last_reason {
                Reason::Timeout => "See in the webhook's own log whether the calls reached it: if not, check the network path from the control plane; if so, its load.",
                Reason::Tls => "Compare the caBundle in its webhook configuration with the certificate that it serves, and check that certificate's names and dates.",
                _ => "Find its service with kubectl get mutatingwebhookconfigurations,validatingwebhookconfigurations -o yaml, and see whether that has ready endpoints.",
            }
            .into(),
            harm: failures.len() as f64 * if is_closed { 5.0 } else { 0.5 },
        };
        context.report(report, &slow_spans, &entries_of(&logged));
        claim_unless_stalled(context, &slow_spans);
    }
}

fn wording(reason: Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::NoService => "its service was missing",
        Reason::NoEndpoints => "its service had no endpoints",
        Reason::Refused => "connection refused",
        Reason::Timeout => "timeout",
        Reason::Tls => "TLS error",
        Reason::Cancelled | Reason::Other | Reason::Unstated => return None,
    })
}
