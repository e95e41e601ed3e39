//! Running out of memory would end the worker, so reading stops while there is still enough to
//! index and search what was read.

use js_sys::{Object, Reflect, WebAssembly};
use wasm_bindgen::JsCast;

use crate::model::Store;

/// The most memory that one more chunk can take: a chunk of tiny entries, or the end of a huge one.
const HEADROOM: u64 = 80 << 20;
const WASM_PAGE: u64 = 64 << 10;

#[derive(Default)]
pub(super) struct MemoryGuard {
    /// The largest heap that the browser has shown it would allow.
    granted: u64,
    pub(super) has_run_out: bool,
}

impl MemoryGuard {
    pub(super) fn has_enough_for(&mut self, store: &Store) -> bool {
        let needed = heap_bytes() + store.working_bytes() as u64 + HEADROOM;
        if needed > self.granted && !self.has_run_out {
            // Ask for more than is needed, so that the browser is asked rarely.
            match [needed + needed / 4, needed + needed / 32].into_iter().find(|&bytes| would_grant(bytes)) {
                Some(bytes) => self.granted = bytes,
                None => self.has_run_out = true,
            }
        }
        !self.has_run_out
    }
}

fn heap_bytes() -> u64 {
    let buffer = wasm_bindgen::memory().unchecked_into::<WebAssembly::Memory>().buffer();
    Reflect::get(&buffer, &"byteLength".into()).ok().and_then(|len| len.as_f64()).unwrap_or(0.0) as u64
}

/// Whether the browser would allow a heap of this size. It tries a separate, untouched one, since the
/// worker's own heap could not shrink again.
fn would_grant(bytes: u64) -> bool {
    let size = Object::new();
    Reflect::set(&size, &"initial".into(), &(bytes.div_ceil(WASM_PAGE) as f64).into()).is_ok()
        && WebAssembly::Memory::new(&size).is_ok()
}
