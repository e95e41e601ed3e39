//! Combines what several entries say about where one request's time went.

use super::breakdown::Breakdown;
use super::segments::{Segment, Spent};
use crate::base::time::MILLISECOND;

/// Two clocks disagree by this much about the same work.
const DISAGREEMENT: i64 = 5 * MILLISECOND;

/// Segments that cover a request in order, with no gap and no overlap.
#[derive(Debug)]
pub(crate) struct Blend(pub(crate) Vec<Segment>);

impl Blend {
    pub(crate) fn unaccounted(duration: i64) -> Self {
        Self(Vec::from_iter((duration > 0).then_some(Segment {
            start: 0,
            end: duration,
            spent: Spent::Unaccounted,
        })))
    }

    /// Paints over it with the segments of a trace that began `offset` after the request.
    pub(crate) fn overlay(&mut self, offset: i64, top: impl Iterator<Item = Segment>) {
        let mut top = top.filter(|segment| segment.spent != Spent::Unaccounted).peekable();
        for Segment { mut start, end, spent } in std::mem::take(&mut self.0) {
            while start < end {
                while top.next_if(|over| over.end + offset <= start).is_some() {}
                let (until, spent) = match top.peek() {
                    Some(over) if over.start + offset <= start => (end.min(over.end + offset), over.spent),
                    over => (over.map_or(end, |over| end.min(over.start + offset)), spent),
                };
                self.push(Segment { start, end: until, spent });
                start = until;
            }
        }
    }

    /// Raises each part to the total that the server measured. A total has no place of its own, so
    /// it takes unaccounted time in the order in which a request runs, and then time that a trace
    /// could only guess at.
    pub(crate) fn honour(&mut self, measured: Breakdown) {
        use Spent::*;
        let guesses: [(Spent, &[Spent]); 5] = [
            (Other, &[]),
            (Queue, &[]),
            (Webhook, &[Other, Storage]),
            (Response, &[Storage, Other]),
            (Storage, &[Other]),
        ];
        for (spent, guesses) in guesses.into_iter().filter(|&(spent, _)| measured.of(spent) > 0) {
            let placed = |blend: &Self, spent| Breakdown::from_iter(blend.0.iter().copied()).of(spent);
            self.recolour(Unaccounted, spent, measured.of(spent) - placed(self, spent));
            for &guess in guesses {
                let (missing, spare) =
                    (measured.of(spent) - placed(self, spent), placed(self, guess) - measured.of(guess));
                if missing > DISAGREEMENT {
                    self.recolour(guess, spent, missing.min(spare));
                }
            }
        }
    }

    /// Takes the earliest such time, or for the response the latest.
    fn recolour(&mut self, from: Spent, to: Spent, amount: i64) {
        let available = Breakdown::from_iter(self.0.iter().copied()).of(from);
        let mut amount = amount.clamp(0, available);
        let mut kept = if to == Spent::Response { available - amount } else { 0 };
        for segment in std::mem::take(&mut self.0) {
            let len = if segment.spent == from { segment.end - segment.start } else { 0 };
            let before = kept.min(len);
            let taken = amount.min(len - before);
            (kept, amount) = (kept - before, amount - taken);
            let (start, end) = (segment.start + before, segment.start + before + taken);
            for part in [
                Segment { end: start, ..segment },
                Segment { start, end, spent: to },
                Segment { start: end, ..segment },
            ] {
                self.push(part);
            }
        }
    }

    fn push(&mut self, segment: Segment) {
        match self.0.last_mut() {
            _ if segment.start == segment.end => {}
            Some(last) if last.spent == segment.spent => last.end = segment.end,
            _ => self.0.push(segment),
        }
    }
}
