//! Admission webhooks that answered, but late.

use std::ops::Range;

use crate::base::time::SECOND;
use crate::base::wording::duration;
use crate::diagnose::context::{DetectorContext, NEARLY_SLOW, Report, SlowSpan};
use crate::diagnose::episodes::{episodes, extent};
use crate::diagnose::phrases::{describe_victims, length};
use crate::diagnose::{Confidence, Kind};
use crate::extract::segments::TimeCategory;
use crate::model::Store;
use crate::syntax::trace::vocabulary::webhook_in;

const GAP: i64 = 15 * SECOND;

/// A call that took long. Audit events time webhooks without naming them.
#[derive(Clone, Copy)]
pub(super) struct SlowCall<'a> {
    pub(super) slow: SlowSpan,
    pub(super) webhook: Option<&'a str>,
    start: i64,
    end: i64,
}

pub(super) fn slow_calls(store: &Store, slow: SlowSpan) -> Vec<SlowCall<'_>> {
    let call = |webhook, time: Range<i64>| SlowCall {
        slow,
        webhook,
        start: slow.start + time.start,
        end: slow.start + time.end,
    };
    if !slow.has_slow_webhook {
        return Vec::new();
    }
    // At -v=4 a trace lists quick webhooks too.
    let slow_steps = store.spans.steps(slow.span).filter(|step| step.end - step.start >= NEARLY_SLOW);
    let named =
        Vec::from_iter(slow_steps.filter_map(|step| {
            Some(call(Some(webhook_in(store.names.text(step.name))?), step.start..step.end))
        }));
    if named.is_empty() {
        vec![call(None, 0..store.spans.breakdown(slow.span).of(TimeCategory::Webhook))]
    } else {
        named
    }
}

/// A request that waited on storage as well stays open for that detector.
pub(super) fn claim_unless_stalled(context: &mut DetectorContext<'_>, slow_spans: &[SlowSpan]) {
    context.claim_spans(&Vec::from_iter(slow_spans.iter().copied().filter(|slow| !slow.has_slow_storage)));
}

pub(super) fn find(context: &mut DetectorContext<'_>) {
    let store = context.store;
    let calls = Vec::from_iter(
        context
            .unclaimed_spans()
            .filter(|slow| slow.has_slow_webhook)
            .flat_map(|&slow| slow_calls(store, slow)),
    );
    for calls in episodes(calls, GAP, |call| call.webhook, |call| call.start..call.end) {
        let (webhook, time) = (calls[0].webhook, extent(calls.iter().map(|call| call.start..call.end)));
        let mut slow_spans = Vec::from_iter(calls.iter().map(|call| call.slow));
        slow_spans.dedup_by_key(|slow| slow.span);
        let slowest = duration(calls.iter().map(|call| call.end - call.start).max().unwrap_or(0));
        let subject = webhook.map_or("Admission webhooks".to_owned(), |name| format!("Webhook {name}"));
        // Calls that were all in flight when the server fell silent may have been answered at once.
        let may_be_pause = context
            .silences
            .get(context.silences.partition_point(|silence| silence.start < time.start))
            .is_some_and(|silence| {
                calls.iter().all(|call| call.start <= silence.start && silence.end <= call.end)
            });
        let title = match calls.len() {
            _ if may_be_pause => format!(
                "{subject} took {slowest}, or the server itself stood still, holding up {}",
                describe_victims(store, &slow_spans)
            ),
            1 => format!("{subject} took {slowest}, holding up {}", describe_victims(store, &slow_spans)),
            _ => format!(
                "{subject} took up to {slowest} a call for {}, holding up {}",
                length(&time),
                describe_victims(store, &slow_spans)
            ),
        };
        let detail = match webhook {
            _ if may_be_pause => {
                "The server logged nothing meanwhile, and a pause lands on whatever step is running. The webhook's own log, an audit log or httplog at -v=3 would tell them apart."
            }
            Some(_) => {
                "Each request's trace times the call. An update runs its webhooks inside its storage trace, which therefore looks as slow; etcd is not at fault."
            }
            None => {
                "The audit log times all of a request's webhooks together. A trace, printed at -v=2 from Kubernetes 1.31, would name the slow one."
            }
        };
        let next_check = "Compare apiserver_admission_webhook_admission_duration_seconds by name, then that webhook's CPU, its own log and the network path to it.";
        let confidence = match (may_be_pause, webhook, calls.len()) {
            (true, ..) => Confidence::Low,
            (_, Some(_), 2..) => Confidence::High,
            _ => Confidence::Medium,
        };
        context.report(
            Report {
                kind: Kind::SlowWebhook,
                time,
                confidence,
                culprit: webhook.map(str::to_owned),
                title,
                detail: detail.into(),
                next_check: next_check.into(),
                harm: 0.0,
            },
            &slow_spans,
            &[],
        );
        claim_unless_stalled(context, &slow_spans);
    }
}
