use std::ops::Range;

const FAN_OUT: usize = 8;

/// Finds the item with the greatest key in any range, in logarithmic time. It holds only
/// positions: every call must bring the key that it was built with.
#[derive(Debug, Default)]
pub(crate) struct Peaks {
    /// `levels[n][i]` is the best position among the `i`th run of `FAN_OUT^(n + 1)` items.
    levels: Vec<Vec<u32>>,
}

impl Peaks {
    pub(super) fn build(len: usize, key: impl Fn(usize) -> i64) -> Self {
        let mut peaks = Self::default();
        let mut below = len;
        while below > FAN_OUT {
            let level = peaks.levels.len();
            let best_of_run = |run: usize| {
                let members = (run * FAN_OUT..(run + 1) * FAN_OUT).map(|at| peaks.position(level, at));
                members.max_by_key(|&position| key(position)).unwrap_or_default() as u32
            };
            // A last, partial run is left out: a search only ever takes whole runs.
            let runs: Vec<u32> = (0..below / FAN_OUT).map(best_of_run).collect();
            below = runs.len();
            peaks.levels.push(runs);
        }
        peaks
    }

    pub(super) fn best(&self, range: Range<usize>, key: impl Fn(usize) -> i64) -> Option<usize> {
        let Range { mut start, mut end } = range;
        let mut best = None;
        for level in 0..=self.levels.len() {
            let (first_run, runs_end) = (start.div_ceil(FAN_OUT), end / FAN_OUT);
            let climbs = level < self.levels.len() && first_run < runs_end;
            let edges = if climbs {
                (start..first_run * FAN_OUT).chain(runs_end * FAN_OUT..end)
            } else {
                (start..end).chain(0..0)
            };
            best = edges.map(|at| self.position(level, at)).chain(best).max_by_key(|&position| key(position));
            if !climbs {
                break;
            }
            (start, end) = (first_run, runs_end);
        }
        best
    }

    fn position(&self, level: usize, at: usize) -> usize {
        level.checked_sub(1).map_or(at, |stored| self.levels[stored][at] as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_scan_of_every_range() {
        let key = |position: usize| (position as i64 * 7919) % 211;
        for len in [0, 1, 8, 9, 64, 150] {
            let peaks = Peaks::build(len, key);
            for start in 0..=len {
                for end in start..=len {
                    assert_eq!(peaks.best(start..end, key), (start..end).max_by_key(|&at| key(at)));
                }
            }
        }
    }
}
