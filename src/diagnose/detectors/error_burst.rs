//! Errors, 5xx replies and timeouts that came thick and that no other rule explains.

use std::ops::Range;

use crate::base::time::SECOND;
use crate::base::wording::{counted, shortened};
use crate::diagnose::context::{Case, Report, Wait, entries_of};
use crate::diagnose::episodes::{episodes, span};
use crate::diagnose::phrases::{length, tally, who, whom};
use crate::diagnose::{Confidence, Kind};
use crate::extract::event::Sign;
use crate::extract::pattern::gist;
use crate::model::{BarKind, Role, StoredClue};

const GAP: i64 = 30 * SECOND;
const FEWEST_ERRORS: usize = 10;
const FEWEST_FAILED_REQUESTS: usize = 5;

pub(super) fn find(case: &mut Case<'_>) {
    let explains_errors = |kind| matches!(kind, Kind::StorageOutage | Kind::ServerPause | Kind::Restart);
    let causes = case
        .findings
        .iter()
        .filter(|finding| explains_errors(finding.kind))
        .map(|finding| (finding.start.0, finding.end.0 + 10 * SECOND));
    let explained = Vec::from_iter(
        episodes(causes.collect(), 0, |_| (), |&(start, end)| start..end)
            .map(|causes| span(causes.iter().map(|&(start, end)| start..end))),
    );
    failed_requests(case, &explained);
    error_lines(case, &explained);
}

fn is_open(case: &Case<'_>, explained: &[Range<i64>], entry: u32) -> bool {
    let time = case.store.time(entry);
    let is_explained = explained
        .get(explained.partition_point(|cause| cause.end < time))
        .is_some_and(|cause| cause.start <= time);
    !is_explained && !case.is_claimed(entry) && !case.is_starting_or_stopping(entry)
}

/// A health check answers 500 for as long as the server is not ready, so only API calls count.
fn failed_requests(case: &mut Case<'_>, explained: &[Range<i64>]) {
    let (store, bars) = (case.store, &case.store.bars);
    let has_failed = |bar| {
        bars.about.get(bar).status() >= Some(500)
            && bars.kind.get(bar) == BarKind::Request
            && bars.about.get(bar).subject.is_some()
            && is_open(case, explained, bars.entry.get(bar))
    };
    let failed = Vec::from_iter(bars.all(has_failed).into_iter().map(|bar| case.wait_of(bar)));
    // Each one's start, with the latest end of all that began by then.
    let found = case.findings.iter().filter(|found| found.kind == Kind::WebhookFailure);
    let mut webhook_failures = Vec::from_iter(found.map(|found| (found.start.0, found.end.0)));
    webhook_failures.sort_by_key(|&(start, _)| start);
    for at in 1..webhook_failures.len() {
        webhook_failures[at].1 = webhook_failures[at].1.max(webhook_failures[at - 1].1);
    }
    for waits in
        episodes(failed, GAP, |_| (), Wait::time).filter(|waits| waits.len() >= FEWEST_FAILED_REQUESTS)
    {
        let time = span(waits.iter().map(Wait::time));
        let begun =
            &webhook_failures[..webhook_failures.partition_point(|&(start, _)| start - SECOND <= time.start)];
        if begun.last().is_some_and(|&(_, reach)| time.end <= reach + SECOND) {
            continue;
        }
        let (status, _) = tally(waits.iter().filter_map(|wait| bars.about.get(wait.bar).status()))[0];
        let lines = entries_of(
            &case.open_clues_within(time.start..time.end + SECOND, |sign| sign == Sign::RequestTimedOut),
        );
        let title = format!(
            "The server failed {} within {}, mostly with {status}",
            whom(store, &waits),
            length(&time)
        );
        let next_check = "Break apiserver_request_total down by code and resource, and read the errors logged at that time.";
        let detail = "The log shows that they failed, and no cause for it.";
        case.report(
            Report {
                kind: Kind::ErrorBurst,
                time,
                confidence: Confidence::High,
                culprit: None,
                title,
                detail: detail.into(),
                next_check: next_check.into(),
                harm: 0.0,
            },
            &waits,
            &lines,
        );
        case.claim_waits(&waits);
    }
}

/// Other programs' errors count only when no API server is among the logs.
fn error_lines(case: &mut Case<'_>, explained: &[Range<i64>]) {
    let store = case.store;
    let mut clues =
        case.open_clues(|sign| matches!(sign, Sign::Error | Sign::RequestTimedOut | Sign::EtcdTimedOut));
    clues.retain(|clue| {
        is_open(case, explained, clue.entry)
            && (case.lives.is_empty() || store.processes.get(store.writer(clue)).role == Role::Apiserver)
    });
    let is_timeout = |clue: &StoredClue| clue.sign != Sign::Error;
    for clues in case.episodes(clues, GAP, |clue| (store.writer(clue), is_timeout(clue))) {
        let fewest = if is_timeout(&clues[0]) { FEWEST_FAILED_REQUESTS } else { FEWEST_ERRORS };
        if clues.len() < fewest {
            continue;
        }
        let gists = Vec::from_iter(clues.iter().map(|clue| gist(store.names.text(clue.detail), 6)));
        let (commonest, count) = tally(gists.iter())[0];
        let (mut typical, others): (Vec<_>, Vec<_>) =
            clues.iter().zip(&gists).partition(|(_, gist)| *gist == commonest);
        let (name, time) = (who(store, store.writer(&clues[0])), case.time_of(&clues));
        let errors = format!("{} in {}", counted(clues.len() as u64, "error", "errors"), length(&time));
        let (title, detail, next_check) = match is_timeout(&clues[0]) {
            true => (
                format!("{name} logged {errors} about requests that timed out"),
                "One timeout leaves several such lines. They show that requests were slow or abandoned, and not why.".to_owned(),
                "Look at etcd_request_duration_seconds and at the server's CPU for that time.",
            ),
            false => (
                format!("{name} logged {errors}, such as: {}", shortened(store.names.text(typical[0].0.detail), 140)),
                format!("{} of them are like this one. No other finding explains them.", counted(count, "", "").trim()),
                "Read the first of them, and what the log shows just before it.",
            ),
        };
        typical.extend(others);
        let report = Report {
            kind: Kind::ErrorBurst,
            time,
            confidence: Confidence::High,
            culprit: None,
            title,
            detail: detail.into(),
            next_check: next_check.into(),
            harm: (clues.len() as f64).sqrt(),
        };
        case.report(report, &[], &Vec::from_iter(typical.iter().map(|(clue, _)| clue.entry)));
    }
}
