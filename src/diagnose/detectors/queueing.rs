//! Priority and fairness held requests in a queue, or turned them away with 429.

use crate::base::time::SECOND;
use crate::base::wording::counted;
use crate::diagnose::context::{Case, Report, Wait};
use crate::diagnose::episodes::{episodes, span};
use crate::diagnose::phrases::{length, longest, tally, whom};
use crate::diagnose::{Confidence, Kind};
use crate::extract::segments::Spent;
use crate::model::{BarId, BarKind};

const GAP: i64 = 5 * SECOND;
/// A server that is starting or stopping turns a few away for other reasons.
const FEWEST_REJECTIONS: usize = 5;

pub(super) fn find(case: &mut Case<'_>) {
    let (store, bars) = (case.store, &case.store.bars);
    let is_rejected = |bar: BarId| bars.about.get(bar).is_rejected;
    let rejected = bars.all(|bar| {
        is_rejected(bar)
            && bars.kind.get(bar) == BarKind::Request
            && !case.is_starting_or_stopping(bars.entry.get(bar))
    });
    let queued = case
        .open_waits()
        .filter(|wait| wait.mostly == Spent::Queue && !is_rejected(wait.bar))
        .map(|wait| wait.bar);
    for episode in episodes(rejected.into_iter().chain(queued).collect(), GAP, |_| (), |&bar| bars.time(bar))
    {
        let rejections =
            Vec::from_iter(episode.iter().filter(|&&bar| is_rejected(bar)).map(|&bar| bars.entry.get(bar)));
        let is_measured = episode.len() > rejections.len();
        if !is_measured && rejections.len() < FEWEST_REJECTIONS {
            continue;
        }
        let agents = tally(episode.iter().map(|&bar| bars.about.get(bar).agent));
        let (agent, is_dominant) = (agents[0].0, agents[0].1 * 2 > episode.len() as u64);
        let time = span(episode.iter().map(|&bar| bars.time(bar)));
        // Most audit logs give no queue time, but show that this client's slow requests lay around its rejections.
        let is_its_own = |wait: &Wait| {
            wait.mostly == Spent::Queue
                || (wait.mostly == Spent::Unaccounted && bars.about.get(wait.bar).agent == agent)
        };
        let around = Vec::from_iter(
            case.open_waits_ending(time.start - 12 * GAP..time.end + 12 * GAP).filter(is_its_own),
        );
        let overlaps =
            |run: &Vec<Wait>| run.iter().any(|wait| wait.start <= time.end && time.start <= wait.end);
        let waits = episodes(around, 0, |_| (), Wait::time).filter(overlaps).collect::<Vec<_>>().concat();
        let time = span(waits.iter().map(Wait::time).chain([time]));

        let turned_away =
            format!("turned {} away with 429", counted(rejections.len() as u64, "request", "requests"));
        let held = format!("held {} for up to {}", whom(store, &waits), longest(&waits));
        let client = store
            .caller(*episode.iter().find(|&&bar| bars.about.get(bar).agent == agent).unwrap_or(&episode[0]));
        let what = match (waits.is_empty(), rejections.is_empty()) {
            (true, _) => format!("{turned_away}, most of them from {client},"),
            (_, true) => format!("{held},"),
            _ => format!("{held} and {turned_away},"),
        };
        let detail = match is_dominant {
            true => format!("Most of these requests came from {client}. Others at its priority level wait behind it; if every level suffers, the server is slow for another reason."),
            false => "No one client sent most of these requests, so the server may be slow for another reason and the queue its result.".to_owned(),
        };
        let report = Report {
            kind: Kind::Queueing,
            title: format!("Priority and fairness {what} over {}", length(&time)),
            time,
            confidence: if is_measured && is_dominant { Confidence::High } else { Confidence::Medium },
            culprit: store.text(agent).filter(|_| is_dominant).map(str::to_owned),
            detail: detail.into(),
            next_check: "Compare apiserver_flowcontrol_request_wait_duration_seconds and apiserver_flowcontrol_rejected_requests_total by priority level.".into(),
            harm: rejections.len() as f64,
        };
        case.report(report, &waits, &rejections);
        case.claim_waits(&waits);
    }
}
