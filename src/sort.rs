//! Sorting for every kind of list, compiled once. The standard ones are compiled anew for each call, and that was
//! a fifth of the site's size. Most of our lists are also nearly in order, which insertion is best at.

use std::cmp::Ordering;

/// Insertion goes on for as long as items move this far on average.
const USUAL_MOVES: usize = 12;

pub(crate) trait Sort<T> {
    /// Equal items keep their order. `key` is called at each comparison.
    fn order_by<K: Ord>(&mut self, key: impl Fn(&T) -> K);

    /// The same for a long list, where looking up a key at each comparison would cost the most.
    fn order_by_number(&mut self, key: impl Fn(&T) -> i64);

    /// Brings the item at `places[n]` to place `n`.
    fn arrange(&mut self, places: Vec<u32>);
}

impl<T> Sort<T> for [T] {
    fn order_by<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        if self.len() > 1 {
            sort(self.len(), &mut Keyed(self, key));
        }
    }

    fn order_by_number(&mut self, key: impl Fn(&T) -> i64) {
        if !self.is_sorted_by_key(&key) {
            self.arrange(order_of(self.len(), &|at| key(&self[at])));
        }
    }

    fn arrange(&mut self, places: Vec<u32>) {
        follow_cycles(places, &mut |a, b| self.swap(a, b));
    }
}

/// A map or a set from items in any order. `collect` would sort them first, with a sort of its own.
pub(crate) fn gathered<T, C: Default + Extend<T>>(items: impl IntoIterator<Item = T>) -> C {
    let mut all = C::default();
    all.extend(items);
    all
}

/// All that sorting needs to know of a list, and all that is compiled for each kind.
trait List {
    fn compare(&self, a: usize, b: usize) -> Ordering;

    fn swap(&mut self, a: usize, b: usize);
}

struct Keyed<'a, T, F>(&'a mut [T], F);

impl<T, K: Ord, F: Fn(&T) -> K> List for Keyed<'_, T, F> {
    fn compare(&self, a: usize, b: usize) -> Ordering {
        self.1(&self.0[a]).cmp(&self.1(&self.0[b]))
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.0.swap(a, b);
    }
}

#[inline(never)]
#[expect(clippy::disallowed_methods, reason = "this is the one copy")]
fn sort(len: usize, list: &mut dyn List) {
    let mut moves = 0;
    for next in 1..len {
        let mut at = next;
        while at > 0 && list.compare(at - 1, at).is_gt() {
            list.swap(at - 1, at);
            at -= 1;
        }
        moves += next - at;
        if moves > USUAL_MOVES * next {
            let mut places = Vec::from_iter(0..len as u32);
            places.sort_by(|&a, &b| list.compare(a as usize, b as usize));
            return follow_cycles(places, &mut |a, b| list.swap(a, b));
        }
    }
}

/// The places below `len`, in the order of their keys.
#[inline(never)]
#[expect(clippy::disallowed_methods, reason = "this is the one copy for numbers")]
fn order_of(len: usize, key: &dyn Fn(usize) -> i64) -> Vec<u32> {
    let (mut keyed, mut moves) = (Vec::with_capacity(len), 0);
    for next in 0..len {
        let (item, mut at) = ((key(next), next as u32), next);
        keyed.push(item);
        while moves <= USUAL_MOVES * next && at > 0 && keyed[at - 1].0 > item.0 {
            (keyed[at], at, moves) = (keyed[at - 1], at - 1, moves + 1);
        }
        keyed[at] = item;
        moves = if moves > USUAL_MOVES * next { usize::MAX } else { moves };
    }
    if moves == usize::MAX {
        keyed.sort_by_key(|&(key, _)| key);
    }
    keyed.iter().map(|&(_, place)| place).collect()
}

#[inline(never)]
fn follow_cycles(mut places: Vec<u32>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..places.len() {
        let mut at = start;
        loop {
            let from = std::mem::replace(&mut places[at], at as u32) as usize;
            if from == start {
                break;
            }
            swap(at, from);
            at = from;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Sort;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn sorts_by_key_and_keeps_the_order_of_equals(keys in prop::collection::vec(0..40_u8, 0..400)) {
            let mut ours = Vec::from_iter(keys.into_iter().zip(0..));
            let mut expected: Vec<(u8, u32)> = ours.clone();
            let mut by_number = ours.clone();
            ours.order_by(|&(key, _)| key);
            by_number.order_by_number(|&(key, _)| i64::from(key) - 20);
            expected.sort_unstable();
            prop_assert_eq!(&ours, &expected);
            prop_assert_eq!(&by_number, &expected);
        }
    }
}
