//! The whole log in a fixed number of time buckets, for the overview strip.

use super::event_class;
use crate::extract::call::SLOW;
use crate::extract::segments::Spent;
use crate::model::{BarId, Role, Store, Window, for_each_below};
use crate::query::Matches;

pub(crate) const BUCKETS: usize = 4096;
/// Places are counted in parts of a bucket.
const FRACTION_BITS: u32 = 24;
const WHOLE: i64 = 1 << FRACTION_BITS;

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
        // In integers, since wasm is slow to convert floats. The product stays below 2^60.
        let coarseness = whole.len().ilog2().saturating_sub(30);
        let scale = ((BUCKETS as i64) << (2 * FRACTION_BITS)) / (whole.len() >> coarseness);
        let place = |time: i64| {
            ((((time - whole.start).max(0).min(whole.len()) >> coarseness) * scale) >> FRACTION_BITS)
                .min((BUCKETS as i64 - 1) * WHOLE)
        };
        let bucket = |place: i64| (place >> FRACTION_BITS) as usize;

        let mut entries = vec![[0; 3]; BUCKETS];
        matches.for_each(store, |entry| {
            entries[bucket(place(store.time(entry)))][event_class(store.entries.severity.get(entry))] += 1
        });

        // Each edge changes the count from its own bucket on, so a long trace costs no more
        // than a short one.
        let mut changes = vec![[0_i64; Spent::ALL.len()]; BUCKETS + 1];
        for_each_below(bars.len() as u32, |at| {
            let bar = bars[at as usize];
            if !store.bars.is_work(bar) || (has_slow && !is_slow(bar)) {
                return;
            }
            let origin = store.bars.start.get(bar);
            let mut from = place(origin);
            for segment in store.bars.segments(bar) {
                let (to, spent) = (place(origin + segment.end), segment.spent as usize);
                changes[bucket(from)][spent] += WHOLE - from % WHOLE;
                changes[bucket(from) + 1][spent] += from % WHOLE;
                changes[bucket(to)][spent] -= WHOLE - to % WHOLE;
                changes[bucket(to) + 1][spent] -= to % WHOLE;
                from = to;
            }
        });
        let mut level = [0; Spent::ALL.len()];
        let waiting = changes[..BUCKETS].iter().map(|change| {
            level = std::array::from_fn(|spent| level[spent] + change[spent]);
            level.map(|count| count as f32 / WHOLE as f32)
        });
        Self { waiting: waiting.collect(), entries }
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::fixtures::{get, store};
    use crate::model::Window;
    use crate::view::index::{BUCKETS, whole};

    #[test]
    fn the_buckets_add_up_to_the_time_waited() {
        for later_ms in [2000, 50_000_000] {
            let store = store(&(get("a", 0, 3000) + &get("b", later_ms, 1500)));
            let calls: f32 = whole(&store).density(&store).waiting.iter().flatten().sum();
            let waited_ms = calls * Window::around_log(store.extent()).len() as f32 / BUCKETS as f32 / 1000.0;
            assert!((waited_ms - 4500.0).abs() < 1.0, "{waited_ms}");
        }
    }
}
