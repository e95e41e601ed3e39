//! Calls to an admission webhook that failed.

use super::slow_webhook::{claim_unless_stalled, slow_calls};
use crate::base::time::SECOND;
use crate::diagnose::context::{Case, Report, Wait, entries_of};
use crate::diagnose::episodes::span;
use crate::diagnose::phrases::{how_often, whom};
use crate::diagnose::{Confidence, Kind};
use crate::extract::event::{Mode, Reason, Sign};
use crate::model::StoredClue;

const GAP: i64 = 90 * SECOND;

fn failure(clue: &StoredClue) -> Option<(Mode, Reason)> {
    if let Sign::WebhookFailed { mode, reason } = clue.sign { Some((mode, reason)) } else { None }
}

pub(super) fn find(case: &mut Case<'_>) {
    let store = case.store;
    let clues = case
        .open_clues(|sign| matches!(sign, Sign::WebhookFailed { reason, .. } if reason != Reason::Cancelled));
    for episode in case.episodes(clues, GAP, |clue| (clue.subject, failure(clue).map(|(mode, _)| mode))) {
        // An audit event tells of the same failure as the warning does, and also of its request.
        let (audited, logged): (Vec<StoredClue>, Vec<_>) =
            episode.iter().partition(|clue| store.bar_of(clue.entry).is_some());
        let failures = if logged.is_empty() { &audited } else { &logged };
        let (name, time) = (store.names.text(episode[0].subject), case.time_of(failures));
        let mut reasons = Vec::from_iter(failures.iter().filter_map(failure).map(|(_, reason)| reason));
        let last_reason = reasons[reasons.len() - 1];
        let mut told = Vec::new();
        reasons.retain(|reason| {
            !told.contains(reason) && {
                told.push(*reason);
                true
            }
        });

        let ends_in_a_failure = |wait: &Wait| {
            let next = failures.get(failures.partition_point(|clue| store.time(clue.entry) < wait.start));
            let failed_within = next.is_some_and(|clue| store.time(clue.entry) <= wait.end + SECOND / 10);
            failed_within
                && slow_calls(store, *wait)
                    .iter()
                    .any(|call| call.webhook.is_none_or(|webhook| webhook == name))
        };
        let mut waits = Vec::from_iter(
            case.open_waits_ending(time.start - SECOND..time.end + 5 * SECOND).filter(ends_in_a_failure),
        );
        let quick = audited
            .iter()
            .filter_map(|clue| store.bar_of(clue.entry))
            .filter(|&bar| !store.bars.is_slow_request(bar) || waits.is_empty());
        waits.extend(Vec::from_iter(quick.map(|bar| case.wait_of(bar))));

        let is_closed = failure(&episode[0]).is_some_and(|(mode, _)| mode == Mode::Closed);
        let victims = if waits.is_empty() {
            if failures.len() == 1 { "the request" } else { "those requests" }.to_owned()
        } else {
            whom(store, &waits)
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
            time: span(waits.iter().map(Wait::time).chain([time])),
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
        case.report(report, &waits, &entries_of(&logged));
        claim_unless_stalled(case, &waits);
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
