//! Range-maximum queries, for finding the longest span or the worst finding in view.

use std::ops::Range;

use crate::model::for_each_below;

const FAN_OUT: usize = 8;

/// Finds the item with the greatest key in any range, in logarithmic time; the last one wins a tie. It does
/// not hold the items, so every call must pass the key function that it was built with.
#[derive(Debug, Default)]
pub(crate) struct RangeMax {
    /// `levels[n][i]` is the best key and position among the `i`th run of `FAN_OUT^(n + 1)` items.
    /// A last, partial run is left out: a search only ever takes whole runs.
    levels: Vec<Vec<Peak>>,
}

type Peak = (i64, u32);
const LOWEST: Peak = (i64::MIN, 0);

/// Builds the lowest level of a [`RangeMax`], one key at a time.
#[derive(Debug, Default)]
pub(super) struct BlockMaxima {
    runs: Vec<Peak>,
    len: u32,
}

impl BlockMaxima {
    #[inline(always)]
    pub(super) fn push(&mut self, key: i64) {
        match self.runs.last_mut() {
            Some(best) if !(self.len as usize).is_multiple_of(FAN_OUT) => {
                *best = higher(*best, (key, self.len))
            }
            _ => self.runs.push((key, self.len)),
        }
        self.len += 1;
    }

    pub(super) fn finish(self) -> RangeMax {
        let (mut levels, mut level) = (Vec::new(), self.runs);
        level.truncate(self.len as usize / FAN_OUT);
        level.shrink_to_fit();
        while !level.is_empty() {
            let above =
                level.chunks_exact(FAN_OUT).map(|run| run.iter().copied().fold(LOWEST, higher)).collect();
            levels.push(std::mem::replace(&mut level, above));
        }
        RangeMax { levels }
    }
}

impl RangeMax {
    pub(super) fn build(len: usize, key: impl Fn(usize) -> i64) -> Self {
        let mut maxima = BlockMaxima { runs: Vec::with_capacity(len.div_ceil(FAN_OUT)), len: 0 };
        for_each_below(len as u32, |at| maxima.push(key(at as usize)));
        maxima.finish()
    }

    /// The position and the key of the greatest item in `range`.
    #[inline]
    pub(super) fn best(&self, range: Range<usize>, key: impl Fn(usize) -> i64) -> Option<(usize, i64)> {
        let mut best = self.best_of_runs(range.start.div_ceil(FAN_OUT)..range.end / FAN_OUT);
        for edge in edges(range.clone()) {
            // Reading an item may miss the CPU cache, and its run's maximum often makes that unnecessary.
            match self.levels.first().and_then(|runs| runs.get(edge.start / FAN_OUT)) {
                Some(&peak) if edge.contains(&(peak.1 as usize)) => best = higher(best, peak),
                Some(&peak) if higher(best, peak).1 != peak.1 => {}
                _ => {
                    for at in edge {
                        best = higher(best, (key(at), at as u32));
                    }
                }
            }
        }
        (!range.is_empty()).then_some((best.1 as usize, best.0))
    }

    fn best_of_runs(&self, mut runs: Range<usize>) -> Peak {
        let mut best = LOWEST;
        for peaks in &self.levels {
            if runs.is_empty() {
                break;
            }
            for edge in edges(runs.clone()) {
                for &peak in &peaks[edge] {
                    best = higher(best, peak);
                }
            }
            runs = runs.start.div_ceil(FAN_OUT)..runs.end / FAN_OUT;
        }
        best
    }
}

#[inline(always)]
fn higher(one: Peak, other: Peak) -> Peak {
    if (other.0 > one.0) | ((other.0 == one.0) & (other.1 >= one.1)) { other } else { one }
}

/// The parts of a range before and after its whole runs. Each lies within one run.
#[inline(always)]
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
            let peaks = RangeMax::build(len, key);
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
