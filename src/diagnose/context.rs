//! What the rules have to go on, and what they have explained so far.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::HashSet;

use super::episodes::{episodes, has_near, span};
use super::finding::{Advice, Confidence, Finding, Kind};
use crate::base::time::{SECOND, Timestamp};
use crate::extract::call::{SLOW, Seen};
use crate::extract::event::Sign;
use crate::extract::segments::Spent;
use crate::ingest::runs::{Life, lives};
use crate::model::{BarId, BarKind, EntryId, ProcessId, Role, Store, StoredClue, partition_near};
use crate::syntax::trace::vocabulary::is_storage;

pub(super) const NEARLY_SLOW: i64 = SLOW * 9 / 10;

/// A slow request, or a slow storage call of the server's own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wait {
    pub(super) bar: BarId,
    pub(super) entry: EntryId,
    pub(super) server: ProcessId,
    pub(super) start: i64,
    pub(super) end: i64,
    pub(super) mostly: Spent,
    /// That part alone was nearly long enough to make it slow.
    pub(super) has_slow_storage: bool,
    pub(super) has_slow_webhook: bool,
    /// A quarter of it or more went to the response.
    pub(super) sends_long: bool,
    pub(super) is_list: bool,
    /// A trace would have been printed had its handler been slow, and none was.
    pub(super) is_outside_handler: bool,
}

/// What a rule has to say.
#[derive(Debug)]
pub(super) struct Report {
    pub(super) kind: Kind,
    pub(super) time: Range<i64>,
    pub(super) confidence: Confidence,
    pub(super) culprit: Option<String>,
    pub(super) title: String,
    pub(super) detail: Cow<'static, str>,
    pub(super) next_check: Cow<'static, str>,
    /// Harm beyond its victims' waiting, in the same seconds.
    pub(super) harm: f64,
}

pub(super) struct Case<'a> {
    pub(super) store: &'a Store,
    /// In order of their starts.
    pub(super) lives: Vec<Life>,
    /// For each server, the places of its lives.
    lives_by_server: BTreeMap<ProcessId, Vec<usize>>,
    /// Ascending.
    life_ends: Vec<i64>,
    /// In order of their ends.
    waits: Vec<Wait>,
    /// For each server, from its first trace to its last.
    traced: BTreeMap<ProcessId, Range<i64>>,
    /// When the server stood silent, although that may have been storage's doing.
    pub(super) silences: Vec<Range<i64>>,
    /// All but milestones, in time order.
    clues: Vec<StoredClue>,
    /// Where the last search among the waits and among the clues ended.
    latest_wait: Cell<usize>,
    latest_clue: Cell<usize>,
    claimed: FixedBitSet,
    pub(super) findings: Vec<Finding>,
    /// What many findings say alike is kept once.
    advice: HashSet<Arc<Advice>>,
}

impl<'a> Case<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        let mut clues = store.clues_where(|sign| !matches!(sign, Sign::Start(_)));
        clues.sort_by_key(|clue| store.time(clue.entry));
        let mut lives = lives(store);
        lives.sort_by_key(|life| life.time.start);
        let mut lives_by_server: BTreeMap<_, Vec<_>> = BTreeMap::new();
        lives
            .iter()
            .zip(0..)
            .for_each(|(life, at)| lives_by_server.entry(life.process).or_default().push(at));
        let mut life_ends = Vec::from_iter(lives.iter().map(|life| life.time.end));
        life_ends.sort_unstable();
        let mut case = Self {
            store,
            lives,
            lives_by_server,
            life_ends,
            waits: Vec::new(),
            traced: BTreeMap::new(),
            silences: Vec::new(),
            clues,
            latest_wait: Cell::new(0),
            latest_clue: Cell::new(0),
            claimed: FixedBitSet::with_capacity(store.len() as usize),
            findings: Vec::new(),
            advice: HashSet::default(),
        };
        case.gather_waits();
        case
    }

    fn gather_waits(&mut self) {
        let (store, bars) = (self.store, &self.store.bars);
        let is_own_storage_call = |bar| {
            bars.kind.get(bar) == BarKind::OwnWork
                && bars.duration(bar) >= SLOW
                && is_storage(store.label(bar).action)
        };
        let slow = bars.all(|bar| bars.is_slow_request(bar) || is_own_storage_call(bar));
        for &bar in &slow {
            if self.is_traced(bar) {
                let (server, end) = (self.server_of(bar), bars.end.get(bar));
                let time = self.traced.entry(server).or_insert(end..end);
                *time = time.start.min(end)..time.end.max(end);
            }
        }
        self.waits = slow.into_iter().map(|bar| self.wait_of(bar)).collect();
        self.waits.sort_by_key(|wait| wait.end);
    }

    #[inline(never)]
    pub(super) fn wait_of(&self, bar: BarId) -> Wait {
        let (bars, server) = (&self.store.bars, self.server_of(bar));
        let Range { start, end } = bars.time(bar);
        // httplog needs more verbosity than traces do, but its lines may have been picked out with grep.
        let is_whole_log = || {
            self.traced.contains_key(&server)
                || self.life_at(server, end).is_some_and(|life| life.serving.is_some())
        };
        let traces_are_on = || {
            (bars.about.get(bar).sources.has(Seen::Httplog) && is_whole_log())
                || self.prints_traces(server, end)
        };
        let is_outside_handler =
            !self.is_traced(bar) && bars.about.get(bar).subject.is_some() && traces_are_on();
        let spent = bars.breakdown(bar);
        Wait {
            bar,
            entry: bars.entry.get(bar),
            server,
            start,
            end,
            mostly: bars.look.get(bar).mostly,
            has_slow_storage: spent.of(Spent::Storage) >= NEARLY_SLOW,
            has_slow_webhook: spent.of(Spent::Webhook) >= NEARLY_SLOW,
            sends_long: spent.of(Spent::Response) * 4 >= end - start,
            is_list: self.store.names.text(bars.about.get(bar).action) == "LIST",
            is_outside_handler,
        }
    }

    #[inline]
    pub(super) fn is_traced(&self, bar: BarId) -> bool {
        self.store.bars.about.get(bar).sources.has(Seen::Trace)
            || self.store.bars.kind.get(bar) == BarKind::OwnWork
    }

    fn prints_traces(&self, server: ProcessId, time: i64) -> bool {
        self.traced.get(&server).is_some_and(|traced| traced.contains(&time))
            || self
                .life_at(server, time)
                .and_then(|life| life.release(self.store))
                .is_some_and(|release| release < (1, 31))
    }

    /// Whether a slow request at that time would show in some log.
    pub(super) fn shows_requests_at(&self, time: i64) -> bool {
        self.store.sources.goes_beyond_traces()
            || self
                .traced
                .keys()
                .chain(&self.store.processes.only_server)
                .any(|&server| self.prints_traces(server, time))
    }

    /// The server behind an entry. An audit log is taken for that of the only server there is.
    #[inline]
    pub(super) fn server_behind(&self, entry: EntryId) -> ProcessId {
        let process = self.store.entries.process.get(entry);
        match self.store.processes.only_server {
            Some(server) if self.store.processes.get(process).role == Role::Audit => server,
            _ => process,
        }
    }

    fn server_of(&self, bar: BarId) -> ProcessId {
        self.server_behind(self.store.bars.entry.get(bar))
    }

    pub(super) fn life_at(&self, server: ProcessId, time: i64) -> Option<&Life> {
        let own = self.lives_by_server.get(&server)?;
        let latest = own[..own.partition_point(|&at| self.lives[at].time.start <= time)].last()?;
        Some(&self.lives[*latest]).filter(|life| time <= life.time.end + 60 * SECOND)
    }

    /// Whether the log of some server's run ends within a second of `time`.
    pub(super) fn is_end_of_a_life(&self, time: i64) -> bool {
        has_near(&self.life_ends, time, SECOND)
    }

    /// Whether an entry was written before its server began to serve, or once it had begun to stop.
    pub(super) fn is_starting_or_stopping(&self, entry: EntryId) -> bool {
        let time = self.store.time(entry);
        self.life_at(self.server_behind(entry), time).is_some_and(|life| {
            let since = |clue: Option<StoredClue>| clue.map(|clue| time - self.store.time(clue.entry));
            since(life.serving).is_some_and(|since| since < 0)
                || since(life.shutdown).is_some_and(|since| since >= 0)
        })
    }

    #[inline]
    pub(super) fn is_claimed(&self, entry: EntryId) -> bool {
        self.claimed.contains(entry as usize)
    }

    pub(super) fn claim(&mut self, entries: impl IntoIterator<Item = EntryId>) {
        entries.into_iter().for_each(|entry| self.claimed.insert(entry as usize));
    }

    pub(super) fn claim_waits(&mut self, waits: &[Wait]) {
        self.claim(waits.iter().map(|wait| wait.entry));
    }

    /// Explained or not, in order of their ends.
    pub(super) fn all_waits(&self) -> &[Wait] {
        &self.waits
    }

    /// Those that no rule has explained, in order of their ends.
    pub(super) fn open_waits(&self) -> impl Iterator<Item = &Wait> {
        self.waits.iter().filter(|wait| !self.is_claimed(wait.entry))
    }

    /// The open waits that end in a span of time.
    pub(super) fn open_waits_ending(&self, time: Range<i64>) -> impl Iterator<Item = Wait> {
        let first = partition_near(&self.latest_wait, self.waits.len(), |at| self.waits[at].end < time.start);
        let within = self.waits[first..].iter().take_while(move |wait| wait.end <= time.end);
        within.filter(|wait| !self.is_claimed(wait.entry)).copied()
    }

    pub(super) fn open_clues(&self, is_wanted: impl Fn(Sign) -> bool) -> Vec<StoredClue> {
        self.clues
            .iter()
            .filter(|clue| is_wanted(clue.sign) && !self.is_claimed(clue.entry))
            .copied()
            .collect()
    }

    pub(super) fn open_clues_within(
        &self,
        time: Range<i64>,
        is_wanted: impl Fn(Sign) -> bool,
    ) -> Vec<StoredClue> {
        let is_earlier = |at: usize| self.store.time(self.clues[at].entry) < time.start;
        let later = self.clues[partition_near(&self.latest_clue, self.clues.len(), is_earlier)..].iter();
        let within = later.take_while(|clue| self.store.time(clue.entry) <= time.end);
        within.filter(|clue| is_wanted(clue.sign) && !self.is_claimed(clue.entry)).copied().collect()
    }

    /// The runs of `clues` that share a key and follow each other within `gap`.
    pub(super) fn episodes<K: Ord>(
        &self,
        clues: Vec<StoredClue>,
        gap: i64,
        key: impl Fn(&StoredClue) -> K,
    ) -> Vec<Vec<StoredClue>> {
        episodes(clues, gap, key, |clue| self.store.time(clue.entry)..self.store.time(clue.entry)).collect()
    }

    pub(super) fn time_of(&self, clues: &[StoredClue]) -> Range<i64> {
        span(clues.iter().map(|clue| self.store.time(clue.entry)..self.store.time(clue.entry)))
    }

    /// Records a finding, and claims its lines. `waits` are claimed apart, since a request can wait for two things.
    pub(super) fn report(&mut self, report: Report, waits: &[Wait], lines: &[EntryId]) {
        let store = self.store;
        let requests = || waits.iter().filter(|wait| store.bars.is_request(wait.bar));
        let waited_us = requests().fold(0_i64, |sum, wait| {
            sum.saturating_add(
                wait.end.min(report.time.end).saturating_sub(wait.start.max(report.time.start)).max(0),
            )
        });
        let failures = requests().filter(|wait| store.bars.about.get(wait.bar).has_failed()).count();
        let Report { kind, time, confidence, culprit, title, detail, next_check, harm } = report;
        let advice = Advice { culprit, detail, next_check };
        let advice = self.advice.get(&advice).cloned().unwrap_or_else(|| {
            let advice = Arc::new(advice);
            self.advice.insert(advice.clone());
            advice
        });
        self.findings.push(Finding {
            kind,
            start: Timestamp(time.start),
            end: Timestamp(time.end),
            title: title.into(),
            confidence,
            advice,
            waited_us,
            harm: kind.base_harm()
                + harm
                + waited_us as f64 / SECOND as f64 * if kind == Kind::Unexplained { 0.5 } else { 1.0 }
                + 5.0 * failures as f64,
            members: waits.iter().map(|wait| wait.entry).chain(lines.iter().copied()).collect(),
            waits: waits.len() as u32,
        });
        self.claim(lines.iter().copied());
    }
}

pub(super) fn entries_of(clues: &[StoredClue]) -> Vec<EntryId> {
    clues.iter().map(|clue| clue.entry).collect()
}

impl Wait {
    pub(super) fn time(&self) -> Range<i64> {
        self.start..self.end
    }

    pub(super) fn duration(&self) -> i64 {
        self.end - self.start
    }
}
