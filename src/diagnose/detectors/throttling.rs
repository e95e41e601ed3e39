//! A client held its own requests back, to stay within its configured rate.

use crate::base::time::{MILLISECOND, MINUTE};
use crate::base::wording::duration;
use crate::diagnose::context::{Case, Report, entries_of};
use crate::diagnose::phrases::{how_often, who};
use crate::diagnose::{Confidence, Kind};
use crate::extract::event::Sign;

/// At higher verbosity far shorter waits are printed, and they harm nobody.
const SHORTEST_MS: u32 = 1000;
/// Discovery makes most clients wait once or twice as they start.
const FEWEST: usize = 3;

pub(super) fn find(case: &mut Case<'_>) {
    let store = case.store;
    let wait = |sign| if let Sign::Throttled { millis } = sign { millis } else { 0 };
    for clues in case
        .episodes(case.open_clues(|sign| wait(sign) >= SHORTEST_MS), 10 * MINUTE, |clue| store.writer(clue))
    {
        let (time, longest) =
            (case.time_of(&clues), clues.iter().map(|clue| wait(clue.sign)).max().unwrap_or(0));
        if clues.len() < FEWEST && longest < 5 * SHORTEST_MS {
            continue;
        }
        let name = who(store, store.writer(&clues[0]));
        let report = Report {
            kind: Kind::ClientThrottling,
            title: format!("{name} held its own requests back at least {}, for up to {}", how_often(clues.len(), &time), duration(i64::from(longest) * MILLISECOND)),
            time,
            confidence: Confidence::High,
            culprit: None,
            detail: "This is the client's own rate limit, and says nothing about the server's speed. It prints only some of its waits.".into(),
            next_check: "If its work is late, compare rest_client_rate_limiter_duration_seconds with its QPS and burst settings.".into(),
            harm: f64::from(longest) / 1000.0,
        };
        case.report(report, &[], &entries_of(&clues));
    }
}
