//! The key and value pairs of entries, traces and steps.

use std::borrow::Cow;
use std::collections::BTreeMap;

/// A key and its value, in the log's own words. A repeated key is numbered: `name`, `name#2`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field<'a> {
    /// Unique among the fields of one entry, trace or step.
    pub key: Cow<'a, str>,
    /// The value, with any quoting removed.
    pub value: Cow<'a, str>,
}

impl<'a> Field<'a> {
    pub(crate) fn new(key: &'a str, value: impl Into<Cow<'a, str>>) -> Self {
        Self { key: Cow::Borrowed(key), value: value.into() }
    }
}

/// Makes keys unique by appending `#2`, `#3` and so on. These cannot clash with real keys: only JSON allows
/// `#` in a key, and no logger writes one.
pub(crate) fn number_repeats(fields: &mut [Field<'_>]) {
    let mut seen = KeysSeen::default();
    if fields.iter().all(|field| seen.is_surely_new(&field.key)) {
        return;
    }
    let is_repeat = |at: usize| fields[..at].iter().any(|earlier| earlier.key == fields[at].key);
    if fields.len() <= 24 && !(1..fields.len()).any(is_repeat) {
        return;
    }
    let mut counts = BTreeMap::new();
    for field in fields {
        let count: &mut usize = counts.entry(field.key.clone()).or_default();
        *count += 1;
        if *count > 1 {
            field.key = Cow::Owned(format!("{}#{count}", field.key));
        }
    }
}

/// A 64-bit Bloom filter that cheaply proves a handful of keys distinct, which avoids building a map.
#[derive(Debug, Default)]
pub(crate) struct KeysSeen(u64);

impl KeysSeen {
    /// `false` for a repeated key, and by chance for some others.
    #[inline]
    pub(crate) fn is_surely_new(&mut self, key: &str) -> bool {
        let first = key.bytes().next().map_or(0, usize::from);
        let bit = 1 << ((key.len() * 9 + first) % 64);
        let is_new = self.0 & bit == 0;
        self.0 |= bit;
        is_new
    }
}

#[cfg(test)]
mod tests {
    use super::KeysSeen;

    #[test]
    fn the_keys_of_kubernetes_traces_take_the_quick_way() {
        for keys in [
            "accept audit-id client api-group api-version name subresource namespace protocol resource scope url user-agent verb",
            "audit-id key type resource",
            "audit-id key resourceVersion resourceVersionMatch limit continue",
            "configuration webhook resource subresource operation UID",
            "len err",
        ] {
            let mut seen = KeysSeen::default();
            assert!(keys.split(' ').all(|key| seen.is_surely_new(key)), "{keys}");
        }
    }
}
