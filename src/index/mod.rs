//! Orders and aggregates over the entries that match the query, built once so that drawing any
//! part of them costs only as much as the screen shows.

mod density;
mod lanes;
mod moments;
mod peaks;
mod rows;

pub(crate) use density::{BUCKETS, Density};
pub(crate) use lanes::{Grouping, Lane, Lanes, Track, event_class};
pub(crate) use moments::{Moment, Moments};
pub(crate) use rows::{Rows, Visible};

use crate::store::{BarId, BarKind, EntryId, Store};

/// The entries that the query lets through, in log order.
#[derive(Clone, Debug)]
pub(crate) enum Matches {
    All(u32),
    Only(Vec<EntryId>),
}

impl Matches {
    pub(crate) fn len(&self) -> u32 {
        match self {
            Self::All(len) => *len,
            Self::Only(entries) => entries.len() as u32,
        }
    }

    pub(crate) fn get(&self, position: u32) -> EntryId {
        match self {
            Self::All(_) => position,
            Self::Only(entries) => entries[position as usize],
        }
    }

    /// The entry's position, or the position that it would have.
    pub(crate) fn position(&self, entry: EntryId) -> Result<u32, u32> {
        match self {
            Self::All(_) => Ok(entry),
            Self::Only(entries) => entries.binary_search(&entry).map(|at| at as u32).map_err(|at| at as u32),
        }
    }

    /// The entry `rows` away from another, which need not match itself. It stops at the ends.
    pub(crate) fn neighbour(&self, from: Option<EntryId>, rows: i32) -> Option<EntryId> {
        let position = match from.map(|entry| self.position(entry)) {
            None => 0,
            Some(Err(next)) if rows > 0 => next.saturating_add_signed(rows - 1),
            Some(Ok(position) | Err(position)) => position.saturating_add_signed(rows),
        };
        Some(self.get(position.min(self.len().checked_sub(1)?)))
    }

    /// The position of the first entry at or after `time`, in a log that is roughly in order.
    pub(crate) fn first_from(&self, store: &Store, time: i64) -> u32 {
        partition_point(self.len() as usize, |position| store.time(self.get(position as u32)) < time) as u32
    }

    fn iter(&self) -> impl Iterator<Item = EntryId> {
        (0..self.len()).map(|position| self.get(position))
    }
}

#[derive(Debug)]
pub(crate) struct Index {
    pub(crate) matches: Matches,
    pub(crate) lanes: Lanes,
    pub(crate) rows: Rows,
    pub(crate) moments: Moments,
    pub(crate) density: Density,
}

impl Index {
    pub(crate) fn build(store: &Store, matches: Matches, grouping: Grouping) -> Self {
        let mut traces = bars_by_start(store, &matches);
        let lanes = Lanes::build(store, &matches, &traces, grouping);
        traces.retain(|&bar| store.bars.kind.get(bar) != BarKind::CacheSync);
        Self {
            lanes,
            moments: Moments::build(store, &traces),
            density: Density::build(store, &matches, &traces),
            rows: Rows::build(store, traces),
            matches,
        }
    }

    pub(crate) fn regroup(&mut self, store: &Store, grouping: Grouping) {
        if self.lanes.grouping != grouping {
            self.lanes = Lanes::build(store, &self.matches, &bars_by_start(store, &self.matches), grouping);
        }
    }
}

/// The first position below `len` that fails `is_before`.
pub(crate) fn partition_point(len: usize, is_before: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, len);
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if is_before(middle) { (middle + 1, high) } else { (low, middle) };
    }
    low
}

fn bars_by_start(store: &Store, matches: &Matches) -> Vec<BarId> {
    let mut bars: Vec<BarId> =
        (0..store.bars.len()).filter(|&bar| matches.position(store.bars.entry.get(bar)).is_ok()).collect();
    bars.sort_by_key(|&bar| store.bars.start.get(bar));
    bars
}

#[cfg(test)]
pub(crate) fn whole(store: &Store) -> Index {
    Index::build(store, Matches::All(store.len()), Grouping::Client)
}

#[cfg(test)]
mod tests {
    use super::Matches;

    #[test]
    fn steps_between_matches_from_anywhere() {
        let matches = Matches::Only(vec![2, 5, 9]);
        let steps = [(None, 1), (Some(2), 1), (Some(3), 1), (Some(3), -1), (Some(9), 1), (Some(5), -20)];
        assert_eq!(steps.map(|(from, rows)| matches.neighbour(from, rows).unwrap()), [2, 5, 5, 2, 9, 2]);
        assert_eq!(Matches::Only(Vec::new()).neighbour(None, 1), None);
    }
}
