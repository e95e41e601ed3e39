//! How sure we are of a stall or an outage, and how it is told.

use std::ops::Range;

use super::etcd_evidence::EtcdWork;
use super::{OUTAGE, is_stalled};
use crate::base::time::SECOND;
use crate::diagnose::context::{DetectorContext, Report, SlowSpan};
use crate::diagnose::phrases::{describe_victims, length, tally};
use crate::diagnose::{Confidence, Kind};
use crate::extract::call::SLOW;

pub(super) fn report(
    context: &mut DetectorContext<'_>,
    etcd: &EtcdWork,
    time: Range<i64>,
    slow_spans: &[SlowSpan],
    waves: usize,
) {
    let (store, evidence) = (context.store, etcd.evidence(context, &time));
    let stalled = slow_spans.iter().filter(|slow| is_stalled(slow)).count();
    let gave_up = slow_spans.iter().any(|slow| slow.duration() >= OUTAGE / 2 - SLOW);
    let is_outage = evidence.is_full
        || (time.end - time.start >= OUTAGE && (gave_up || (slow_spans.is_empty() && evidence.confirms)))
        || (evidence.is_unreachable && waves == 0);
    let is_silent = context
        .silences
        .get(context.silences.partition_point(|silence| silence.start < time.start))
        .is_some_and(|silence| silence.end <= time.end);
    // A pause catches only what is in flight, and hardly the quick requests of several clients at once.
    let may_be_pause = waves == 1
        && !evidence.confirms
        && is_silent
        && (stalled < slow_spans.len()
            || tally(slow_spans.iter().map(|slow| store.caller(slow.span))).len() < 3);
    let requests = Vec::from_iter(slow_spans.iter().filter(|slow| store.spans.is_request(slow.span)));
    let is_one_clients_lists = requests.len() > 1
        && requests
            .iter()
            .all(|slow| slow.is_list && store.caller(slow.span) == store.caller(requests[0].span));
    let (confidence, why) = match (stalled, slow_spans.len()) {
        (_, 0) if evidence.is_unreachable && context.is_end_of_a_run(time.end) => (
            Confidence::Medium,
            "This goes on until the server's log ends, as it also does when the whole node is shut down.",
        ),
        (_, 0) => {
            (Confidence::Medium, "No slow request shows at that time, so this rests on the messages alone.")
        }
        _ if is_one_clients_lists => (
            Confidence::Low,
            "All are LISTs by one client, so either storage stalled by itself or these LISTs overloaded it. The sizes in etcd's log would tell.",
        ),
        _ if may_be_pause => (
            Confidence::Low,
            "They began together and nothing came after them, so this is either a storage stall or a pause of the server itself. An audit log, httplog at -v=3 or etcd's log would tell them apart.",
        ),
        (0, ..=2) if !evidence.confirms => (
            Confidence::Low,
            "The log gives no breakdown, so this is either storage or something else that all requests pass, such as authorization. Traces, at -v=2, would tell.",
        ),
        (0, _) if !evidence.confirms => (
            Confidence::Medium,
            "The log gives no breakdown, but reads and writes of unrelated clients kept arriving and then ended together, as they do behind storage.",
        ),
        (_, ..=2) if !evidence.confirms => (Confidence::Medium, "They waited on storage and ended together."),
        _ if waves == 1 && !evidence.confirms && is_silent => (
            Confidence::Medium,
            "They began and ended together, and all waited on storage. A pause of the server could look alike, but would hardly catch so many clients in flight.",
        ),
        _ => (
            Confidence::High,
            if is_outage {
                "Requests kept arriving, and waited on storage until it came back or they timed out."
            } else {
                "They began apart, waited on storage, and ended together."
            },
        ),
    };
    let what = match (is_outage, waves) {
        (true, _) if evidence.is_full => "refused writes".to_owned(),
        (true, _) if evidence.is_unreachable => "could not be reached".to_owned(),
        (true, _) => "did not answer in time".to_owned(),
        (false, 2..) => format!("stalled {waves} times in a row"),
        (false, _) if may_be_pause => "stalled, or the server paused,".to_owned(),
        (false, _) if is_one_clients_lists => "stalled, or was overloaded by LISTs,".to_owned(),
        (false, _) => "stalled".to_owned(),
    };
    let victims = if slow_spans.is_empty() {
        "; the log does not show who waited".to_owned()
    } else {
        [", holding up ", &describe_victims(store, slow_spans)].concat()
    };
    let how_long = if time.is_empty() { String::new() } else { [" for ", &length(&time)].concat() };
    let report = Report {
        kind: if is_outage { Kind::StorageOutage } else { Kind::StorageStall },
        title: ["Storage ", &what, &how_long, &evidence.cause, &victims].concat(),
        harm: if slow_spans.is_empty() { (time.end - time.start) as f64 / SECOND as f64 } else { 0.0 },
        time,
        confidence,
        culprit: None,
        detail: [why, " ", evidence.detail].concat().into(),
        next_check: evidence.next_check.into(),
    };
    context.report(report, slow_spans, &evidence.lines);
}
