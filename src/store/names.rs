use std::cell::{Cell, OnceCell};

use string_interner::backend::StringBackend;
use string_interner::symbol::SymbolU32;
use string_interner::{StringInterner, Symbol};

use crate::wording::shortened;

/// Names are for labels; the whole text is always read back from the log.
const LONGEST_NAME: usize = 240;
const LONGEST_LIST: usize = 4096;

pub(crate) type Name = SymbolU32;

/// Keeps each distinct name once.
#[derive(Debug, Default)]
pub(crate) struct Names {
    interner: StringInterner<StringBackend<Name>>,
    bytes: usize,
    /// For each name, what stands in for it while `is_masked`.
    masks: OnceCell<Vec<String>>,
    is_masked: Cell<bool>,
}

impl Names {
    pub(super) fn intern(&mut self, text: &str) -> Name {
        self.intern_list(&shortened(text, LONGEST_NAME))
    }

    /// For text that is taken apart again, such as the admission plugins.
    pub(super) fn intern_list(&mut self, text: &str) -> Name {
        let (text, known) = (shortened(text, LONGEST_LIST), self.interner.len());
        let name = self.interner.get_or_intern(&text);
        self.bytes += (self.interner.len() - known) * (text.len() + 16);
        name
    }

    pub(crate) fn text(&self, name: Name) -> &str {
        match self.masks.get().filter(|_| self.is_masked.get()) {
            Some(masks) => &masks[name.to_usize()],
            None => self.interner.resolve(name).unwrap_or_default(),
        }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &str> {
        self.interner.iter().map(|(_, text)| text)
    }

    /// Runs `work` with each name replaced by its mask. `masks` is called the first time only.
    pub(super) fn masked<T>(&self, masks: impl FnOnce() -> Vec<String>, work: impl FnOnce() -> T) -> T {
        self.masks.get_or_init(masks);
        self.is_masked.set(true);
        let result = work();
        self.is_masked.set(false);
        result
    }

    /// Roughly the memory in use.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }
}
