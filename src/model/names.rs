//! Interns the strings that the store keeps, and swaps in substitutes for them during an export.

use std::borrow::Cow;
use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use string_interner::backend::StringBackend;
use string_interner::symbol::SymbolU32;
use string_interner::{StringInterner, Symbol};

use crate::base::scan;
use crate::base::wording::shortened;

/// Longer names are shortened, since they serve as labels and the whole text is read back from the log. A
/// Kubernetes name has at most 253 bytes, and a path or a storage key holds several.
const LONGEST_NAME: usize = 1024;
const LONGEST_LIST: usize = 16 << 10;
const RECENT: usize = 1024;

/// The id of a string in [`Names`]. It counts from 1, so that `Option<Name>` takes no extra room.
pub(crate) type Name = NonZeroU32;

fn name_of(symbol: SymbolU32) -> Name {
    Name::MIN.saturating_add(symbol.to_usize() as u32)
}

/// Keeps each distinct name once.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Names {
    interner: StringInterner<StringBackend<SymbolU32>>,
    bytes: usize,
    /// The replacement texts for exports: index 0 for a plain export, and 1 for a redacted one.
    #[serde(skip)]
    substitutes: [OnceLock<HashMap<Name, String>>; 2],
    /// One more than the index of the active `substitutes`, or 0 when names are not being replaced.
    #[serde(skip)]
    in_force: AtomicUsize,
    #[serde(skip)]
    recent: Recent,
}

/// A cache of recent names. Most names recur often, and it finds them at a fraction of the interner's cost.
#[derive(Debug)]
struct Recent(Box<[Option<(NameKey, Name)>; RECENT]>);

impl Default for Recent {
    fn default() -> Self {
        Self(Box::new([None; RECENT]))
    }
}

/// A cache key: a text's length and its first and last bytes. Up to [`NameKey::WHOLE`] bytes, equal
/// keys mean equal texts.
#[derive(Clone, Copy, Debug, PartialEq)]
struct NameKey {
    head: u64,
    tail: u64,
    len: u32,
}

impl NameKey {
    const WHOLE: usize = 16;

    #[inline(always)]
    fn of(text: &[u8]) -> Self {
        let (head, tail) =
            match (text.first_chunk().zip(text.last_chunk()), text.first_chunk().zip(text.last_chunk())) {
                (Some((&head, &tail)), _) => (u64::from_le_bytes(head), u64::from_le_bytes(tail)),
                (_, Some((&head, &tail))) => {
                    (u32::from_le_bytes(head).into(), u32::from_le_bytes(tail).into())
                }
                _ => (text.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0),
            };
        Self { head, tail, len: text.len() as u32 }
    }

    #[inline(always)]
    fn slot(self) -> usize {
        const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
        let mixed =
            ((self.head.wrapping_mul(SPREAD) ^ self.tail).wrapping_add(self.len.into())).wrapping_mul(SPREAD);
        (mixed >> (u64::BITS - RECENT.ilog2())) as usize
    }
}

impl Names {
    #[inline]
    pub(crate) fn intern(&mut self, text: &str) -> Name {
        if text.len() <= LONGEST_NAME { self.add(text) } else { self.add(&shortened(text, LONGEST_NAME)) }
    }

    /// [`Self::intern`] with a higher length limit, for lists that are split later,
    /// such as admission plugins.
    #[inline]
    pub(crate) fn intern_list(&mut self, text: &str) -> Name {
        self.add(&shortened(text, LONGEST_LIST))
    }

    /// Interns every name of `other`, and returns a function that maps its ids to the ids here.
    pub(crate) fn append(&mut self, other: &Self) -> impl Fn(Name) -> Name + use<> {
        let names = Vec::from_iter(other.all().map(|text| self.find_or_add(text)));
        move |name| names[name.get() as usize - 1]
    }

    fn add(&mut self, text: &str) -> Name {
        let key = NameKey::of(text.as_bytes());
        let is_same = |name| scan::starts_with(self.original(name).as_bytes(), text.as_bytes());
        match self.recent.0[key.slot()] {
            Some((known, name)) if known == key && (text.len() <= NameKey::WHOLE || is_same(name)) => name,
            _ => {
                let name = self.find_or_add(text);
                self.recent.0[key.slot()] = Some((key, name));
                name
            }
        }
    }

    #[inline(never)]
    fn find_or_add(&mut self, text: &str) -> Name {
        let known = self.interner.len();
        let name = name_of(self.interner.get_or_intern(text));
        self.bytes += (self.interner.len() - known) * (text.len() + 16);
        name
    }

    #[inline]
    pub(crate) fn text(&self, name: Name) -> &str {
        let substitutes =
            self.in_force.load(Relaxed).checked_sub(1).and_then(|at| self.substitutes[at].get());
        match substitutes.and_then(|substitutes| substitutes.get(&name)) {
            Some(substitute) => substitute,
            None => self.original(name),
        }
    }

    #[inline]
    fn original(&self, name: Name) -> &str {
        SymbolU32::try_from_usize(name.get() as usize - 1)
            .and_then(|symbol| self.interner.resolve(symbol))
            .unwrap_or_default()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &str> {
        self.interner.iter().map(|(_, text)| text)
    }

    /// Runs `work` with every name replaced by the text at its index in `texts`. The replacements are cached,
    /// so `texts` is called only once for each value of `is_redacted`.
    pub(crate) fn substituted<'a, T>(
        &self,
        is_redacted: bool,
        texts: impl FnOnce() -> Vec<Cow<'a, str>>,
        work: impl FnOnce() -> T,
    ) -> T {
        self.substitutes[usize::from(is_redacted)].get_or_init(|| {
            let changed = self.interner.iter().zip(texts()).filter(|((_, own), text)| own != text);
            changed.map(|((name, _), text)| (name_of(name), text.into_owned())).collect()
        });
        self.in_force.store(1 + usize::from(is_redacted), Relaxed);
        let result = work();
        self.in_force.store(0, Relaxed);
        result
    }

    /// Roughly the memory in use.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use crate::model::Names;

    #[test]
    fn names_that_differ_in_any_one_byte_stay_apart() {
        let mut names = Names::default();
        for len in 0..70 {
            for at in 0..=len {
                let text = String::from_iter((0..len).map(|place| if place == at { 'b' } else { 'a' }));
                let name = names.intern(&text);
                assert_eq!(
                    (names.text(name), name),
                    (&*text, super::name_of(names.interner.get(&text).unwrap()))
                );
                assert_eq!(names.intern(&text), name);
            }
        }
    }
}
