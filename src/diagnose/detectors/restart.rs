//! The server started again.

use std::collections::BTreeMap;

use crate::base::time::MINUTE;
use crate::base::wording::{counted, duration};
use crate::diagnose::context::{DetectorContext, Report};
use crate::diagnose::phrases::{describe_process, length};
use crate::diagnose::{Confidence, Kind};
use crate::ingest::runs::ServerRun;

/// After a longer break the machine was off, or the log has a hole.
const LONGEST_BREAK: i64 = 10 * MINUTE;

pub(super) fn find(context: &mut DetectorContext<'_>) {
    let store = context.store;
    let mut latest: BTreeMap<&str, ServerRun> = BTreeMap::new();
    let mut restarts: Vec<Vec<(ServerRun, ServerRun)>> = Vec::new();
    for run in context.runs.clone() {
        // minikube shows each container of one pod under the same name and another id.
        let name = store.process_name(run.process).split(" [").next().unwrap_or_default();
        let has_started =
            run.version.is_some() || run.serving.is_some() || name != store.process_name(run.process);
        let Some(before) = latest
            .insert(name, run.clone())
            .filter(|before| has_started && before.time.end <= run.time.start)
        else {
            continue;
        };
        // Starts that never got to serve, or not for long, are one crash loop.
        let is_looping = |series: &&mut Vec<(ServerRun, ServerRun)>| {
            (before.serving.is_none() || before.time.end - before.time.start < MINUTE)
                && series.last().is_some_and(|(_, last)| last.entries == before.entries)
        };
        match restarts.last_mut().filter(is_looping) {
            Some(series) => series.push((before, run)),
            None => restarts.push(vec![(before, run)]),
        }
    }
    for series in restarts {
        let ((before, first), (_, last)) = (&series[0], &series[series.len() - 1]);
        let stopped = before.shutdown.map_or(before.time.end, |event| store.time(event.entry));
        let is_long_break = first.time.start - before.time.end > LONGEST_BREAK;
        let time = if is_long_break { first.time.start } else { stopped }
            ..last.serving.map_or(last.time.start, |event| store.time(event.entry));
        let times = if series.len() > 1 {
            format!(" {}", counted(series.len() as u64, "", "times"))
        } else {
            String::new()
        };
        let name = describe_process(store, last.process);
        let title = match last.serving {
            Some(_) if series.len() > 1 => {
                format!("{name} restarted{times} within {}, cutting off its clients each time", length(&time))
            }
            _ if is_long_break => format!(
                "{name} started again{times}, {} after the last line of its run before",
                duration(first.time.start - before.time.end)
            ),
            Some(_) => {
                format!("{name} restarted, leaving its clients without it for up to {}", length(&time))
            }
            None if last.version.is_none() => format!(
                "{name} is a new container; the last lines of its predecessor are {} older than its first",
                length(&time)
            ),
            None => format!("{name} restarted{times}, and the log does not show it serving again"),
        };
        let detail = match before.shutdown {
            Some(_) => {
                "The run before it was asked to stop, as in an upgrade, a changed manifest or a failed liveness probe."
            }
            None => {
                "The log of the run before it shows no orderly shutdown, so that run crashed or was killed, or its log is cut."
            }
        };
        let next_check = "Read the last state and exit code in kubectl describe pod, and look for OOM kills and failed probes in the kubelet's log.";
        let lines = [before.shutdown.map_or(before.entries.1, |event| event.entry)]
            .into_iter()
            .chain([last.version, last.serving].into_iter().flatten().map(|event| event.entry));
        let harm = if is_long_break { -115.0 } else { 60.0 * (series.len() - 1) as f64 };
        context.report(
            Report {
                kind: Kind::Restart,
                time,
                confidence: Confidence::High,
                culprit: None,
                title,
                detail: detail.into(),
                next_check: next_check.into(),
                harm,
            },
            &[],
            &Vec::from_iter(lines),
        );
    }
}
