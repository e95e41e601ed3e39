//! Spans packed into rows, so that none hides another.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::range_max::{BlockMaxima, RangeMax};
use super::series::Series;
use crate::model::{SpanId, Store};

/// Looking through this many tracks is quicker than keeping them in heaps.
const TRACKS_SEARCHED: usize = 24;

/// Spans in start order that do not overlap.
#[derive(Debug, Default)]
pub(crate) struct Track {
    spans: Series,
    longest: RangeMax,
}

/// Takes spans in start order, and gives each the topmost track that is free when it starts.
#[derive(Debug, Default)]
pub(super) struct Packer {
    tracks: Vec<(Series, BlockMaxima)>,
    /// Until when each of the first [`TRACKS_SEARCHED`] tracks is busy.
    first_ends: Vec<i64>,
    /// The tracks after those are kept in heaps: the busy ones by end time, the free ones by position.
    busy: BinaryHeap<Reverse<(i64, usize)>>,
    free: BinaryHeap<Reverse<usize>>,
}

impl Packer {
    #[inline(always)]
    pub(super) fn add(&mut self, span: SpanId, Range { start, end }: Range<i64>) {
        let track = match self.first_ends.iter().position(|&end| end < start) {
            Some(track) => track,
            None => self.further_track(start, end),
        };
        self.first_ends.get_mut(track).into_iter().for_each(|busy_until| *busy_until = end);
        let (spans, lengths) = &mut self.tracks[track];
        spans.push(span, start);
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
        self.tracks.iter().map(|(spans, _)| spans.ids.len()).sum()
    }

    /// All the spans, track by track, and so not in start order.
    pub(super) fn spans(&self) -> impl Iterator<Item = SpanId> {
        self.tracks.iter().flat_map(|(spans, _)| &spans.ids).copied()
    }

    pub(super) fn finish(self) -> Vec<Track> {
        let finish = |(mut spans, lengths): (Series, BlockMaxima)| {
            spans.ids.shrink_to_fit();
            Track { spans, longest: lengths.finish() }
        };
        self.tracks.into_iter().map(finish).collect()
    }
}

impl Track {
    pub(crate) fn span(&self, position: usize) -> SpanId {
        self.spans.ids[position]
    }

    /// The first position from `from` on whose span starts at `time` or later.
    pub(crate) fn first_starting(&self, store: &Store, from: usize, time: i64) -> usize {
        self.spans.first_from(from, time, |span| store.spans.start.get(span))
    }

    /// The positions of the spans that overlap a time window.
    pub(crate) fn within(&self, store: &Store, start: i64, end: i64) -> Range<usize> {
        let first = self.first_starting(store, 0, start);
        let reaches_in = first > 0 && store.spans.end.get(self.span(first - 1)) >= start;
        first - usize::from(reaches_in)..self.first_starting(store, first, end + 1)
    }

    /// The longest span among `positions`, and its duration.
    pub(crate) fn longest(&self, store: &Store, positions: Range<usize>) -> Option<(SpanId, i64)> {
        self.longest
            .best(positions, |at| store.spans.duration(self.span(at)))
            .map(|(at, length)| (self.span(at), length))
    }

    pub(crate) fn holds(&self, store: &Store, span: SpanId) -> bool {
        self.spans.ids.get(self.first_starting(store, 0, store.spans.start.get(span))) == Some(&span)
    }
}

#[cfg(test)]
mod tests {
    use super::Packer;

    #[test]
    fn each_span_gets_the_topmost_free_track_however_many_there_are() {
        let (mut packer, mut expected, mut ends) = (Packer::default(), Vec::<Vec<u32>>::new(), Vec::new());
        for span in 0..600 {
            let start = i64::from(span / 2);
            let end = start + i64::from(span * 37 % 61);
            packer.add(span, start..end);
            let track = ends.iter().position(|&end| end < start).unwrap_or(ends.len());
            ends.resize(ends.len().max(track + 1), 0);
            expected.resize(ends.len(), Vec::new());
            ends[track] = end;
            expected[track].push(span);
        }
        assert!(expected.len() > super::TRACKS_SEARCHED);
        assert_eq!(Vec::from_iter(packer.finish().into_iter().map(|track| track.spans.ids)), expected);
    }
}
