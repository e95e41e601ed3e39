//! Credentials and certificates that were refused.

use crate::base::time::MINUTE;
use crate::diagnose::context::{DetectorContext, Report, entries_of};
use crate::diagnose::episodes::{episodes, extent};
use crate::diagnose::phrases::{describe_victims, how_often, listed, tally};
use crate::diagnose::{Confidence, Kind};
use crate::extract::call::UNAUTHORIZED;
use crate::extract::event::EventKind;
use crate::model::SpanKind;

const GAP: i64 = 10 * MINUTE;
/// One stale token is everyday noise.
const FEWEST: usize = 3;
const NEXT_CHECK: &str = "Find the callers in the audit log by status 401. For certificates run kubeadm certs check-expiration; for tokens, check the clocks and restart pods that hold an old one.";

pub(super) fn find(context: &mut DetectorContext<'_>) {
    let (store, spans) = (context.store, &context.store.spans);
    let refused = Vec::from_iter(
        spans
            .all(|span| {
                spans.attributes.get(span).status() == Some(UNAUTHORIZED)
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
        let reasons = tally(
            lines
                .iter()
                .filter_map(|&entry| store.event_at(entry))
                .map(|event| store.names.text(event.subject)),
        );
        let reasons = Vec::from_iter(reasons.into_iter().take(3).map(|(reason, _)| reason));
        let (count, time) = (
            slow_spans.len().max(lines.len()),
            extent(entries.iter().map(|&entry| store.time(entry)..store.time(entry))),
        );
        if count < FEWEST && !reasons.contains(&"an expired certificate") {
            context.claim(lines);
            continue;
        }
        let why = if reasons.is_empty() { String::new() } else { format!(" over {}", listed(&reasons)) };
        let (victims, detail) = match slow_spans.is_empty() {
            true => (
                String::new(),
                "These messages do not name the caller. An audit log, or httplog at -v=3, does.",
            ),
            false => (
                format!(", refusing {}", describe_victims(store, &slow_spans)),
                "These requests were answered with 401.",
            ),
        };
        let title = format!("Authentication failed {}{why}{victims}", how_often(count, &time));
        let harm = (count as f64).sqrt();
        context.report(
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
            &slow_spans,
            &lines,
        );
    }
}
