//! Classifies a storage incident as a stall or an outage, rates the confidence, and reports it.

use std::ops::Range;

use super::etcd_evidence::EtcdWork;
use super::{OUTAGE, is_stalled};
use crate::base::time::SECOND;
use crate::diagnose::Confidence::{High, Low, Medium};
use crate::diagnose::Kind;
use crate::diagnose::context::{DetectorContext, Report, SlowSpan};
use crate::diagnose::episodes::tally;
use crate::diagnose::facts::StorageGrounds::*;
use crate::diagnose::facts::{Facts, StorageEffect};
use crate::extract::SLOW;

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
    // A pause holds up only the requests in flight, and those are rarely quick ones from several clients.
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
    let (confidence, grounds) = match (stalled, slow_spans.len()) {
        (_, 0) if evidence.is_unreachable && context.is_end_of_a_run(time.end) => {
            (Medium, MessagesUntilTheEnd)
        }
        (_, 0) => (Medium, MessagesOnly),
        _ if is_one_clients_lists => (Low, OneClientsLists),
        _ if may_be_pause => (Low, OneSilentWave),
        (0, ..=2) if !evidence.confirms => (Low, FewWithoutBreakdown),
        (0, _) if !evidence.confirms => (Medium, ManyWithoutBreakdown),
        (_, ..=2) if !evidence.confirms => (Medium, FewRequests),
        _ if waves == 1 && !evidence.confirms && is_silent => (Medium, ManyClientsInFlight),
        _ => (High, if is_outage { KeptArriving } else { EndedTogether }),
    };
    let effect = match (is_outage, waves) {
        (true, _) if evidence.is_full => StorageEffect::RefusedWrites,
        (true, _) if evidence.is_unreachable => StorageEffect::Unreachable,
        (true, _) => StorageEffect::TimedOut,
        (false, ..2) if may_be_pause => StorageEffect::StalledOrPaused,
        (false, ..2) if is_one_clients_lists => StorageEffect::StalledOrOverloaded,
        (false, _) => StorageEffect::Stalled { waves: waves as u32 },
    };
    let kind = if is_outage { Kind::StorageOutage } else { Kind::StorageStall };
    let harm = if slow_spans.is_empty() { (time.end - time.start) as f64 / SECOND as f64 } else { 0.0 };
    let report =
        Report::new(kind, time, confidence, Facts::Storage { effect, grounds, cause: evidence.cause });
    context.report(Report { harm, ..report }, slow_spans, &evidence.lines);
}
