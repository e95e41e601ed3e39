//! A client held its own requests back, to stay within its configured rate.

use crate::base::time::{MILLISECOND, MINUTE};
use crate::base::wording::duration;
use crate::diagnose::context::{DetectorContext, Report, entries_of};
use crate::diagnose::phrases::{describe_process, how_often};
use crate::diagnose::{Confidence, Kind};
use crate::extract::event::EventKind;

/// At higher verbosity far shorter waits are printed, and they harm nobody.
const SHORTEST_MS: u32 = 1000;
/// Discovery makes most clients wait once or twice as they start.
const FEWEST: usize = 3;

pub(super) fn find(context: &mut DetectorContext<'_>) {
    let store = context.store;
    let wait = |kind| if let EventKind::Throttled { millis } = kind { millis } else { 0 };
    for events in
        context.episodes(context.unclaimed_events(|kind| wait(kind) >= SHORTEST_MS), 10 * MINUTE, |event| {
            store.writer(event)
        })
    {
        let (time, longest) =
            (context.time_of(&events), events.iter().map(|event| wait(event.kind)).max().unwrap_or(0));
        if events.len() < FEWEST && longest < 5 * SHORTEST_MS {
            continue;
        }
        let name = describe_process(store, store.writer(&events[0]));
        let report = Report {
            kind: Kind::ClientThrottling,
            title: format!("{name} held its own requests back at least {}, for up to {}", how_often(events.len(), &time), duration(i64::from(longest) * MILLISECOND)),
            time,
            confidence: Confidence::High,
            culprit: None,
            detail: "This is the client's own rate limit, and says nothing about the server's speed. It prints only some of its waits.".into(),
            next_check: "If its work is late, compare rest_client_rate_limiter_duration_seconds with its QPS and burst settings.".into(),
            harm: f64::from(longest) / 1000.0,
        };
        context.report(report, &[], &entries_of(&events));
    }
}
