//! The server itself stood still. As in a storage stall, requests end together; but nothing begins,
//! ends or is logged meanwhile, and the time lands on whatever step each request was in.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::Range;

use crate::base::time::{MILLISECOND, SECOND};
use crate::diagnose::context::{Case, NEARLY_SLOW, Report, Wait, entries_of};
use crate::diagnose::episodes::{episodes_in, span};
use crate::diagnose::phrases::{length, who, whom};
use crate::diagnose::{Confidence, Kind};
use crate::extract::event::Sign;
use crate::extract::segments::Spent;
use crate::model::{BarKind, Name, for_each_below, partition_near};

/// A backlog takes this long between one request and the next to drain.
pub(super) const DRAIN_GAP: i64 = 150 * MILLISECOND;
/// What is in flight when a process stops began at most this long before.
const IN_FLIGHT: i64 = 200 * MILLISECOND;
/// The usual rate of arrivals is taken from this long before.
const BASELINE: i64 = 10 * SECOND;
/// With this many arrivals due, none coming is no chance.
const ARRIVALS_DUE: i64 = 4;

struct Silence {
    waits: Vec<Wait>,
    clients: BTreeSet<Option<Name>>,
    /// From the last start to the first end, less a margin at each side.
    inside: Range<i64>,
    is_broken: bool,
    /// Of clients that were not waiting already.
    arrivals_before: i64,
    arrivals_after: i64,
}

pub(super) fn find(case: &mut Case<'_>) {
    let mut waits = Vec::from_iter(case.open_waits());
    let groups = episodes_in(&mut waits, DRAIN_GAP, |wait| wait.server, |wait| wait.end..wait.end);
    let mut silences = Vec::from_iter(groups.filter_map(|waits| silence(case, waits)));
    drop(waits);
    listen(case, &mut silences);
    silences.sort_by_key(|silence| silence.inside.start);
    for silence in silences.into_iter().filter(|silence| !silence.is_broken) {
        let due = silence.arrivals_before * (silence.inside.end - silence.inside.start) / BASELINE;
        let arrivals_stopped = case.store.sources.goes_beyond_traces()
            && (due >= ARRIVALS_DUE || (due >= 1 && silence.arrivals_after >= 3));
        let has = |spent: &[Spent]| silence.waits.iter().any(|wait| spent.contains(&wait.mostly));
        let is_scattered = has(&[Spent::Storage]) && has(&[Spent::Webhook, Spent::Response, Spent::Other]);
        if arrivals_stopped {
            report(
                case,
                &silence,
                Confidence::High,
                "No request arrived, ended or was logged meanwhile, although clients were calling steadily before. When storage stalls, new requests keep arriving.",
            );
        } else if is_scattered && silence.waits.len() >= 3 {
            report(
                case,
                &silence,
                Confidence::Medium,
                "They all began just before a silence in the log and ended together, and their time landed on unrelated steps. When storage stalls, new requests keep arriving and all wait on storage.",
            );
        } else {
            case.silences.push(silence.inside);
        }
    }
}

fn silence(case: &Case<'_>, waits: &[&Wait]) -> Option<Silence> {
    let (last_start, first_end) =
        (waits.iter().map(|wait| wait.start).max()?, waits.iter().map(|wait| wait.end).min()?);
    let inside = last_start + IN_FLIGHT / 2..first_end - DRAIN_GAP;
    (first_end - last_start >= NEARLY_SLOW && began_together(waits)).then(|| Silence {
        waits: waits.iter().map(|&&wait| wait).collect(),
        clients: BTreeSet::from_iter(waits.iter().map(|wait| case.store.bars.about.get(wait.bar).client)),
        inside,
        is_broken: false,
        arrivals_before: 0,
        arrivals_after: 0,
    })
}

/// Whether nearly all were in flight at one moment, and none came later.
fn began_together(waits: &[&Wait]) -> bool {
    let last_start = waits.iter().map(|wait| wait.start).max().unwrap_or(0);
    waits.iter().filter(|wait| last_start - wait.start <= IN_FLIGHT).count() * 4 >= waits.len() * 3
}

/// Goes through the log once for all the silences, which are in order of server and end.
fn listen(case: &Case<'_>, silences: &mut Vec<Silence>) {
    let (store, server) = (case.store, |silence: &Silence| silence.waits[0].server);
    // The end of one silence breaks another around it. So those that are left follow each other.
    silences.dedup_by(|later, earlier| {
        server(later) == server(earlier) && later.inside.contains(&earlier.waits[0].end)
    });
    let keys =
        Vec::from_iter(silences.iter().map(|silence| (server(silence), silence.inside.start - BASELINE)));
    let near = Cell::new(0);
    let mut hear = |entry, time: i64, client: Option<Option<Name>>| {
        let writer = case.server_behind(entry);
        let begun = &mut silences[..partition_near(&near, keys.len(), |at| keys[at] <= (writer, time))];
        let is_listening =
            |silence: &&mut Silence| server(silence) == writer && time <= silence.inside.end + 3 * DRAIN_GAP;
        for silence in begun.iter_mut().rev().take_while(is_listening) {
            silence.is_broken |= silence.inside.contains(&time);
            if client.is_some_and(|client| !silence.clients.contains(&client)) {
                *if time < silence.inside.start {
                    &mut silence.arrivals_before
                } else {
                    &mut silence.arrivals_after
                } += 1;
            }
        }
    };
    for_each_below(store.len(), |entry| {
        hear(entry, store.time(entry), None);
        if let Some(bar) = store.own_bar_of(entry).filter(|&bar| {
            matches!(store.bars.kind.get(bar), BarKind::Request | BarKind::LongRunning | BarKind::OwnWork)
        }) {
            hear(entry, store.bars.start.get(bar), Some(store.bars.about.get(bar).client));
        }
    });
}

fn report(case: &mut Case<'_>, silence: &Silence, confidence: Confidence, why: &str) {
    let (store, waits) = (case.store, &silence.waits);
    let time = silence.inside.start - IN_FLIGHT / 2..silence.inside.end + DRAIN_GAP;
    let title = format!(
        "{} stood still for {}, holding up {}",
        who(store, waits[0].server),
        length(&time),
        whom(store, waits)
    );
    let time = time.start..span(waits.iter().map(Wait::time)).end;
    // Calls that were in flight find their deadline passed.
    let casualties = case.open_clues_within(time.start..time.end + SECOND, |sign| {
        matches!(sign, Sign::WebhookFailed { .. } | Sign::RequestTimedOut | Sign::EtcdTimedOut)
    });
    let detail =
        format!("{why} Traces blame the step that was running, so storage and webhooks only seem slow here.");
    let next_check = "Look at the server's own host then: container_cpu_cfs_throttled_seconds_total, CPU steal, swapping, or a paused virtual machine.";
    case.report(
        Report {
            kind: Kind::ServerPause,
            time,
            confidence,
            culprit: None,
            title,
            detail: detail.into(),
            next_check: next_check.into(),
            harm: 0.0,
        },
        waits,
        &entries_of(&casualties),
    );
    case.claim_waits(waits);
}
