//! The result of a query: the entries that match, and ways to step through them.

use fixedbitset::FixedBitSet;

use crate::model::{EntryId, SpanId, Store, for_each_below, partition_point};

/// The entries that the query lets through, along the time line.
#[derive(Clone, Debug)]
pub(crate) enum Matches {
    All,
    /// The matching entries' positions on the time line ([`Store::rank`]), ascending.
    Only(Vec<u32>),
}

impl Matches {
    pub(crate) fn of(store: &Store, mut entries: Vec<EntryId>) -> Self {
        entries.iter_mut().for_each(|entry| *entry = store.rank(*entry));
        entries.sort();
        Self::Only(entries)
    }

    pub(crate) fn len(&self, store: &Store) -> u32 {
        match self {
            Self::All => store.len(),
            Self::Only(ranks) => ranks.len() as u32,
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self, store: &Store, position: u32) -> EntryId {
        store.nth(match self {
            Self::All => position,
            Self::Only(ranks) => ranks[position as usize],
        })
    }

    /// `Ok` with the entry's position among the matches, or `Err` with the position that it would have.
    pub(crate) fn position(&self, store: &Store, entry: EntryId) -> Result<u32, u32> {
        match self {
            Self::All => Ok(store.rank(entry)),
            Self::Only(ranks) => {
                ranks.binary_search(&store.rank(entry)).map(|at| at as u32).map_err(|at| at as u32)
            }
        }
    }

    /// The match that is `rows` away from `from`, which need not match itself. It stops at either end.
    pub(crate) fn neighbour(&self, store: &Store, from: Option<EntryId>, rows: i32) -> Option<EntryId> {
        let position = match from.map(|entry| self.position(store, entry)) {
            None => 0,
            Some(Err(next)) if rows > 0 => next.saturating_add_signed(rows - 1),
            Some(Ok(position) | Err(position)) => position.saturating_add_signed(rows),
        };
        Some(self.get(store, position.min(self.len(store).checked_sub(1)?)))
    }

    /// The position of the first entry at or after `time`, in a log that is roughly in order.
    pub(crate) fn first_from(&self, store: &Store, time: i64) -> u32 {
        partition_point(self.len(store) as usize, |position| {
            store.time(self.get(store, position as u32)) < time
        }) as u32
    }

    pub(crate) fn iter(&self, store: &Store) -> impl Iterator<Item = EntryId> {
        (0..self.len(store)).map(|position| self.get(store, position))
    }

    /// Visits the same entries as [`Matches::iter`], but faster in a browser when there are millions.
    #[inline(always)]
    pub(crate) fn for_each(&self, store: &Store, mut visit: impl FnMut(EntryId)) {
        for_each_below(self.len(store), |position| visit(self.get(store, position)));
    }

    /// Returns a test for whether an entry matches, or another entry of the same request does.
    pub(crate) fn involvement(&self, store: &Store) -> impl Fn(EntryId) -> bool + use<> {
        let involved = matches!(self, Self::Only(_)).then(|| {
            let mut involved = FixedBitSet::with_capacity(store.len() as usize);
            self.for_each(store, |entry| involved.insert(entry as usize));
            for primary in store.primaries() {
                if store.entries_of(primary).any(|entry| involved.contains(entry as usize)) {
                    store.entries_of(primary).for_each(|entry| involved.insert(entry as usize));
                }
            }
            involved
        });
        move |entry| involved.as_ref().is_none_or(|involved| involved.contains(entry as usize))
    }

    /// The primary spans that have a matching entry, in order of start.
    pub(crate) fn spans(&self, store: &Store) -> Vec<SpanId> {
        let (mut listed, mut spans) =
            (FixedBitSet::with_capacity(store.spans.len() as usize), store.spans_by_start().to_vec());
        self.for_each(store, |entry| {
            store.span_of(entry).into_iter().for_each(|span| listed.insert(span as usize))
        });
        spans.retain(|&span| listed.contains(span as usize));
        spans.shrink_to_fit();
        spans
    }
}
