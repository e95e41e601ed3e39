//! Slow work that programs other than the server trace: chiefly their LISTs, as seen from outside.

use crate::base::time::{MINUTE, SECOND};
use crate::base::wording::{counted, duration};
use crate::diagnose::context::{DetectorContext, Report};
use crate::diagnose::episodes::{episodes, extent};
use crate::diagnose::phrases::{describe_process, length};
use crate::diagnose::{Confidence, Kind};
use crate::model::{Role, SpanId, SpanKind};

/// Such programs trace from 100 ms on, and that harms nobody.
const SHORTEST: i64 = 2 * SECOND;

pub(super) fn find(context: &mut DetectorContext<'_>) {
    let (store, spans) = (context.store, &context.store.spans);
    let is_list = |span: SpanId| store.label(span).action.starts_with("Reflector ");
    let is_foreign = |&span: &SpanId| {
        store.processes.get(store.process_of(span)).role != Role::Apiserver
            && spans.duration(span) >= SHORTEST
            && spans.attributes.get(span).is_complete
    };
    let slow = spans.of_kind(SpanKind::OwnWork).filter(is_foreign);
    for mut traces in episodes(
        slow.collect(),
        5 * MINUTE,
        |&span| (store.process_of(span), is_list(span)),
        |&span| spans.time(span),
    ) {
        let time = extent(traces.iter().map(|&span| spans.time(span)));
        traces.sort_by_key(|&span| -spans.duration(span));
        let (name, longest) =
            (describe_process(store, store.process_of(traces[0])), duration(spans.duration(traces[0])));
        let failed = traces.iter().filter(|&&span| spans.attributes.get(span).has_error).count();
        let (title, detail, next_check) = if is_list(traces[0]) {
            let failures = if failed > 0 { format!(", and {failed} failed") } else { String::new() };
            (
                format!(
                    "{name} waited up to {longest} on {} within {}{failures}",
                    counted(traces.len() as u64, "LIST", "LISTs"),
                    length(&time)
                ),
                "Seen from the client, a server that is down, a server or host that is overloaded, and a broken network look alike. The server's log of the same time would tell.",
                "See whether the server was up and answering others then. If so, check the path from that pod: CNI, kube-proxy and firewall.",
            )
        } else {
            (
                format!(
                    "{name} took up to {longest} over its own work, such as {}, within {}",
                    store.label(traces[0]).action,
                    length(&time)
                ),
                "This work needs little from the API server. When it is slow, the host is usually short of CPU or memory.",
                "Look at that host's load, its memory pressure and its OOM kills.",
            )
        };
        let (kind, confidence) = if failed > 0 {
            (Kind::ErrorBurst, Confidence::High)
        } else {
            (Kind::Unexplained, Confidence::Low)
        };
        let report = Report {
            kind,
            time,
            confidence,
            culprit: None,
            title,
            detail: detail.into(),
            next_check: next_check.into(),
            harm: (traces.len() as f64).sqrt(),
        };
        context.report(report, &[], &Vec::from_iter(traces.iter().map(|&span| spans.entry.get(span))));
    }
}
