//! Bars packed into rows, so that none hides another.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::peaks::Peaks;
use super::series::Series;
use crate::store::{BarId, Store, for_each_below};

/// Looking through this many tracks is quicker than keeping them in heaps.
const TRACKS_SEARCHED: usize = 24;

/// Bars in start order that do not overlap.
#[derive(Debug, Default)]
pub(crate) struct Track {
    bars: Series,
    longest: Peaks,
}

/// Gives each bar the topmost track that is free when it starts.
pub(super) fn pack(store: &Store, bars: &[BarId]) -> Vec<Track> {
    let (mut tracks, mut first_ends) = (Vec::<Vec<BarId>>::new(), [i64::MIN; TRACKS_SEARCHED]);
    let mut busy: BinaryHeap<Reverse<(i64, usize)>> = BinaryHeap::new();
    let mut free: BinaryHeap<Reverse<usize>> = BinaryHeap::new();
    for_each_below(bars.len() as u32, |at| {
        let bar = bars[at as usize];
        let Range { start, end } = store.bars.time(bar);
        let track = first_ends.iter().position(|&end| end < start).inspect(|&track| first_ends[track] = end);
        let track = track.unwrap_or_else(|| {
            while let Some(&Reverse((_, track))) = busy.peek().filter(|Reverse((end, _))| *end < start) {
                busy.pop();
                free.push(Reverse(track));
            }
            let track = free.pop().map_or(tracks.len(), |Reverse(track)| track);
            busy.push(Reverse((end, track)));
            track
        });
        match tracks.get_mut(track) {
            Some(bars) => bars.push(bar),
            None => tracks.push(vec![bar]),
        }
    });
    let finish = |bars: Vec<BarId>| Track {
        longest: Peaks::build(bars.len(), |at| store.bars.duration(bars[at])),
        bars: Series::new(bars, |bar| store.bars.start.get(bar)),
    };
    tracks.into_iter().map(finish).collect()
}

impl Track {
    pub(crate) fn bar(&self, position: usize) -> BarId {
        self.bars.ids[position]
    }

    /// The first position from `from` on whose bar starts at `time` or later.
    pub(crate) fn first_starting(&self, store: &Store, from: usize, time: i64) -> usize {
        self.bars.first_from(from, time, |bar| store.bars.start.get(bar))
    }

    /// The positions of the bars that overlap a time window.
    pub(crate) fn within(&self, store: &Store, start: i64, end: i64) -> Range<usize> {
        let first = self.first_starting(store, 0, start);
        let reaches_in = first > 0 && store.bars.end.get(self.bar(first - 1)) >= start;
        first - usize::from(reaches_in)..self.first_starting(store, first, end + 1)
    }

    /// With its length.
    pub(crate) fn longest(&self, store: &Store, positions: Range<usize>) -> Option<(BarId, i64)> {
        self.longest
            .best(positions, |at| store.bars.duration(self.bar(at)))
            .map(|(at, length)| (self.bar(at), length))
    }

    pub(crate) fn holds(&self, store: &Store, bar: BarId) -> bool {
        self.bars.ids.get(self.first_starting(store, 0, store.bars.start.get(bar))) == Some(&bar)
    }
}
