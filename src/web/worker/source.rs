//! Reads the log's bytes by offset.

use std::ops::Range;

use js_sys::Uint8Array;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

/// How much is read at a time when going through the whole log.
pub(super) const CHUNK_LEN: u64 = 4 << 20;

/// Browsers refuse to read a file that changed or went away after it was chosen.
#[derive(Debug)]
pub(super) struct Unreadable;

#[derive(Clone)]
pub(super) struct Source(pub(super) Blob);

impl Source {
    pub(super) fn len(&self) -> u64 {
        self.0.size() as u64
    }

    /// The read starts at once, so it overlaps with whatever is done before it is awaited.
    pub(super) fn read(
        &self,
        range: Range<u64>,
    ) -> impl Future<Output = Result<Uint8Array, Unreadable>> + use<> {
        let wanted = range.end.min(self.len()).saturating_sub(range.start);
        let slice = self.0.slice_with_f64_and_f64(range.start as f64, range.end as f64);
        let reading = slice.map(|slice| JsFuture::from(slice.array_buffer()));
        async move {
            let bytes = Uint8Array::new(&reading.map_err(|_| Unreadable)?.await.map_err(|_| Unreadable)?);
            if u64::from(bytes.length()) == wanted { Ok(bytes) } else { Err(Unreadable) }
        }
    }
}

/// Copies into a buffer that is reused from chunk to chunk.
pub(super) fn copy_into(bytes: &Uint8Array, buffer: &mut Vec<u8>) {
    buffer.resize(bytes.length() as usize, 0);
    bytes.copy_to(buffer);
}
