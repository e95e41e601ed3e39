//! Slowness whose cause the log does not show.

use crate::base::time::SECOND;
use crate::diagnose::context::{DetectorContext, Report, SlowSpan};
use crate::diagnose::episodes::{episodes, extent};
use crate::diagnose::phrases::{describe_victims, length, longest, tally};
use crate::diagnose::{Confidence, Kind};
use crate::extract::call::RequestSource;
use crate::extract::segments::TimeCategory;

const GAP: i64 = 5 * SECOND;

pub(super) fn find(context: &mut DetectorContext<'_>) {
    let store = context.store;
    // A health check waits for a starting server, as it should.
    let is_api_call =
        |slow: &SlowSpan| store.label(slow.span).subject.is_some() || slow.duration() >= 2 * SECOND;
    let open =
        context.unclaimed_spans().filter(|slow| store.spans.is_request(slow.span) && is_api_call(slow));
    for slow_spans in episodes(open.copied().collect(), GAP, |_| (), SlowSpan::time) {
        let time = extent(slow_spans.iter().map(SlowSpan::time));
        let is_mostly = |test: &dyn Fn(&SlowSpan) -> bool| {
            slow_spans.iter().filter(|slow| test(slow)).count() * 2 > slow_spans.len()
        };
        let (detail, next_check) = match tally(slow_spans.iter().map(|slow| slow.mostly))[0].0 {
            _ if is_mostly(&|slow| slow.is_outside_handler) => (
                "Their handlers were quick, or they would have printed a trace. So the time went before or after: to authentication, authorization, a queue or the audit log, or the host was short of CPU.",
                "Compare apiserver_request_filter_duration_seconds by filter, and look at the load on the server's host.",
            ),
            TimeCategory::Storage => (
                "The time went to storage, but too few requests waited to tell a brief stall from a large object or list.",
                "Look at etcd_request_duration_seconds for that time, or add etcd's log.",
            ),
            TimeCategory::Unaccounted
                if is_mostly(&|slow| {
                    !store.spans.attributes.get(slow.span).sources.has(RequestSource::Trace)
                }) =>
            {
                (
                    "The log gives their length and no breakdown, so storage, a webhook or a queue could each be the cause. Traces would tell.",
                    "Add the server's own log. From Kubernetes 1.31 it needs -v=2 to print traces.",
                )
            }
            TimeCategory::Response => (
                "The time went to sending the response, so the object is large or the client slow.",
                "Look at apiserver_response_sizes, and at the network to that client.",
            ),
            _ => (
                "Their traces put the time in the server's own work or in no step at all. A shortage of CPU does that, and so do several webhooks that are each under 500 ms.",
                "Look at the server's CPU use and throttling, and at apiserver_admission_step_admission_duration_seconds.",
            ),
        };
        let title = match slow_spans.len() {
            1 => format!(
                "{} took {}, for a reason that the log does not show",
                describe_victims(store, &slow_spans),
                longest(&slow_spans)
            ),
            _ => format!(
                "{} took up to {} within {}, for a reason that the log does not show",
                describe_victims(store, &slow_spans),
                longest(&slow_spans),
                length(&time)
            ),
        };
        context.report(
            Report {
                kind: Kind::Unexplained,
                time,
                confidence: Confidence::Low,
                culprit: None,
                title,
                detail: detail.into(),
                next_check: next_check.into(),
                harm: 0.0,
            },
            &slow_spans,
            &[],
        );
    }
}
