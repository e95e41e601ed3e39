//! Requests in groups, with their percentiles.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::base::wording::{duration, grouped};
use crate::extract::{Breakdown, Dimension, Origin, TimeCategory};
use crate::model::{Name, SpanId, Store, for_each_below};
use crate::syntax::trace::vocabulary::webhook_in;

const MOST_ROWS: usize = 200;
pub(crate) const SLOW_ONLY: &str = "Traces are the only source here, and they record only requests over 500 ms. So these are percentiles of slow requests, not of all.";

pub(crate) const FIGURES: [&str; 6] = ["count", "p50", "p95", "max", "total", "errors"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SortOrder {
    /// The column to sort by: an index into [`FIGURES`], or `None` for the name.
    pub(crate) figure: Option<usize>,
    pub(crate) is_ascending: bool,
}

impl Default for SortOrder {
    fn default() -> Self {
        Self { figure: Some(4), is_ascending: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RequestTable {
    pub(crate) by: Dimension,
    pub(crate) rows: Vec<Group>,
    pub(crate) rows_left_out: usize,
    pub(crate) is_slow_only: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Group {
    /// `None` for the requests that have no such value.
    pub(crate) name: Option<String>,
    pub(crate) figures: [i64; FIGURES.len()],
    pub(crate) breakdown: Breakdown,
}

impl Group {
    pub(crate) fn cells(&self) -> [String; FIGURES.len()] {
        let [count, p50, p95, max, total, errors] = self.figures;
        [
            grouped(count as u64),
            duration(p50),
            duration(p95),
            duration(max),
            duration(total),
            grouped(errors as u64),
        ]
    }
}

impl RequestTable {
    /// `requests` must not include watches or streams.
    pub(crate) fn new(store: &Store, requests: &[SpanId], by: Dimension, order: SortOrder) -> Self {
        let mut tallies = Tallies::default();
        for_each_below(requests.len() as u32, |at| tallies.add(store, requests[at as usize], by));
        let mut rows = Vec::from_iter(tallies.all.into_iter().map(Tally::finish));
        rows.sort_by_key(|group| {
            (order.figure.and_then(|at| group.figures.get(at).copied()), group.name.clone())
        });
        if !order.is_ascending {
            rows.reverse();
        }
        let rows_left_out = rows.drain(rows.len().min(MOST_ROWS)..).count();
        Self {
            by,
            rows,
            rows_left_out,
            is_slow_only: store.summary.requests > 0
                && (!store.sources.include_fast_requests()
                    || matches!(by.spec().origin, Origin::WebhookSteps)),
        }
    }
}

#[derive(Default)]
struct Tally<'a> {
    name: Option<&'a str>,
    durations: Vec<i64>,
    errors: i64,
    breakdown: Breakdown,
}

#[derive(Default)]
struct Tallies<'a> {
    all: Vec<Tally<'a>>,
    /// Merges groups by their text, since a webhook that both mutates and validates has two step names.
    by_text: HashMap<Option<&'a str>, usize>,
    by_name: HashMap<Option<Name>, usize>,
}

impl<'a> Tallies<'a> {
    #[inline]
    fn add(&mut self, store: &'a Store, span: SpanId, by: Dimension) {
        let attributes = store.spans.attributes(span);
        let name = match by.spec().origin {
            Origin::Call(_) => attributes.get(by),
            // Webhook rows time the webhook calls, and not the whole requests.
            Origin::WebhookSteps => {
                for step in store.spans.steps(span) {
                    if let Some(webhook) = webhook_in(store.names.text(step.name)) {
                        let mut breakdown = Breakdown::default();
                        breakdown.add(TimeCategory::Webhook, step.end - step.start);
                        self.count(Some(step.name), &|| Some(webhook), breakdown, attributes.has_failed());
                    }
                }
                return;
            }
        };
        self.count(name, &|| store.text(name), store.spans.breakdown(span), attributes.has_failed());
    }

    fn count(
        &mut self,
        name: Option<Name>,
        text: &dyn Fn() -> Option<&'a str>,
        breakdown: Breakdown,
        has_failed: bool,
    ) {
        let at = *self.by_name.entry(name).or_insert_with(|| {
            *self.by_text.entry(text()).or_insert_with(|| {
                self.all.push(Tally { name: text(), ..Tally::default() });
                self.all.len() - 1
            })
        });
        let tally = &mut self.all[at];
        tally.durations.push(breakdown.total());
        tally.errors += i64::from(has_failed);
        tally.breakdown.add_all(breakdown);
    }
}

impl Tally<'_> {
    fn finish(mut self) -> Group {
        // Nearest-rank percentiles, so each is a time that some request really took.
        let count = self.durations.len();
        let mut percentile = |share: u64| {
            *self.durations.select_nth_unstable((count as u64 * share).div_ceil(100) as usize - 1).1
        };
        let figures = [
            count as i64,
            percentile(50),
            percentile(95),
            percentile(100),
            self.breakdown.total(),
            self.errors,
        ];
        Group { name: self.name.map(str::to_owned), figures, breakdown: self.breakdown }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::fixtures::{get, store};

    #[test]
    fn only_a_log_with_requests_has_a_remark_on_their_source() {
        let is_slow_only = |log: &str| {
            RequestTable::new(&store(log), &[], Dimension::Client, SortOrder::default()).is_slow_only
        };
        assert!(is_slow_only(&get("kubelet", 0, 900)));
        assert!(!is_slow_only("I0304 09:00:00.000000       1 demo.go:1] Quiet\n"));
    }
}
