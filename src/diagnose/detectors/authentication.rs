//! Detects credentials and certificates that were refused.

use crate::base::time::MINUTE;
use crate::diagnose::context::{DetectorContext, Report, entries_of};
use crate::diagnose::episodes::{episodes, extent};
use crate::diagnose::facts::Facts;
use crate::diagnose::{Confidence, Kind};
use crate::extract::{EXPIRED_CERTIFICATE, EventKind, UNAUTHORIZED};
use crate::model::{SpanKind, StoredEvent};

const GAP: i64 = 10 * MINUTE;
/// Fewer failures are reported only for an expired certificate, since a stale token is everyday noise.
const FEWEST: usize = 3;

pub(super) fn find(context: &mut DetectorContext<'_>) {
    let (store, spans) = (context.store, &context.store.spans);
    let refused = Vec::from_iter(
        spans
            .all(|span| {
                spans.attributes(span).status() == Some(UNAUTHORIZED)
                    && spans.kind.get(span) == SpanKind::Request
            })
            .into_iter()
            .map(|span| spans.entry.get(span)),
    );
    let events = entries_of(&context.unclaimed_events(|kind| kind == EventKind::AuthFailed));
    for entries in
        episodes([refused, events].concat(), GAP, |_| (), |&entry| store.time(entry)..store.time(entry))
    {
        let slow_spans = Vec::from_iter(
            entries.iter().filter_map(|&entry| store.span_of(entry)).map(|span| context.slow_span(span)),
        );
        let lines = Vec::from_iter(entries.iter().copied().filter(|&entry| store.span_of(entry).is_none()));
        let is_expired = |event: StoredEvent| store.names.text(event.subject) == EXPIRED_CERTIFICATE;
        let has_expired = lines.iter().filter_map(|&entry| store.event_at(entry)).any(is_expired);
        let (count, time) = (
            slow_spans.len().max(lines.len()),
            extent(entries.iter().map(|&entry| store.time(entry)..store.time(entry))),
        );
        if count < FEWEST && !has_expired {
            context.claim(lines);
            continue;
        }
        let report = Report::new(Kind::AuthFailure, time, Confidence::High, Facts::AuthFailure);
        context.report(Report { harm: (count as f64).sqrt(), ..report }, &slow_spans, &lines);
    }
}
