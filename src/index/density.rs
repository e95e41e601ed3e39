//! The whole log in a fixed number of time buckets, for the overview strip.

use super::{Matches, event_class};
use crate::analysis::attribution::Spent;
use crate::scene::Window;
use crate::store::{BarId, Role, SLOW, Store, for_each_below};

pub(crate) const BUCKETS: usize = 4096;

#[derive(Debug)]
pub(crate) struct Density {
    /// The mean number of traces in progress, by what they were waiting for.
    pub(crate) waiting: Vec<[f32; Spent::ALL.len()]>,
    /// Info, warning and error entries.
    pub(crate) entries: Vec<[u32; 3]>,
}

impl Density {
    /// Of a store that is still being filled, and so has joined nothing yet.
    pub(crate) fn so_far(store: &Store) -> Self {
        Self::build(store, &Matches::All, &store.bars.all(|_| true))
    }

    /// Of `bars`, only the server's slow calls count, if there are any.
    pub(super) fn build(store: &Store, matches: &Matches, bars: &[BarId]) -> Self {
        let is_slow = |bar| {
            store.bars.duration(bar) >= SLOW
                && (store.bars.is_request(bar)
                    || store.processes.get(store.process_of(bar)).role == Role::Apiserver)
        };
        let has_slow = bars.iter().any(|&bar| store.bars.is_work(bar) && is_slow(bar));
        let whole = Window::around_log(store.extent());
        let buckets_per_micro = BUCKETS as f64 / whole.len() as f64;
        let bucket_at =
            |time: i64| (time.clamp(whole.start, whole.end) - whole.start) as f64 * buckets_per_micro;
        let split = |time: i64| {
            let at = bucket_at(time);
            if at < BUCKETS as f64 - 1.0 {
                (at as usize, at - f64::from(at as u32))
            } else {
                (BUCKETS - 1, 0.0)
            }
        };

        let mut entries = vec![[0; 3]; BUCKETS];
        matches.for_each(store, |entry| {
            entries[split(store.time(entry)).0][event_class(store.entries.severity.get(entry))] += 1
        });

        // Each edge changes the count from its own bucket on, so a long trace costs no more
        // than a short one.
        let mut changes = vec![[0.0; Spent::ALL.len()]; BUCKETS + 1];
        for_each_below(bars.len() as u32, |at| {
            let bar = bars[at as usize];
            if !store.bars.is_work(bar) || (has_slow && !is_slow(bar)) {
                return;
            }
            let origin = store.bars.start.get(bar);
            let mut from = split(origin);
            for segment in store.bars.segments(bar) {
                let (to, spent) = (split(origin + segment.end), segment.spent as usize);
                changes[from.0][spent] += 1.0 - from.1;
                changes[from.0 + 1][spent] += from.1;
                changes[to.0][spent] -= 1.0 - to.1;
                changes[to.0 + 1][spent] -= to.1;
                from = to;
            }
        });
        let mut level = [0.0_f64; Spent::ALL.len()];
        let waiting = changes[..BUCKETS].iter().map(|change| {
            level = std::array::from_fn(|spent| level[spent] + change[spent]);
            level.map(|count| if count > 1e-7 { count as f32 } else { 0.0 })
        });
        Self { waiting: waiting.collect(), entries }
    }
}
