//! Compares a log with a baseline log: their milestones, slow requests, findings and messages.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::startup::Startup;
use super::{Block, Document, Finding, Line, startups};
use crate::base::wording::{counted, duration, grouped};
use crate::extract::Pattern;
use crate::extract::Patterns;
use crate::model::SpanId;
use crate::model::Store;
use crate::syntax::header::Severity;

/// All that a comparison needs of one log. Times count from the first server start, or else the first line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    name: String,
    version: Option<String>,
    /// Whether the log shows a server start. If not, a missing milestone or API group may just be cut off.
    shows_start: bool,
    entries: u64,
    milestones: Vec<(String, i64)>,
    by_client: BTreeMap<String, Tally>,
    by_resource: BTreeMap<String, Tally>,
    findings: Vec<Found>,
    groups: BTreeSet<String>,
    messages: BTreeMap<String, Message>,
}

/// The number of slow requests, and their total duration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Tally {
    count: u64,
    total_us: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Found {
    kind: String,
    culprit: Option<String>,
    at_us: i64,
    title: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Message {
    severity: Option<Severity>,
    template: String,
    count: u64,
}

impl Profile {
    pub(crate) fn new(name: String, store: &Store, findings: &[Finding], patterns: &Patterns) -> Self {
        let mut startups = startups(store);
        let first = startups.next().unwrap_or_default();
        let origin = first.start.map_or(store.extent().0, |start| start.0);
        let slow = store.spans.all(|span| store.spans.is_slow_request(span));
        let by_client = tally_by(store, &slow, |span| store.caller(span));
        let by_resource = tally_by(store, &slow, |span| store.label(span).subject.unwrap_or("other paths"));
        let groups_of = |startup: Startup| {
            startup
                .groups_added
                .into_iter()
                .chain(startup.group_bursts.into_iter().flat_map(|burst| burst.names))
        };
        let found = |finding: &Finding| Found {
            kind: finding.kind.name().to_owned(),
            culprit: finding.culprit(store).map(str::to_owned),
            at_us: finding.start.0 - origin,
            title: finding.wording(store).title,
        };
        // Patterns of requests are left out, because requests are compared by their tallies.
        let message =
            |Pattern { key, severity, template, count, .. }| (key, Message { severity, template, count });
        let messages = patterns.all.iter().filter(|pattern| !pattern.is_request).cloned().map(message);
        Self {
            name,
            shows_start: first.start.is_some(),
            entries: store.summary.entries,
            milestones: milestones(&first, store.extent().1 - origin),
            version: first.version.clone(),
            by_client,
            by_resource,
            findings: findings.iter().map(found).collect(),
            groups: BTreeSet::from_iter([first].into_iter().chain(startups).flat_map(groups_of)),
            messages: messages.collect(),
        }
    }
}

fn milestones(startup: &Startup, end: i64) -> Vec<(String, i64)> {
    let first_of = |arrivals: &[super::startup::Arrival]| arrivals.first().map(|arrival| arrival.at_us);
    let milestones = [
        ("serving", startup.serving_us),
        ("caches synced", startup.caches_synced_us),
        ("first quota evaluator", first_of(&startup.quota_evaluators)),
        ("first service address", first_of(&startup.service_addresses)),
        ("first custom API group", first_of(&startup.group_bursts)),
        ("last line", Some(end)),
    ];
    milestones.into_iter().filter_map(|(name, at)| Some((name.to_owned(), at?))).collect()
}

/// The differences between two logs. In every pair, `a` is the baseline.
#[derive(Debug, Serialize)]
pub(crate) struct Comparison<'a> {
    logs: Both<Identity<'a>>,
    milestones_us: Vec<Named<'a, Option<i64>>>,
    slow_requests_by_client: Vec<Named<'a, Tally>>,
    slow_requests_by_resource: Vec<Named<'a, Tally>>,
    findings: Both<&'a [Found]>,
    /// What each log has that the other lacks. Two findings count as the same if kind and culprit agree.
    only: Both<Only<'a>>,
}

#[derive(Debug, Serialize)]
struct Both<T> {
    a: T,
    b: T,
}

#[derive(Debug, Serialize)]
struct Named<'a, T> {
    name: &'a str,
    a: T,
    b: T,
}

#[derive(Debug, Serialize)]
struct Identity<'a> {
    name: &'a str,
    version: Option<&'a str>,
    shows_start: bool,
    entries: u64,
}

#[derive(Debug, Serialize)]
struct Only<'a> {
    findings: Vec<&'a Found>,
    api_groups: Vec<&'a str>,
    messages: Vec<&'a Message>,
}

impl<'a> Comparison<'a> {
    pub(crate) fn new(a: &'a Profile, b: &'a Profile) -> Self {
        let identity = |log: &'a Profile| Identity {
            name: &log.name,
            version: log.version.as_deref(),
            shows_start: log.shows_start,
            entries: log.entries,
        };
        let at = |log: &Profile, name: &str| {
            log.milestones.iter().find(|(found, _)| found == name).map(|&(_, at)| at)
        };
        let names =
            BTreeSet::from_iter(a.milestones.iter().chain(&b.milestones).map(|(name, _)| name.as_str()));
        let mut milestones_us =
            Vec::from_iter(names.into_iter().map(|name| Named { name, a: at(a, name), b: at(b, name) }));
        milestones_us.sort_by_key(|milestone| (milestone.name == "last line", milestone.b.or(milestone.a)));
        Self {
            logs: Both { a: identity(a), b: identity(b) },
            milestones_us,
            slow_requests_by_client: tallies(&a.by_client, &b.by_client),
            slow_requests_by_resource: tallies(&a.by_resource, &b.by_resource),
            findings: Both { a: &a.findings, b: &b.findings },
            only: Both { a: only(a, b), b: only(b, a) },
        }
    }

    pub(crate) fn write(&self, document: &mut Document) {
        let (a, b) = (&self.logs.a, &self.logs.b);
        let describe = |log: &Identity<'_>| {
            format!(
                "{} ({}, {})",
                log.name,
                log.version.unwrap_or(if log.shows_start { "version not shown" } else { "no start shown" }),
                counted(log.entries, "entry", "entries")
            )
        };
        document.0.push(Block::Title(format!("{} against {}", b.name, a.name)));
        document.0.push(Block::Text(format!(
            "The baseline is {}, and the other is {}. {}",
            describe(a),
            describe(b),
            if a.shows_start && b.shows_start {
                "Times count from each one's start."
            } else {
                "Times count from the first line where no start is shown, and API groups are not compared."
            }
        )));
        for (log, only) in [(b, &self.only.b), (a, &self.only.a)] {
            document.excerpt(
                &format!("Findings only in {}", log.name),
                &[],
                only.findings.iter().map(|&found| finding_line(found)),
            );
            document.list(
                &format!("API groups only in {}", log.name),
                only.api_groups.iter().map(|&group| group.to_owned()).collect(),
                false,
            );
        }
        let milestone = |row: &Named<'_, Option<i64>>| {
            let [a, b] = [row.a, row.b].map(|at| at.map_or("not shown".to_owned(), duration));
            let change = row.a.zip(row.b).map(|(a, b)| change(b - a)).unwrap_or_default();
            Line { shares_of_time: shares(row.a, row.b), ..Line::of([row.name, &a, &b, &change]) }
        };
        let columns = |first| [first, a.name, b.name, "change"];
        document.table("Milestones", &columns(""), self.milestones_us.iter().map(milestone));
        for (what, rows) in
            [("client", &self.slow_requests_by_client), ("resource", &self.slow_requests_by_resource)]
        {
            let most =
                rows.iter().map(|row| row.a.total_us.max(row.b.total_us)).max().unwrap_or(1).max(1) as f32;
            let line = |row: &Named<'_, Tally>| {
                let [a, b] = [row.a, row.b].map(|tally| match tally.count {
                    0 => "none".to_owned(),
                    count => format!("{} in {}", grouped(count), duration(tally.total_us)),
                });
                let shares_of_time = [row.a, row.b].map(|tally| (0.0, tally.total_us as f32 / most)).into();
                Line {
                    shares_of_time,
                    ..Line::of([row.name, &a, &b, &change(row.b.total_us - row.a.total_us)])
                }
            };
            document.excerpt(&format!("Slow requests by {what}"), &columns(what), rows.iter().map(line));
        }
        for (log, findings) in [(b, self.findings.b), (a, self.findings.a)] {
            document.excerpt(
                &format!("Findings in {}, worst first", log.name),
                &[],
                findings.iter().map(finding_line),
            );
        }
        for (log, only) in [(b, &self.only.b), (a, &self.only.a)] {
            let line = |message: &&Message| {
                Line::of([
                    message.severity.map_or("", Severity::name),
                    &format!("×{}", grouped(message.count)),
                    &message.template,
                ])
            };
            document.excerpt(&format!("Messages only in {}", log.name), &[], only.messages.iter().map(line));
        }
    }
}

/// Pairs up the tallies of two logs by name, with the largest change in total time first.
fn tallies<'a>(a: &'a BTreeMap<String, Tally>, b: &'a BTreeMap<String, Tally>) -> Vec<Named<'a, Tally>> {
    let row = |name: &'a String| Named {
        name,
        a: a.get(name).copied().unwrap_or_default(),
        b: b.get(name).copied().unwrap_or_default(),
    };
    let mut rows = Vec::from_iter(BTreeSet::from_iter(a.keys().chain(b.keys())).into_iter().map(row));
    rows.sort_by_key(|row| std::cmp::Reverse(row.a.total_us.abs_diff(row.b.total_us)));
    rows
}

fn only<'a>(log: &'a Profile, other: &'a Profile) -> Only<'a> {
    let shared = BTreeSet::from_iter(other.findings.iter().map(|found| (&found.kind, &found.culprit)));
    let mut messages = Vec::from_iter(
        log.messages.iter().filter(|(key, _)| !other.messages.contains_key(*key)).map(|(_, message)| message),
    );
    messages.sort_by_key(|message| std::cmp::Reverse((message.severity, message.count)));
    let findings = log.findings.iter().filter(|found| !shared.contains(&(&found.kind, &found.culprit)));
    let groups = log.groups.difference(&other.groups).filter(|_| log.shows_start && other.shows_start);
    Only { findings: findings.collect(), api_groups: groups.map(String::as_str).collect(), messages }
}

fn finding_line(found: &Found) -> Line {
    Line::of([&change(found.at_us), &found.title])
}

fn change(micros: i64) -> String {
    format!("{}{}", if micros >= 0 { "+" } else { "" }, duration(micros))
}

fn shares(a: Option<i64>, b: Option<i64>) -> Vec<(f32, f32)> {
    let most = a.max(b).unwrap_or(1).max(1) as f32;
    [a, b].map(|at| (0.0, at.unwrap_or(0) as f32 / most)).into()
}

fn tally_by<'a>(
    store: &Store,
    spans: &[SpanId],
    name: impl Fn(SpanId) -> &'a str,
) -> BTreeMap<String, Tally> {
    let mut tallies = BTreeMap::<String, Tally>::new();
    for &span in spans {
        let Tally { count, total_us } = tallies.entry(name(span).to_owned()).or_default();
        (*count, *total_us) = (*count + 1, total_us.saturating_add(store.spans.duration(span)));
    }
    tallies
}
