//! Storage stalled, or was gone. Unrelated requests begin apart, wait on storage, and end together.

use std::ops::Range;

use super::etcd_evidence::{EtcdWork, is_disk_sync, is_storage_trouble};
use super::pause::DRAIN_GAP;
use crate::analysis::attribution::{Segment, Spent};
use crate::analysis::clue::Sign;
use crate::findings::case::{Case, Report, Wait};
use crate::findings::episodes::{episodes, episodes_in, span};
use crate::findings::phrases::{length, longest, tally, whom};
use crate::findings::{Confidence, Kind};
use crate::sort::Sort;
use crate::store::{Role, SLOW, Store};
use crate::time::SECOND;

/// Clients give up on most requests by then, and leaders on their leases.
const OUTAGE: i64 = 10 * SECOND;
/// Waves of requests that follow each other this closely had one cause.
const WAVE_GAP: i64 = SECOND / 2;
/// A client's retries back off to about this.
const RETRY_GAP: i64 = 25 * SECOND;
/// This many lone slow calls, each within the gap of the last, are told as one.
const PATTERN: usize = 5;
const SCATTER_GAP: i64 = 60 * SECOND;

/// What shows that storage was in trouble for a while.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Symptom {
    /// Requests that ended together.
    Wave,
    Errors,
    /// etcd says so, and no request shows it.
    SlowEtcd,
}

pub(super) fn find(case: &mut Case<'_>) {
    let etcd = EtcdWork::of(case.store);
    let mut symptoms = waves(case);
    symptoms.extend(errors(case));
    symptoms.extend(slow_etcd(case, &etcd));
    let found = episodes(symptoms, WAVE_GAP, |_| (), |&(_, start, end)| start..end).flat_map(incidents);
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
        report(case, &etcd, time, &waits, waves);
    }
    scattered(case, &etcd);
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
    symptoms.order_by(|&(.., end)| end);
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
        let is_full = clues.iter().any(|clue: &crate::store::StoredClue| clue.sign == Sign::EtcdFull);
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
        .0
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

fn report(case: &mut Case<'_>, etcd: &EtcdWork, time: Range<i64>, waits: &[Wait], waves: usize) {
    let (store, evidence) = (case.store, etcd.evidence(case, &time));
    let stalled = waits.iter().filter(|wait| is_stalled(wait)).count();
    let gave_up = waits.iter().any(|wait| wait.duration() >= OUTAGE / 2 - SLOW);
    let is_outage = evidence.is_full
        || (time.end - time.start >= OUTAGE && (gave_up || (waits.is_empty() && evidence.confirms)))
        || (evidence.is_unreachable && waves == 0);
    let is_silent = case
        .silences
        .get(case.silences.partition_point(|silence| silence.start < time.start))
        .is_some_and(|silence| silence.end <= time.end);
    // A pause catches only what is in flight, and hardly the quick requests of several clients at once.
    let may_be_pause = waves == 1
        && !evidence.confirms
        && is_silent
        && (stalled < waits.len() || tally(waits.iter().map(|wait| store.caller(wait.bar))).len() < 3);
    let requests = Vec::from_iter(waits.iter().filter(|wait| store.bars.is_request(wait.bar)));
    let is_one_clients_lists = requests.len() > 1
        && requests
            .iter()
            .all(|wait| wait.is_list && store.caller(wait.bar) == store.caller(requests[0].bar));
    let ends_the_log = || case.lives.iter().take(64).any(|life| (life.time.end - time.end).abs() <= SECOND);
    let (confidence, why) = match (stalled, waits.len()) {
        (_, 0) if evidence.is_unreachable && ends_the_log() => (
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
    let victims = if waits.is_empty() {
        "; the log does not show who waited".to_owned()
    } else {
        [", holding up ", &whom(store, waits)].concat()
    };
    let how_long = if time.is_empty() { String::new() } else { [" for ", &length(&time)].concat() };
    let report = Report {
        kind: if is_outage { Kind::StorageOutage } else { Kind::StorageStall },
        title: ["Storage ", &what, &how_long, &evidence.cause, &victims].concat(),
        harm: if waits.is_empty() { (time.end - time.start) as f64 / SECOND as f64 } else { 0.0 },
        time,
        confidence,
        culprit: None,
        detail: [why, " ", evidence.detail].concat().into(),
        next_check: evidence.next_check.into(),
    };
    case.report(report, waits, &evidence.lines);
}

/// On a quiet server a stall catches one request at a time. Lone LISTs are left to their own rule.
fn scattered(case: &mut Case<'_>, etcd: &EtcdWork) {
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
