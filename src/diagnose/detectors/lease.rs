//! Leaders that lost their lease, and renewals that came close.

use crate::base::scan::contains;
use crate::base::time::SECOND;
use crate::base::wording::duration;
use crate::diagnose::context::{Case, Report, Wait, entries_of};
use crate::diagnose::episodes::{episodes, episodes_in, has_near, span};
use crate::diagnose::phrases::{how_often, who};
use crate::diagnose::{Confidence, Kind};
use crate::extract::event::Sign;
use crate::model::Store;

/// The default time in which a leader must renew, and in which a node must.
const LEADER_DEADLINE: i64 = 10 * SECOND;
const NODE_DEADLINE: i64 = 40 * SECOND;
/// A leader tries again this soon after a failure.
const RETRY: i64 = 2 * SECOND + SECOND / 2;
const CONSEQUENCE: &str =
    "This mostly follows from a slow or unreachable server, so look at the findings of the same time.";

pub(super) fn find(case: &mut Case<'_>) {
    let mut told = lost(case);
    told.sort_unstable();
    told.extend(slow_renewals(case, &|time| has_near(&told, time, 3 * LEADER_DEADLINE)));
    told.sort_unstable();
    unreachable(case, &|time| has_near(&told, time, 3 * LEADER_DEADLINE));
}

/// Returns when each was lost.
fn lost(case: &mut Case<'_>) -> Vec<i64> {
    let store = case.store;
    let episodes =
        case.episodes(case.open_clues(|sign| sign == Sign::LeaseLost), 3 * LEADER_DEADLINE, |clue| {
            store.writer(clue)
        });
    let report = |losses: Vec<_>| {
        let (process, end) = (store.writer(&losses[0]), case.time_of(&losses).end);
        let mut lines =
            case.open_clues_within(end - 2 * LEADER_DEADLINE..end, |sign| sign == Sign::LeaseUnreachable);
        lines.retain(|clue| store.writer(clue) == process);
        let lines = [losses, lines].concat();
        let lease = lines
            .iter()
            .map(|clue| store.names.text(clue.subject))
            .find(|name| !name.is_empty())
            .map_or("its lease".to_owned(), |name| format!("the lease {name}"));
        let title = format!("{} could not renew {lease} in time and stopped leading", who(store, process));
        let detail = format!(
            "A leader exits when it loses its lease, and its work stops until another takes over. {CONSEQUENCE}"
        );
        let next_check =
            "Check its restart count and its previous log, with kubectl logs --previous.".to_owned();
        case.report(
            Report {
                kind: Kind::LeaseLost,
                time: case.time_of(&lines),
                confidence: Confidence::High,
                culprit: None,
                title,
                detail: detail.into(),
                next_check: next_check.into(),
                harm: 0.0,
            },
            &[],
            &entries_of(&lines),
        );
        end
    };
    episodes.into_iter().map(report).collect()
}

/// `None` unless it is part of a leader's or a node's renewal.
fn deadline(store: &Store, wait: &Wait) -> Option<i64> {
    let about = store.bars.about.get(wait.bar);
    let is_lock = store.text(about.subject) == Some("leases")
        || store.text(about.agent).is_some_and(|agent| agent.ends_with("/leader-election"));
    match store.text(about.namespace) {
        // A server's own lease only tells its peers that it exists.
        _ if !is_lock || store.text(about.object).is_none_or(|name| contains(name, "apiserver-")) => None,
        Some("kube-node-lease") => Some(NODE_DEADLINE),
        _ => Some(LEADER_DEADLINE),
    }
}

/// Returns when each report ends.
fn slow_renewals(case: &mut Case<'_>, is_told: &dyn Fn(i64) -> bool) -> Vec<i64> {
    let (store, bars) = (case.store, &case.store.bars);
    let mut renewals = Vec::from_iter(case.all_waits().iter().filter(|wait| deadline(store, wait).is_some()));
    let lease = |wait: &Wait| (bars.about.get(wait.bar).object, bars.about.get(wait.bar).agent);
    // One renewal is a read and a write, and after a timeout the next attempt.
    let attempt = |wait: &Wait| {
        wait.start..wait.end + if wait.duration() >= LEADER_DEADLINE * 9 / 20 { RETRY } else { SECOND / 10 }
    };
    let mut close: Vec<(Wait, i64)> = Vec::new();
    for renewal in episodes_in(&mut renewals, 0, |wait| lease(wait), |wait| attempt(wait)) {
        let time = span(renewal.iter().map(|wait| wait.time()));
        let is_close = |allowed: i64| (time.end - time.start) * 5 >= allowed * 2;
        let is_news = |allowed: i64| is_close(allowed) && !(allowed == LEADER_DEADLINE && is_told(time.end));
        if is_close(LEADER_DEADLINE) && deadline(store, renewal[0]).is_some_and(is_news) {
            close.extend(renewal.iter().map(|&&wait| (wait, time.end - time.start)));
        }
    }
    let report = |episode: Vec<(Wait, i64)>| {
        let waits = Vec::from_iter(episode.iter().map(|&(wait, _)| wait));
        let (wait, took) = episode.iter().copied().max_by_key(|&(_, took)| took).unwrap_or(episode[0]);
        let (name, allowed) = (
            store.label(wait.bar).object.unwrap_or_default(),
            deadline(store, &wait).unwrap_or(LEADER_DEADLINE),
        );
        let stake = if allowed == NODE_DEADLINE { "a node is marked not ready" } else { "a leader gives up" };
        let time = span(waits.iter().map(Wait::time));
        let report = Report {
            kind: Kind::LeaseAtRisk,
            title: format!("{} spent {} on the lease {name}; by default {stake} after {} s", store.caller(wait.bar), duration(took), allowed / SECOND),
            time: time.clone(),
            confidence: Confidence::Medium,
            culprit: None,
            detail: format!("The server's log does not show that client's real deadline, nor whether it was the holder or kept the lease. {CONSEQUENCE}").into(),
            next_check: "Look for \"failed to renew lease\" in that client's log, and at the lease's leaseTransitions.".into(),
            harm: 0.0,
        };
        case.report(report, &waits, &[]);
        time.end
    };
    episodes(close, 6 * LEADER_DEADLINE, |(wait, _)| lease(wait), |(wait, _)| wait.time())
        .map(report)
        .collect()
}

/// Seen from the client. Only a holder writes its lease, but any candidate reads it.
fn unreachable(case: &mut Case<'_>, is_told: &dyn Fn(i64) -> bool) {
    let store = case.store;
    for clues in
        case.episodes(case.open_clues(|sign| sign == Sign::LeaseUnreachable), 6 * LEADER_DEADLINE, |clue| {
            store.writer(clue)
        })
    {
        let time = case.time_of(&clues);
        if is_told(time.end) || time.end - time.start < LEADER_DEADLINE * 2 / 5 {
            case.claim(entries_of(&clues));
            continue;
        }
        let report = Report {
            kind: Kind::LeaseAtRisk,
            title: format!(
                "{} failed to reach its lease {}",
                who(store, store.writer(&clues[0])),
                how_often(clues.len(), &time)
            ),
            time,
            confidence: Confidence::Medium,
            culprit: None,
            detail: format!(
                "A holder would lose the lease this way, and a candidate could not take over. {CONSEQUENCE}"
            )
            .into(),
            next_check: "Check whether the server was up and reachable from it then.".into(),
            harm: 0.0,
        };
        case.report(report, &[], &entries_of(&clues));
    }
}
