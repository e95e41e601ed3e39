//! Bars packed into rows, so that none hides another.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::range_max::{Foothills, Peaks};
use super::series::Series;
use crate::model::{BarId, Store};

/// Looking through this many tracks is quicker than keeping them in heaps.
const TRACKS_SEARCHED: usize = 24;

/// Bars in start order that do not overlap.
#[derive(Debug, Default)]
pub(crate) struct Track {
    bars: Series,
    longest: Peaks,
}

/// Takes bars in start order, and gives each the topmost track that is free when it starts.
#[derive(Debug, Default)]
pub(super) struct Packer {
    tracks: Vec<(Series, Foothills)>,
    /// Until when each of the first tracks is busy.
    first_ends: Vec<i64>,
    /// The further tracks.
    busy: BinaryHeap<Reverse<(i64, usize)>>,
    free: BinaryHeap<Reverse<usize>>,
}

impl Packer {
    #[inline(always)]
    pub(super) fn add(&mut self, bar: BarId, Range { start, end }: Range<i64>) {
        let track = match self.first_ends.iter().position(|&end| end < start) {
            Some(track) => track,
            None => self.further_track(start, end),
        };
        self.first_ends.get_mut(track).into_iter().for_each(|busy_until| *busy_until = end);
        let (bars, lengths) = &mut self.tracks[track];
        bars.push(bar, start);
        lengths.push(end - start);
    }

    #[inline(never)]
    fn further_track(&mut self, start: i64, end: i64) -> usize {
        while let Some(&Reverse((_, track))) = self.busy.peek().filter(|Reverse((end, _))| *end < start) {
            self.busy.pop();
            self.free.push(Reverse(track));
        }
        let track = self.free.pop().map_or(self.tracks.len(), |Reverse(track)| track);
        self.tracks.resize_with(self.tracks.len().max(track + 1), Default::default);
        if track < TRACKS_SEARCHED {
            self.first_ends.push(end)
        } else {
            self.busy.push(Reverse((end, track)))
        }
        track
    }

    pub(super) fn len(&self) -> usize {
        self.tracks.iter().map(|(bars, _)| bars.ids.len()).sum()
    }

    /// A track at a time.
    pub(super) fn bars(&self) -> impl Iterator<Item = BarId> {
        self.tracks.iter().flat_map(|(bars, _)| &bars.ids).copied()
    }

    pub(super) fn finish(self) -> Vec<Track> {
        let finish = |(mut bars, lengths): (Series, Foothills)| {
            bars.ids.shrink_to_fit();
            Track { bars, longest: lengths.finish() }
        };
        self.tracks.into_iter().map(finish).collect()
    }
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

#[cfg(test)]
mod tests {
    use super::Packer;

    #[test]
    fn each_bar_gets_the_topmost_free_track_however_many_there_are() {
        let (mut packer, mut expected, mut ends) = (Packer::default(), Vec::<Vec<u32>>::new(), Vec::new());
        for bar in 0..600 {
            let start = i64::from(bar / 2);
            let end = start + i64::from(bar * 37 % 61);
            packer.add(bar, start..end);
            let track = ends.iter().position(|&end| end < start).unwrap_or(ends.len());
            ends.resize(ends.len().max(track + 1), 0);
            expected.resize(ends.len(), Vec::new());
            ends[track] = end;
            expected[track].push(bar);
        }
        assert!(expected.len() > super::TRACKS_SEARCHED);
        assert_eq!(Vec::from_iter(packer.finish().into_iter().map(|track| track.bars.ids)), expected);
    }
}
