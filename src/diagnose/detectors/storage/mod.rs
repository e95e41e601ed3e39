//! Storage stalled, or was gone. Unrelated requests begin apart, wait on storage, and end together.

mod etcd_evidence;
mod incident;
mod scattered;
mod symptoms;

use std::ops::Range;

use super::pause::DRAIN_GAP;
use crate::base::time::SECOND;
use crate::diagnose::context::{Case, Wait};
use crate::diagnose::episodes::{episodes, span};
use crate::extract::segments::Spent;
use crate::model::Store;
use etcd_evidence::EtcdWork;
use symptoms::{Symptom, symptoms};

/// Clients give up on most requests by then, and leaders on their leases.
const OUTAGE: i64 = 10 * SECOND;
/// Waves of requests that follow each other this closely had one cause.
const WAVE_GAP: i64 = SECOND / 2;
/// A client's retries back off to about this.
const RETRY_GAP: i64 = 25 * SECOND;

pub(super) fn find(case: &mut Case<'_>) {
    let etcd = EtcdWork::of(case.store);

    let found =
        episodes(symptoms(case, &etcd), WAVE_GAP, |_| (), |&(_, start, end)| start..end).flat_map(incidents);
    let with_victims = Vec::from_iter(found.map(|(time, waves)| {
        let waits = take(case, time.start..time.end + DRAIN_GAP, |_| true);
        (time, waves, waits)
    }));
    for (time, waves, mut waits) in with_victims {
        // A request that sat through it may need a moment more, and after an outage a retry's pause.
        let grace = if time.end - time.start >= OUTAGE { RETRY_GAP } else { SECOND };
        let sat_through = |wait: &Wait| {
            wait.start < time.end
                && (grace > SECOND || (time.end - wait.start.max(time.start)) * 2 >= wait.duration())
        };
        waits.extend(take(case, time.end..time.end + grace, sat_through));
        // A request that timed out in it may have begun before any that shows it.
        let timed_out =
            waits.iter().filter(|wait| wait.mostly == Spent::Unaccounted && wait.duration() >= OUTAGE / 3);
        let time = span(timed_out.map(Wait::time).chain([time]));
        incident::report(case, &etcd, time, &waits, waves);
    }
    scattered::find(case, &etcd);
}

/// Claims the requests that end within `time` and may have waited on storage.
fn take(case: &mut Case<'_>, time: Range<i64>, is_wanted: impl Fn(&Wait) -> bool) -> Vec<Wait> {
    let waits =
        Vec::from_iter(case.open_waits_ending(time).filter(|wait| may_be_stalled(wait) && is_wanted(wait)));
    case.claim_waits(&waits);
    waits
}

/// Symptoms that run into each other are one incident if that is long, or if more than requests
/// show it. Otherwise each wave is a stall of its own. Each comes with its number of waves.
fn incidents(mut symptoms: Vec<(Symptom, i64, i64)>) -> Vec<(Range<i64>, usize)> {
    let whole = span(symptoms.iter().map(|&(_, start, end)| start..end));
    let waves = symptoms.iter().filter(|(symptom, ..)| *symptom == Symptom::Wave).count();
    if waves < symptoms.len() || whole.end - whole.start >= OUTAGE {
        return vec![(whole, waves)];
    }
    symptoms.sort_by_key(|&(.., end)| end);
    let mut stalls: Vec<(Range<i64>, usize)> = Vec::new();
    for (_, start, end) in symptoms {
        // A few requests often get through just before the rest.
        let forerunner = stalls.pop_if(|(before, _)| end - before.end <= WAVE_GAP);
        stalls.push((forerunner.map_or(start, |(before, _)| before.start.min(start))..end, 1));
    }
    stalls
}

fn storage_time(store: &Store, wait: &Wait) -> i64 {
    store.bars.breakdown(wait.bar).of(Spent::Storage)
}

fn is_stalled(wait: &Wait) -> bool {
    wait.mostly == Spent::Storage || wait.has_slow_storage
}

/// A request that fails before its first step, or that only an audit event shows, has no breakdown.
fn may_be_stalled(wait: &Wait) -> bool {
    !wait.sends_long
        && (is_stalled(wait)
            || (matches!(wait.mostly, Spent::Unaccounted | Spent::Other) && !wait.is_outside_handler))
}
