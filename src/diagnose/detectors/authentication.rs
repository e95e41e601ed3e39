//! Credentials and certificates that were refused.

use crate::base::time::MINUTE;
use crate::diagnose::context::{Case, Report, entries_of};
use crate::diagnose::episodes::{episodes, span};
use crate::diagnose::phrases::{how_often, listed, tally, whom};
use crate::diagnose::{Confidence, Kind};
use crate::extract::call::UNAUTHORIZED;
use crate::extract::event::Sign;
use crate::model::BarKind;

const GAP: i64 = 10 * MINUTE;
/// One stale token is everyday noise.
const FEWEST: usize = 3;
const NEXT_CHECK: &str = "Find the callers in the audit log by status 401. For certificates run kubeadm certs check-expiration; for tokens, check the clocks and restart pods that hold an old one.";

pub(super) fn find(case: &mut Case<'_>) {
    let (store, bars) = (case.store, &case.store.bars);
    let refused = Vec::from_iter(
        bars.all(|bar| {
            bars.about.get(bar).status() == Some(UNAUTHORIZED) && bars.kind.get(bar) == BarKind::Request
        })
        .into_iter()
        .map(|bar| bars.entry.get(bar)),
    );
    let clues = entries_of(&case.open_clues(|sign| sign == Sign::AuthFailed));
    for entries in
        episodes([refused, clues].concat(), GAP, |_| (), |&entry| store.time(entry)..store.time(entry))
    {
        let waits = Vec::from_iter(
            entries.iter().filter_map(|&entry| store.bar_of(entry)).map(|bar| case.wait_of(bar)),
        );
        let lines = Vec::from_iter(entries.iter().copied().filter(|&entry| store.bar_of(entry).is_none()));
        let reasons = tally(
            lines.iter().filter_map(|&entry| store.clue_at(entry)).map(|clue| store.names.text(clue.subject)),
        );
        let reasons = Vec::from_iter(reasons.into_iter().take(3).map(|(reason, _)| reason));
        let (count, time) = (
            waits.len().max(lines.len()),
            span(entries.iter().map(|&entry| store.time(entry)..store.time(entry))),
        );
        if count < FEWEST && !reasons.contains(&"an expired certificate") {
            case.claim(lines);
            continue;
        }
        let why = if reasons.is_empty() { String::new() } else { format!(" over {}", listed(&reasons)) };
        let (victims, detail) = match waits.is_empty() {
            true => (
                String::new(),
                "These messages do not name the caller. An audit log, or httplog at -v=3, does.",
            ),
            false => {
                (format!(", refusing {}", whom(store, &waits)), "These requests were answered with 401.")
            }
        };
        let title = format!("Authentication failed {}{why}{victims}", how_often(count, &time));
        let harm = (count as f64).sqrt();
        case.report(
            Report {
                kind: Kind::AuthFailure,
                time,
                confidence: Confidence::High,
                culprit: None,
                title,
                detail: detail.into(),
                next_check: NEXT_CHECK.into(),
                harm,
            },
            &waits,
            &lines,
        );
    }
}
