//! On a quiet server a stall catches one request at a time. Lone LISTs are left to their own detector.

use super::etcd_evidence::EtcdWork;
use super::{is_stalled, storage_time};
use crate::base::time::SECOND;
use crate::diagnose::context::{DetectorContext, Report, SlowSpan};
use crate::diagnose::episodes::{episodes, extent};
use crate::diagnose::phrases::{describe_victims, length, longest};
use crate::diagnose::{Confidence, Kind};
use crate::extract::call::SLOW;

/// This many lone slow calls, each within the gap of the last, are told as one.
const PATTERN: usize = 5;
const SCATTER_GAP: i64 = 60 * SECOND;

pub(super) fn find(context: &mut DetectorContext<'_>, etcd: &EtcdWork) {
    let store = context.store;
    let is_list = |slow: &SlowSpan| {
        ["LIST", "List", "cacher"].iter().any(|start| store.label(slow.span).action.starts_with(start))
    };
    let lone =
        Vec::from_iter(context.unclaimed_spans().filter(|slow| is_stalled(slow) && !is_list(slow)).copied());
    let apart = |slow_spans: Vec<SlowSpan>| {
        if slow_spans.len() < PATTERN {
            episodes(slow_spans, 0, |_| (), SlowSpan::time).collect()
        } else {
            vec![slow_spans]
        }
    };
    for slow_spans in episodes(lone, SCATTER_GAP, |_| (), SlowSpan::time).flat_map(apart) {
        let time = extent(slow_spans.iter().map(SlowSpan::time));
        let evidence = etcd.evidence(context, &time);
        if slow_spans.len() < PATTERN
            && !evidence.confirms
            && slow_spans.iter().all(|slow| storage_time(store, slow) < SLOW * 3 / 2)
        {
            continue;
        }
        let title = match slow_spans.len() {
            1 => format!(
                "Storage held up {} for {}{}",
                describe_victims(store, &slow_spans),
                longest(&slow_spans),
                evidence.cause
            ),
            _ => format!(
                "Storage was slow now and then for {}, holding up {} for up to {}{}",
                length(&time),
                describe_victims(store, &slow_spans),
                longest(&slow_spans),
                evidence.cause
            ),
        };
        let detail = format!(
            "No other request is seen waiting at the same moment, so the stall was brief or the server quiet. {}",
            evidence.detail
        );
        let confidence = if evidence.confirms { Confidence::High } else { Confidence::Medium };
        context.report(
            Report {
                kind: Kind::StorageStall,
                time,
                confidence,
                culprit: None,
                title,
                detail: detail.into(),
                next_check: evidence.next_check.into(),
                harm: 0.0,
            },
            &slow_spans,
            &evidence.lines,
        );
        context.claim_spans(&slow_spans);
    }
}
