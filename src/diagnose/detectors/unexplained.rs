//! Reports the slow requests that no other detector has explained.

use crate::base::time::SECOND;
use crate::diagnose::context::{DetectorContext, Report, SlowSpan};
use crate::diagnose::episodes::{episodes, extent, tally};
use crate::diagnose::facts::{Facts, TimeLocation};
use crate::diagnose::{Confidence, Kind};
use crate::extract::{RequestSource, TimeCategory};

const GAP: i64 = 5 * SECOND;

pub(super) fn find(context: &mut DetectorContext<'_>) {
    let store = context.store;
    // A request for no resource, such as a health check, counts only if long: it waits on a starting server.
    let is_api_call =
        |slow: &SlowSpan| store.label(slow.span).subject.is_some() || slow.duration() >= 2 * SECOND;
    let open =
        context.unclaimed_spans().filter(|slow| store.spans.is_request(slow.span) && is_api_call(slow));
    for slow_spans in episodes(open.copied().collect(), GAP, |_| (), SlowSpan::time) {
        let time = extent(slow_spans.iter().map(SlowSpan::time));
        let is_mostly = |test: &dyn Fn(&SlowSpan) -> bool| {
            slow_spans.iter().filter(|slow| test(slow)).count() * 2 > slow_spans.len()
        };
        let is_untraced =
            |slow: &SlowSpan| !store.spans.attributes(slow.span).sources.has(RequestSource::Trace);
        let location = match tally(slow_spans.iter().map(|slow| slow.mostly))[0].0 {
            _ if is_mostly(&|slow| slow.is_outside_handler) => TimeLocation::OutsideHandler,
            TimeCategory::Storage => TimeLocation::Storage,
            TimeCategory::Unaccounted if is_mostly(&is_untraced) => TimeLocation::NoBreakdown,
            TimeCategory::Response => TimeLocation::Response,
            _ => TimeLocation::OwnWork,
        };
        let report = Report::new(Kind::Unexplained, time, Confidence::Low, Facts::Unexplained(location));
        context.report(report, &slow_spans, &[]);
    }
}
