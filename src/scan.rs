//! Byte searches for the parser's hot paths.
//!
//! With SIMD they are `memchr`'s. A log shipper's wasm interpreter has none, and there `memchr`
//! tests four bytes at a time and ends byte by byte; testing eight is several times as fast.

const HAS_SIMD: bool = !cfg!(target_family = "wasm") || cfg!(target_feature = "simd128");

/// A byte of 1 in each place of a word.
pub(crate) const ONES: u64 = u64::from_le_bytes([1; 8]);

/// Sets the top bit of the lowest byte of `word` that equals `byte`, and of none below it.
#[inline(always)]
pub(crate) fn flag_equal(word: u64, byte: u8) -> u64 {
    let difference = word ^ (ONES * u64::from(byte));
    difference.wrapping_sub(ONES) & !difference
}

/// The first byte whose top bit `flag` sets, given eight bytes at a time.
#[inline(always)]
pub(crate) fn first_flagged(bytes: &[u8], flag: impl Fn(u64) -> u64) -> Option<usize> {
    let place = |word: &[u8; 8]| match flag(u64::from_le_bytes(*word)) & (ONES << 7) {
        0 => None,
        flags => Some(flags.trailing_zeros() as usize / 8),
    };
    let mut rest = bytes;
    // Four words to a turn, because an interpreter pays as much for the loop as for the test.
    while let Some((block, after)) = rest.split_first_chunk::<32>() {
        for (index, word) in block.as_chunks().0.iter().enumerate() {
            if let Some(place) = place(word) {
                return Some(bytes.len() - rest.len() + 8 * index + place);
            }
        }
        rest = after;
    }
    while let Some((word, after)) = rest.split_first_chunk() {
        if let Some(place) = place(word) {
            return Some(bytes.len() - rest.len() + place);
        }
        rest = after;
    }
    match bytes.last_chunk() {
        // It overlaps bytes that are known to be clear.
        Some(last) => Some(bytes.len() - 8 + place(last)?),
        None => match (bytes.first_chunk::<4>(), bytes.last_chunk::<4>()) {
            (Some(&[a, b, c, d]), Some(&[e, f, g, h])) => {
                place(&[a, b, c, d, e, f, g, h]).map(|at| if at < 4 { at } else { bytes.len() + at - 8 })
            }
            _ => bytes.iter().position(|&byte| flag(u64::from(byte)) & 0x80 != 0),
        },
    }
}

/// Flags `"`, `\` and control characters below 0x20. It may also flag bytes that are not ASCII.
#[inline(always)]
pub(crate) fn flag_json_special(word: u64) -> u64 {
    // Flipping one bit moves the quote next to the control characters.
    (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21) | (word ^ (ONES * u64::from(b'\\'))).wrapping_sub(ONES)
}

#[inline(always)]
pub(crate) fn find(byte: u8, bytes: &[u8]) -> Option<usize> {
    if HAS_SIMD { memchr::memchr(byte, bytes) } else { first_flagged(bytes, |word| flag_equal(word, byte)) }
}

#[inline(always)]
pub(crate) fn rfind(byte: u8, mut bytes: &[u8]) -> Option<usize> {
    if HAS_SIMD {
        return memchr::memrchr(byte, bytes);
    }
    while let Some((before, word)) = bytes.split_last_chunk() {
        if flag_equal(u64::from_le_bytes(*word), byte) & (ONES << 7) != 0 {
            return Some(before.len() + word.iter().rposition(|&found| found == byte)?);
        }
        bytes = before;
    }
    bytes.iter().rposition(|&found| found == byte)
}

#[inline]
pub(crate) fn find_either(one: u8, other: u8, bytes: &[u8]) -> Option<usize> {
    if HAS_SIMD {
        memchr::memchr2(one, other, bytes)
    } else {
        first_flagged(bytes, |word| flag_equal(word, one) | flag_equal(word, other))
    }
}

/// The first answer that `test` gives for a place of `byte`.
#[inline(always)]
pub(crate) fn find_map<T>(byte: u8, bytes: &[u8], mut test: impl FnMut(usize) -> Option<T>) -> Option<T> {
    let mut from = 0;
    loop {
        from += find(byte, &bytes[from..])? + 1;
        if let found @ Some(_) = test(from - 1) {
            return found;
        }
    }
}

/// A table that says of each byte whether it is an ASCII letter or digit, or one of `others`.
pub(crate) const fn alphanumeric_and(mut others: &[u8]) -> [bool; 256] {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 128 {
        table[byte] = (byte as u8).is_ascii_alphanumeric();
        byte += 1;
    }
    while let [other, rest @ ..] = others {
        table[*other as usize] = true;
        others = rest;
    }
    table
}

/// For a prefix of 8 to 24 bytes this compares words, where `starts_with` would loop over bytes.
#[inline]
pub(crate) fn starts_with(text: &[u8], prefix: &[u8]) -> bool {
    let Some(start) = text.get(..prefix.len()) else { return false };
    if HAS_SIMD || !(8..=24).contains(&prefix.len()) {
        return start == prefix;
    }
    let same_word = |at: usize| start[at..].first_chunk::<8>() == prefix[at..].first_chunk();
    same_word(0) && same_word(prefix.len() / 2 - 4) && same_word(prefix.len() - 8)
}

/// For a short `text`, where setting up `str::contains` would cost more than the search.
#[inline]
pub(crate) fn contains(text: &str, word: &str) -> bool {
    let (text, word) = (text.as_bytes(), word.as_bytes());
    // The last letter rules out nearly every false start without a call to compare them all.
    let is_at = |at: usize| text.get(at + word.len() - 1) == word.last() && starts_with(&text[at..], word);
    word.first().is_none_or(|&first| find_map(first, text, |at| is_at(at).then_some(())).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_word_search_finds_the_first_match_at_every_place() {
        for len in 0..76 {
            for at in 0..=len {
                // The neighbouring values are those that a borrow could mistake for a match.
                let bytes: Vec<u8> = (0..len)
                    .map(|i| if i >= at && i % 3 == at % 3 { b',' } else { [b'-', b'+', 0xac, 0][i % 4] })
                    .collect();
                assert_eq!(first_flagged(&bytes, |word| flag_equal(word, b',')), (at < len).then_some(at));
            }
        }
    }
}
