const PAGE_BITS: u32 = 14;
const PAGE_LEN: usize = 1 << PAGE_BITS;

/// A list that grows a page at a time. Unlike a `Vec`, it never needs twice its size to grow,
/// which matters in a wasm heap that cannot shrink.
#[derive(Debug)]
pub(crate) struct Column<T> {
    pages: Vec<Vec<T>>,
    len: u32,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), len: 0 }
    }
}

impl<T: Copy> Column<T> {
    pub(crate) fn len(&self) -> u32 {
        self.len
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> T {
        self.pages[(index >> PAGE_BITS) as usize][index as usize % PAGE_LEN]
    }

    #[inline]
    pub(super) fn push(&mut self, value: T) {
        let page = (self.len >> PAGE_BITS) as usize;
        if page == self.pages.len() {
            // The first page grows as it fills, since most logs are small.
            self.pages.push(Vec::with_capacity(if page == 0 { 0 } else { PAGE_LEN }));
        }
        self.pages[page].push(value);
        self.len += 1;
    }

    pub(super) fn set(&mut self, index: u32, value: T) {
        self.pages[(index >> PAGE_BITS) as usize][index as usize % PAGE_LEN] = value;
    }

    /// Puts `values` in place of a range if they fit, and at the end if not. Returns their range.
    pub(super) fn rewrite(
        &mut self,
        (first, end): (u32, u32),
        values: impl ExactSizeIterator<Item = T>,
    ) -> (u32, u32) {
        let len = values.len() as u32;
        if len <= end - first {
            (first..).zip(values).for_each(|(index, value)| self.set(index, value));
            return (first, first + len);
        }
        values.for_each(|value| self.push(value));
        (self.len - len, self.len)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_rewrites_across_pages() {
        let mut column = Column::default();
        (0..40_000).for_each(|index| column.push(index * 2));
        assert_eq!(column.rewrite((16_383, 16_386), [1, 3].into_iter()), (16_383, 16_385));
        assert_eq!(column.rewrite((0, 1), [5, 7].into_iter()), (40_000, 40_002));
        assert_eq!([0, 16_383, 16_384, 16_385, 40_001].map(|index| column.get(index)), [0, 1, 3, 32_770, 7]);
    }
}
