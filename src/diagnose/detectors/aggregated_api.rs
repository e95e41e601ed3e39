//! Detects an aggregated API, which another server provides, that did not answer.

use crate::base::time::MINUTE;
use crate::diagnose::context::{DetectorContext, Report, entries_of};
use crate::diagnose::facts::Facts;
use crate::diagnose::{Confidence, Kind};
use crate::extract::EventKind;

/// Fewer failures are not reported, since a new APIService fails its first checks before its pods are ready.
const FEWEST: usize = 3;

pub(super) fn find(context: &mut DetectorContext<'_>) {
    for events in context.episodes(
        context.unclaimed_events(|kind| kind == EventKind::AggregatedApiDown),
        5 * MINUTE,
        |event| event.subject,
    ) {
        if events.len() < FEWEST {
            context.claim(entries_of(&events));
            continue;
        }
        let time = context.time_of(&events);
        let is_brief = time.end - time.start < MINUTE;
        let harm = if is_brief { -4.0 } else { (events.len() as f64).sqrt() };
        let report = Report::new(
            Kind::AggregatedApiDown,
            time,
            Confidence::High,
            Facts::AggregatedApiDown { is_brief },
        );
        let report = Report { culprit: Some(events[0].subject), harm, ..report };
        context.report(report, &[], &entries_of(&events));
    }
}
