use std::ops::Range;

use crate::store::for_each_below;

const FAN_OUT: usize = 8;

/// Finds the item with the greatest key in any range, in logarithmic time; of equals, the last. It does
/// not hold the items: every call must bring the key that it was built with.
#[derive(Debug, Default)]
pub(crate) struct Peaks {
    /// `levels[n][i]` is the best key and position among the `i`th run of `FAN_OUT^(n + 1)` items.
    /// A last, partial run is left out: a search only ever takes whole runs.
    levels: Vec<Vec<Peak>>,
}

type Peak = (i64, u32);

impl Peaks {
    pub(super) fn build(len: usize, key: impl Fn(usize) -> i64) -> Self {
        let (mut levels, mut level) = (Vec::new(), Vec::with_capacity(len / FAN_OUT));
        for_each_below((len / FAN_OUT) as u32, |run| {
            let first = run as usize * FAN_OUT;
            level.extend((first..first + FAN_OUT).map(|at| (key(at), at as u32)).max());
        });
        while !level.is_empty() {
            let above = level.chunks_exact(FAN_OUT).filter_map(|run| run.iter().copied().max()).collect();
            levels.push(std::mem::replace(&mut level, above));
        }
        Self { levels }
    }

    /// Its position and its key.
    pub(super) fn best(&self, range: Range<usize>, key: impl Fn(usize) -> i64) -> Option<(usize, i64)> {
        let mut best = self.best_of_runs(0, range.start.div_ceil(FAN_OUT)..range.end / FAN_OUT);
        for edge in edges(range) {
            // Looking at an item may miss the cache, and its run's peak often shows that there is no need.
            let bound = self.levels.first().and_then(|runs| runs.get(edge.start / FAN_OUT)).copied();
            match bound {
                Some(peak) if edge.contains(&(peak.1 as usize)) => best = best.max(bound),
                Some(_) if bound < best => {}
                _ => best = best.max(edge.map(|at| (key(at), at as u32)).max()),
            }
        }
        best.map(|(key, at)| (at as usize, key))
    }

    fn best_of_runs(&self, level: usize, runs: Range<usize>) -> Option<Peak> {
        let peaks = self.levels.get(level).filter(|_| !runs.is_empty())?;
        let above = self.best_of_runs(level + 1, runs.start.div_ceil(FAN_OUT)..runs.end / FAN_OUT);
        edges(runs).into_iter().fold(above, |best, edge| best.max(peaks[edge].iter().copied().max()))
    }
}

/// The parts of a range before and after its whole runs. Each lies within one run.
#[inline]
fn edges(Range { start, end }: Range<usize>) -> [Range<usize>; 2] {
    let first_end = start.next_multiple_of(FAN_OUT).min(end).max(start);
    [start..first_end, (end / FAN_OUT * FAN_OUT).max(first_end)..end.max(first_end)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_scan_of_every_range() {
        let key = |position: usize| (position as i64 * 7919) % 211;
        for len in [0, 1, 8, 9, 64, 150, 600] {
            let peaks = Peaks::build(len, key);
            for start in 0..=len {
                for end in start..=len {
                    assert_eq!(
                        peaks.best(start..end, key),
                        (start..end).map(|at| (at, key(at))).max_by_key(|&(_, key)| key)
                    );
                }
            }
        }
    }
}
