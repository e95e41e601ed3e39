/// A set of entries, or of any other numbers below a bound, at a bit each.
#[derive(Clone, Debug)]
pub(crate) struct Bits {
    words: Vec<u64>,
    bound: u32,
}

impl Bits {
    pub(crate) fn none(bound: u32) -> Self {
        Self { words: vec![0; bound.div_ceil(u64::BITS) as usize], bound }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, number: u32) {
        self.words[(number / u64::BITS) as usize] |= 1 << (number % u64::BITS);
    }

    #[inline(always)]
    pub(crate) fn has(&self, number: u32) -> bool {
        self.words[(number / u64::BITS) as usize] >> (number % u64::BITS) & 1 == 1
    }

    pub(crate) fn complement(mut self) -> Self {
        self.words.iter_mut().for_each(|word| *word = !*word);
        self
    }

    /// `combine` takes a word of each set, and gives that of the result.
    pub(crate) fn combined(mut self, other: &Self, combine: fn(u64, u64) -> u64) -> Self {
        self.words.iter_mut().zip(&other.words).for_each(|(word, &other)| *word = combine(*word, other));
        self
    }

    /// In ascending order.
    pub(crate) fn to_vec(&self) -> Vec<u32> {
        let mut numbers = Vec::with_capacity(self.words.iter().map(|word| word.count_ones() as usize).sum());
        for (mut word, first) in self.words.iter().copied().zip((0..self.bound).step_by(u64::BITS as usize)) {
            while word != 0 && word.trailing_zeros() < self.bound - first {
                numbers.push(first + word.trailing_zeros());
                word &= word - 1;
            }
        }
        numbers
    }
}

#[cfg(test)]
mod tests {
    use super::Bits;

    #[test]
    fn a_complement_stays_below_the_bound() {
        let mut bits = Bits::none(67);
        (0..65).for_each(|number| bits.add(number));
        assert_eq!(bits.complement().to_vec(), [65, 66]);
    }
}
