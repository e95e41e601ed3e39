//! Traces that end together. Requests that start apart and finish at once were held up by the
//! same thing; a moment states that much and names no cause.

use std::cmp::Reverse;
use std::ops::Range;

use super::peaks::Peaks;
use crate::store::{BarId, Store};
use crate::time::MILLISECOND;

/// A backlog drains over some tens of milliseconds once its hold-up is gone.
const LARGEST_GAP: i64 = 50 * MILLISECOND;
/// Stops a steady stream of slow requests from chaining into one moment.
const LONGEST_DRAIN: i64 = 250 * MILLISECOND;
/// Fewer than this can end together by chance.
const CROWD: usize = 3;
const RANKED: usize = 30;

#[derive(Clone, Debug)]
pub(crate) struct Moment {
    /// When its earliest trace began.
    pub(crate) start: i64,
    /// When its first trace ended.
    pub(crate) release: i64,
    pub(crate) end: i64,
    /// The durations of its traces, summed.
    pub(crate) waited: i64,
    members: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct Moments {
    by_end: Vec<BarId>,
    /// Those with the most waiting, of any size, worst first.
    pub(crate) worst: Vec<Moment>,
    /// Those of several traces, in time order.
    crowds: Vec<Moment>,
    worst_crowd: Peaks,
}

impl Moment {
    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }
}

impl Moments {
    pub(super) fn build(store: &Store, traces: &[BarId]) -> Self {
        let mut by_end = traces.to_vec();
        by_end.sort_by_key(|&bar| store.bars.end.get(bar));

        let (mut worst, mut crowds) = (Vec::<Moment>::new(), Vec::new());
        let mut next = 0;
        while next < by_end.len() {
            let moment = gather(store, &by_end, next);
            next = moment.members.end;
            let rank = worst.partition_point(|other| Reverse(other.waited) <= Reverse(moment.waited));
            if rank < RANKED {
                worst.insert(rank, moment.clone());
                worst.truncate(RANKED);
            }
            if moment.len() >= CROWD {
                crowds.push(moment);
            }
        }
        let worst_crowd = Peaks::build(crowds.len(), |at| crowds[at].waited);
        Self { by_end, worst, crowds, worst_crowd }
    }

    pub(crate) fn members(&self, moment: &Moment) -> &[BarId] {
        &self.by_end[moment.members.clone()]
    }

    pub(crate) fn slowest(&self, store: &Store, moment: &Moment) -> BarId {
        self.members(moment).iter().copied().max_by_key(|&bar| store.bars.duration(bar)).unwrap_or_default()
    }

    /// Of the crowds that end in a span of time, the one with the most waiting.
    pub(crate) fn worst_crowd(&self, time: Range<i64>) -> Option<&Moment> {
        let ending_before = |time| self.crowds.partition_point(|moment| moment.end < time);
        let positions = ending_before(time.start)..ending_before(time.end);
        self.worst_crowd.best(positions, |at| self.crowds[at].waited).map(|at| &self.crowds[at])
    }

    /// The first crowd that ends at or after `time`.
    pub(crate) fn next_crowd(&self, time: i64) -> Option<&Moment> {
        self.crowds.get(self.crowds.partition_point(|moment| moment.end < time))
    }
}

fn gather(store: &Store, by_end: &[BarId], first: usize) -> Moment {
    let release = store.bars.end.get(by_end[first]);
    let mut moment = Moment { start: release, release, end: release, waited: 0, members: first..first };
    for &bar in &by_end[first..] {
        let end = store.bars.end.get(bar);
        if end - moment.end > LARGEST_GAP || end - release > LONGEST_DRAIN {
            break;
        }
        moment.start = moment.start.min(store.bars.start.get(bar));
        moment.end = end;
        moment.waited = moment.waited.saturating_add(store.bars.duration(bar));
        moment.members.end += 1;
    }
    moment
}

#[cfg(test)]
mod tests {
    use crate::index::whole;
    use crate::store::fixtures::{get, outside_log, store};
    use crate::wording::clock;

    fn worst(text: &str) -> Vec<(String, usize)> {
        whole(&store(text))
            .moments
            .worst
            .iter()
            .map(|moment| (clock(moment.release, 2), moment.len()))
            .collect()
    }

    #[test]
    fn ranks_groups_by_their_total_wait() {
        let text = [
            get("a", 0, 1000),
            get("b", 400, 620),
            get("c", 500, 540),
            get("a", 3000, 2000),
            get("b", 4500, 600),
        ];
        assert_eq!(
            worst(&text.concat()),
            [("09:00:01.00".into(), 3), ("09:00:05.00".into(), 1), ("09:00:05.10".into(), 1)]
        );
    }

    #[test]
    fn a_steady_stream_is_not_one_moment() {
        let text: String = (0..100).map(|n| get("a", n * 40, 600)).collect();
        assert_eq!(worst(&text).iter().map(|(_, len)| *len).max(), Some(7));
    }

    #[test]
    fn finds_the_known_groups_of_a_cluster_log() {
        let Some(text) = outside_log("clusters/may-20-flat.log") else { return };
        let found = worst(&text);
        for (time, len) in [("06:02:10.48", 19), ("06:02:48.78", 24), ("06:02:50.92", 15)] {
            assert!(found[..3].contains(&(time.into(), len)), "{time} in {found:?}");
        }
    }
}
