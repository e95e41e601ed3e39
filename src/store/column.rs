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
            self.pages.push(Vec::with_capacity(PAGE_LEN));
        }
        self.pages[page].push(value);
        self.len += 1;
    }

    /// The first index whose value fails `is_before`, in a column sorted by it.
    pub(crate) fn partition_point(&self, is_before: impl Fn(T) -> bool) -> u32 {
        let page = self.pages.partition_point(|page| is_before(page[0])).saturating_sub(1);
        let within = self.pages.get(page).map_or(0, |page| page.partition_point(|&value| is_before(value)));
        (page * PAGE_LEN + within) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_searches_across_pages() {
        let mut column = Column::default();
        assert_eq!(column.partition_point(|value| value < 5), 0);
        (0..40_000).for_each(|index| column.push(index * 2));
        for index in [0, 1, 16_383, 16_384, 16_385, 39_999] {
            assert_eq!(column.get(index), index * 2);
            assert_eq!(column.partition_point(|value| value < index * 2), index);
        }
        assert_eq!(column.partition_point(|_| true), 40_000);
    }
}
