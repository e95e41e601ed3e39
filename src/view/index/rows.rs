//! The waterfall's rows: traces in start order.

use std::ops::Range;

use super::range_max::Peaks;
use crate::model::{BarId, Store, for_each_below, partition_point};

#[derive(Debug)]
pub(crate) struct Rows {
    bars: Vec<BarId>,
    /// `lines_before[i]` is the number of lines that the rows before row `i` fill.
    lines_before: Vec<u32>,
    latest_end: Peaks,
}

/// The rows that overlap a time window.
#[derive(Debug)]
pub(crate) struct Visible<'a> {
    rows: &'a Rows,
    /// Rows that began before the window, each with the lines that precede it.
    early: Vec<(usize, u32)>,
    early_lines: u32,
    /// Rows that begin inside it.
    inside: Range<usize>,
}

impl Rows {
    pub(super) fn build(store: &Store, all: &[BarId]) -> Self {
        let (mut bars, mut lines_before, mut lines) =
            (Vec::with_capacity(all.len()), Vec::with_capacity(all.len() + 1), 0);
        lines_before.push(0);
        for_each_below(all.len() as u32, |at| {
            let bar = all[at as usize];
            if store.bars.is_work(bar) {
                lines += Self::lines(store, bar);
                bars.push(bar);
                lines_before.push(lines);
            }
        });
        let latest_end = Peaks::build(bars.len(), |row| store.bars.end.get(bars[row]));
        Self { bars, lines_before, latest_end }
    }

    /// One for the trace and one for each level beneath it, but always room for a two-line label.
    #[inline]
    fn lines(store: &Store, bar: BarId) -> u32 {
        1 + u32::from(store.bars.about.get(bar).levels).max(1)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.bars.is_empty()
    }

    pub(crate) fn within(&self, store: &Store, start: i64, end: i64) -> Visible<'_> {
        let starting_before = |time| self.bars.partition_point(|&bar| store.bars.start.get(bar) < time);
        let inside = starting_before(start)..starting_before(end);

        let end_of = |row: usize| store.bars.end.get(self.bars[row]);
        let (mut early, mut unsearched) = (Vec::new(), Vec::from_iter(Some(0..inside.start)));
        while let Some(range) = unsearched.pop() {
            if let Some((row, _)) =
                self.latest_end.best(range.clone(), end_of).filter(|&(_, end)| end > start)
            {
                early.push((row, 0));
                unsearched.extend([range.start..row, row + 1..range.end]);
            }
        }
        early.sort_by_key(|&(row, _)| row);
        let mut early_lines = 0;
        for (row, lines_before) in &mut early {
            *lines_before = early_lines;
            early_lines += self.lines_before[*row + 1] - self.lines_before[*row];
        }
        Visible { rows: self, early, early_lines, inside }
    }
}

impl Visible<'_> {
    pub(crate) fn len(&self) -> usize {
        self.early.len() + self.inside.len()
    }

    pub(super) fn bars(&self) -> Vec<BarId> {
        let mut bars = Vec::from_iter(self.early.iter().map(|&(row, _)| self.rows.bars[row]));
        bars.extend_from_slice(self.rows.bars.get(self.inside.clone()).unwrap_or_default());
        bars
    }

    pub(crate) fn bar(&self, position: usize) -> BarId {
        let row = self
            .early
            .get(position)
            .map_or_else(|| self.inside.start + position - self.early.len(), |&(row, _)| row);
        self.rows.bars[row]
    }

    /// The lines above a position, which may be one past the last.
    pub(crate) fn lines_before(&self, position: usize) -> u32 {
        self.early.get(position).map_or_else(
            || {
                let inside = &self.rows.lines_before[self.inside.start..];
                self.early_lines + inside[position - self.early.len()] - inside[0]
            },
            |&(_, lines)| lines,
        )
    }

    /// The position that a bar has, or would have.
    pub(crate) fn position_of(&self, store: &Store, bar: BarId) -> usize {
        let order = |bar| (store.bars.start.get(bar), bar);
        partition_point(self.len(), |position| order(self.bar(position)) < order(bar))
    }
}
