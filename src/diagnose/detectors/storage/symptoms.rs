//! What shows that storage was in trouble for a while.

use super::etcd_evidence::{EtcdWork, is_disk_sync, is_storage_trouble};
use super::{RETRY_GAP, WAVE_GAP, is_stalled, may_be_stalled, storage_time};
use crate::base::time::SECOND;
use crate::diagnose::context::{Case, Wait};
use crate::diagnose::detectors::pause::DRAIN_GAP;
use crate::diagnose::episodes::{episodes, episodes_in, span};
use crate::extract::call::SLOW;
use crate::extract::event::Sign;
use crate::extract::segments::{Segment, Spent};
use crate::model::{Role, Store, StoredClue};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Symptom {
    /// Requests that ended together.
    Wave,
    Errors,
    /// etcd says so, and no request shows it.
    SlowEtcd,
}

/// Each with its start and its end.
pub(super) fn symptoms(case: &Case<'_>, etcd: &EtcdWork) -> Vec<(Symptom, i64, i64)> {
    let mut symptoms = waves(case);
    symptoms.extend(errors(case));
    symptoms.extend(slow_etcd(case, etcd));
    symptoms
}

/// When it began to wait on storage, which may be after a slow webhook.
fn stalled_since(store: &Store, wait: &Wait) -> i64 {
    let total = storage_time(store, wait);
    let is_long =
        |segment: &Segment| segment.spent == Spent::Storage && (segment.end - segment.start) * 5 >= total;
    wait.start + store.bars.segments(wait.bar).find(is_long).map_or(0, |segment| segment.start)
}

fn waves(case: &Case<'_>) -> Vec<(Symptom, i64, i64)> {
    let store = case.store;
    let mut candidates = Vec::from_iter(case.open_waits().filter(|wait| may_be_stalled(wait)));
    let wave = |waits: &[&Wait]| {
        let [first, .., last] = waits else { return None };
        let has_one_caller = || waits.iter().all(|wait| store.caller(wait.bar) == store.caller(first.bar));
        let subject = |wait: &Wait| store.bars.about.get(wait.bar).subject;
        if waits.iter().all(|wait| wait.is_list && subject(wait) == subject(first)) && has_one_caller() {
            return None;
        }
        let stalled =
            waits.iter().filter(|wait| is_stalled(wait)).map(|wait| stalled_since(store, wait)).min();
        let start = stalled.or_else(|| {
            let is_blind = waits.iter().all(|wait| !case.is_traced(wait.bar));
            let is_unrelated = !has_one_caller() && waits.iter().any(|wait| subject(wait).is_some());
            waits.iter().map(|wait| wait.start).min().filter(|_| is_blind && is_unrelated)
        })?;
        Some((Symptom::Wave, start, last.end))
    };
    episodes_in(&mut candidates, DRAIN_GAP, |_| (), |wait| wait.end..wait.end).filter_map(wave).collect()
}

/// The server's errors from its etcd client. While it starts or stops, etcd often does too.
fn errors(case: &Case<'_>) -> Vec<(Symptom, i64, i64)> {
    let mut clues = case.open_clues(|sign| is_storage_trouble(sign) && sign != Sign::SlowSql);
    let role = |clue: &_| case.store.processes.get(case.store.writer(clue)).role;
    let has_server = !case.lives.is_empty();
    clues.retain(|clue| {
        clue.sign == Sign::EtcdFull
            || (!case.is_starting_or_stopping(clue.entry)
                && (role(clue) == Role::Apiserver || (!has_server && clue.sign != Sign::EtcdUnreachable)))
    });
    let symptom = |clues: Vec<_>| {
        let time = case.time_of(&clues);
        let is_full = clues.iter().any(|clue: &StoredClue| clue.sign == Sign::EtcdFull);
        (is_full || clues.len() >= 3 && time.end - time.start >= 2 * SECOND).then_some((
            Symptom::Errors,
            time.start,
            time.end,
        ))
    };
    case.episodes(clues, RETRY_GAP, |_| ()).into_iter().filter_map(symptom).collect()
}

/// A slow sync is a stall by itself. etcd's slow requests count only where no log shows requests,
/// since a large LIST makes them too.
fn slow_etcd(case: &Case<'_>, etcd: &EtcdWork) -> Vec<(Symptom, i64, i64)> {
    let bars = &case.store.bars;
    let is_blind = |bar| !case.shows_requests_at(bars.end.get(bar));
    let telling = etcd
        .bars
        .iter()
        .filter(|&&bar| is_disk_sync(case.store, bar) || (bars.duration(bar) >= SLOW && is_blind(bar)));
    let bursts = episodes(telling.copied().collect(), WAVE_GAP, |_| (), |&bar| bars.time(bar));
    let is_stall = |burst: &Vec<_>| {
        burst.len() >= 2 || is_disk_sync(case.store, burst[0]) || bars.duration(burst[0]) >= 2 * SLOW
    };
    bursts
        .into_iter()
        .filter(is_stall)
        .map(|burst| span(burst.iter().map(|&bar| bars.time(bar))))
        .map(|time| (Symptom::SlowEtcd, time.start, time.end))
        .collect()
}
