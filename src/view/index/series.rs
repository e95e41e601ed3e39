//! Ids in time order, with a fast search by time.

use std::ops::Range;

use crate::model::for_each_below;

const SAMPLED: usize = 8;

/// Span or entry ids, sorted by time. Every call must pass the time function that it was built with.
#[derive(Debug, Default)]
pub(crate) struct Series {
    pub(crate) ids: Vec<u32>,
    /// Every [`SAMPLED`]th time. Searching the store's columns instead would miss the CPU cache at each step.
    samples: Vec<i64>,
}

impl Series {
    pub(super) fn new(mut ids: Vec<u32>, time: impl Fn(u32) -> i64) -> Self {
        let mut samples = Vec::with_capacity(ids.len().div_ceil(SAMPLED));
        for_each_below(ids.len().div_ceil(SAMPLED) as u32, |at| {
            samples.push(time(ids[at as usize * SAMPLED]))
        });
        ids.shrink_to_fit();
        Self { ids, samples }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, id: u32, time: i64) {
        if self.ids.len().is_multiple_of(SAMPLED) {
            self.samples.push(time);
        }
        self.ids.push(id);
    }

    /// The first position from `from` on whose time is `limit` or later. Fastest when it is close to `from`.
    #[inline]
    pub(crate) fn first_from(&self, from: usize, limit: i64, time: impl Fn(u32) -> i64) -> usize {
        let (first, mut reach) = (from / SAMPLED, 1);
        let later = self.samples.get(first..).unwrap_or_default();
        while later.get(reach).is_some_and(|&sample| sample < limit) {
            reach *= 4;
        }
        let passed = first
            + reach / 4
            + later[reach / 4..reach.min(later.len())].partition_point(|&sample| sample < limit);
        let start = (passed.saturating_sub(1) * SAMPLED).max(from);
        let unsure = self.ids.get(start..self.ids.len().min(passed * SAMPLED)).unwrap_or_default();
        start + unsure.partition_point(|&id| time(id) < limit)
    }

    /// The positions whose times lie from `start` to `end`, both included.
    pub(crate) fn within(&self, start: i64, end: i64, time: impl Fn(u32) -> i64) -> Range<usize> {
        let first = self.first_from(0, start, &time);
        first..self.first_from(first, end + 1, &time)
    }
}

#[cfg(test)]
mod tests {
    use super::Series;

    #[test]
    fn agrees_with_a_scan_from_every_place() {
        let time = |id: u32| i64::from(id * id / 150);
        for len in [0, 1, 8, 9, 150] {
            let series = Series::new((0..len).collect(), time);
            for from in 0..=len {
                for limit in -1..152 {
                    let expected = (from..len).find(|&id| time(id) >= limit).unwrap_or(len);
                    assert_eq!(series.first_from(from as usize, limit, time), expected as usize);
                }
            }
        }
    }
}
