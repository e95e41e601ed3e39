//! An API that another server provides did not answer.

use crate::base::time::MINUTE;
use crate::diagnose::context::{DetectorContext, Report, entries_of};
use crate::diagnose::phrases::how_often;
use crate::diagnose::{Confidence, Kind};
use crate::extract::event::EventKind;

/// The first checks of a new APIService fail before its pods are ready.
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
        let (name, time) = (context.store.names.text(events[0].subject), context.time_of(&events));
        let is_brief = time.end - time.start < MINUTE;
        let brief = if is_brief { " A spell this short is usual while its pods start." } else { "" };
        let report = Report {
            kind: Kind::AggregatedApiDown,
            title: format!(
                "The aggregated API {name} failed the server's checks {}",
                how_often(events.len(), &time)
            ),
            time,
            confidence: Confidence::High,
            culprit: Some(name.to_owned()),
            detail: format!(
                "Meanwhile its clients get 503, discovery is incomplete, and namespaces cannot finish deleting.{brief}"
            ).into(),
            next_check: format!(
                "Run kubectl describe apiservice {name}, then check its pods and the route to them from the control plane."
            ).into(),
            harm: if is_brief { -4.0 } else { (events.len() as f64).sqrt() },
        };
        context.report(report, &[], &entries_of(&events));
    }
}
