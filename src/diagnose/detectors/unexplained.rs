//! Slowness whose cause the log does not show.

use crate::base::time::SECOND;
use crate::diagnose::context::{Case, Report, Wait};
use crate::diagnose::episodes::{episodes, span};
use crate::diagnose::phrases::{length, longest, tally, whom};
use crate::diagnose::{Confidence, Kind};
use crate::extract::call::Seen;
use crate::extract::segments::Spent;

const GAP: i64 = 5 * SECOND;

pub(super) fn find(case: &mut Case<'_>) {
    let store = case.store;
    // A health check waits for a starting server, as it should.
    let is_api_call = |wait: &Wait| store.label(wait.bar).subject.is_some() || wait.duration() >= 2 * SECOND;
    let open = case.open_waits().filter(|wait| store.bars.is_request(wait.bar) && is_api_call(wait));
    for waits in episodes(open.copied().collect(), GAP, |_| (), Wait::time) {
        let time = span(waits.iter().map(Wait::time));
        let is_mostly =
            |test: &dyn Fn(&Wait) -> bool| waits.iter().filter(|wait| test(wait)).count() * 2 > waits.len();
        let (detail, next_check) = match tally(waits.iter().map(|wait| wait.mostly))[0].0 {
            _ if is_mostly(&|wait| wait.is_outside_handler) => (
                "Their handlers were quick, or they would have printed a trace. So the time went before or after: to authentication, authorization, a queue or the audit log, or the host was short of CPU.",
                "Compare apiserver_request_filter_duration_seconds by filter, and look at the load on the server's host.",
            ),
            Spent::Storage => (
                "The time went to storage, but too few requests waited to tell a brief stall from a large object or list.",
                "Look at etcd_request_duration_seconds for that time, or add etcd's log.",
            ),
            Spent::Unaccounted
                if is_mostly(&|wait| !store.bars.about.get(wait.bar).sources.has(Seen::Trace)) =>
            {
                (
                    "The log gives their length and no breakdown, so storage, a webhook or a queue could each be the cause. Traces would tell.",
                    "Add the server's own log. From Kubernetes 1.31 it needs -v=2 to print traces.",
                )
            }
            Spent::Response => (
                "The time went to sending the response, so the object is large or the client slow.",
                "Look at apiserver_response_sizes, and at the network to that client.",
            ),
            _ => (
                "Their traces put the time in the server's own work or in no step at all. A shortage of CPU does that, and so do several webhooks that are each under 500 ms.",
                "Look at the server's CPU use and throttling, and at apiserver_admission_step_admission_duration_seconds.",
            ),
        };
        let title = match waits.len() {
            1 => format!(
                "{} took {}, for a reason that the log does not show",
                whom(store, &waits),
                longest(&waits)
            ),
            _ => format!(
                "{} took up to {} within {}, for a reason that the log does not show",
                whom(store, &waits),
                longest(&waits),
                length(&time)
            ),
        };
        case.report(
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
            &waits,
            &[],
        );
    }
}
