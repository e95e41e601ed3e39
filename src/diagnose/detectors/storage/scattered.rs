//! On a quiet server a stall catches one request at a time. Lone LISTs are left to their own rule.

use super::etcd_evidence::EtcdWork;
use super::{is_stalled, storage_time};
use crate::base::time::SECOND;
use crate::diagnose::context::{Case, Report, Wait};
use crate::diagnose::episodes::{episodes, span};
use crate::diagnose::phrases::{length, longest, whom};
use crate::diagnose::{Confidence, Kind};
use crate::extract::call::SLOW;

/// This many lone slow calls, each within the gap of the last, are told as one.
const PATTERN: usize = 5;
const SCATTER_GAP: i64 = 60 * SECOND;

pub(super) fn find(case: &mut Case<'_>, etcd: &EtcdWork) {
    let store = case.store;
    let is_list = |wait: &Wait| {
        ["LIST", "List", "cacher"].iter().any(|start| store.label(wait.bar).action.starts_with(start))
    };
    let lone = Vec::from_iter(case.open_waits().filter(|wait| is_stalled(wait) && !is_list(wait)).copied());
    let apart = |waits: Vec<Wait>| {
        if waits.len() < PATTERN { episodes(waits, 0, |_| (), Wait::time).collect() } else { vec![waits] }
    };
    for waits in episodes(lone, SCATTER_GAP, |_| (), Wait::time).flat_map(apart) {
        let time = span(waits.iter().map(Wait::time));
        let evidence = etcd.evidence(case, &time);
        if waits.len() < PATTERN
            && !evidence.confirms
            && waits.iter().all(|wait| storage_time(store, wait) < SLOW * 3 / 2)
        {
            continue;
        }
        let title = match waits.len() {
            1 => format!("Storage held up {} for {}{}", whom(store, &waits), longest(&waits), evidence.cause),
            _ => format!(
                "Storage was slow now and then for {}, holding up {} for up to {}{}",
                length(&time),
                whom(store, &waits),
                longest(&waits),
                evidence.cause
            ),
        };
        let detail = format!(
            "No other request is seen waiting at the same moment, so the stall was brief or the server quiet. {}",
            evidence.detail
        );
        let confidence = if evidence.confirms { Confidence::High } else { Confidence::Medium };
        case.report(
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
            &waits,
            &evidence.lines,
        );
        case.claim_waits(&waits);
    }
}
