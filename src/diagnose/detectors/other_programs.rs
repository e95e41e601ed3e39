//! Slow work that programs other than the server trace: chiefly their LISTs, as seen from outside.

use crate::base::time::{MINUTE, SECOND};
use crate::base::wording::{counted, duration};
use crate::diagnose::context::{Case, Report};
use crate::diagnose::episodes::{episodes, span};
use crate::diagnose::phrases::{length, who};
use crate::diagnose::{Confidence, Kind};
use crate::model::{BarId, BarKind, Role};

/// Such programs trace from 100 ms on, and that harms nobody.
const SHORTEST: i64 = 2 * SECOND;

pub(super) fn find(case: &mut Case<'_>) {
    let (store, bars) = (case.store, &case.store.bars);
    let is_list = |bar: BarId| store.label(bar).action.starts_with("Reflector ");
    let is_foreign = |&bar: &BarId| {
        store.processes.get(store.process_of(bar)).role != Role::Apiserver
            && bars.duration(bar) >= SHORTEST
            && bars.about.get(bar).is_complete
    };
    let slow = bars.of_kind(BarKind::OwnWork).filter(is_foreign);
    for mut traces in episodes(
        slow.collect(),
        5 * MINUTE,
        |&bar| (store.process_of(bar), is_list(bar)),
        |&bar| bars.time(bar),
    ) {
        let time = span(traces.iter().map(|&bar| bars.time(bar)));
        traces.sort_by_key(|&bar| -bars.duration(bar));
        let (name, longest) = (who(store, store.process_of(traces[0])), duration(bars.duration(traces[0])));
        let failed = traces.iter().filter(|&&bar| bars.about.get(bar).has_error).count();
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
        case.report(report, &[], &Vec::from_iter(traces.iter().map(|&bar| bars.entry.get(bar))));
    }
}
