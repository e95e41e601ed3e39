//! Reads the log's bytes by offset.

use std::ops::Range;

use js_sys::{Array, Uint8Array};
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

/// Gathers text in `Blob`s, which the browser keeps outside our heap and may move to disk.
#[derive(Default)]
pub(super) struct Spool {
    parts: Vec<Blob>,
    pending: Vec<u8>,
    end: u64,
}

impl Spool {
    pub(super) fn starting_at(offset: u64) -> Self {
        Self { end: offset, ..Self::default() }
    }

    /// Where the text will be, or `None` when there is no room.
    pub(super) fn add(&mut self, text: &str) -> Option<Range<u64>> {
        if self.pending.len() as u64 >= CHUNK_LEN {
            self.flush()?;
        }
        self.pending.extend_from_slice(text.as_bytes());
        self.end += text.len() as u64;
        Some(self.end - text.len() as u64..self.end)
    }

    fn flush(&mut self) -> Option<()> {
        self.parts
            .push(Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(&self.pending[..]))).ok()?);
        self.pending.clear();
        Some(())
    }

    /// One source of `files`, and then of what was spooled.
    pub(super) fn after(mut self, files: &[Source]) -> Option<Source> {
        self.flush()?;
        Blob::new_with_blob_sequence(&files.iter().map(|file| &file.0).chain(&self.parts).collect::<Array>())
            .ok()
            .map(Source)
    }
}

/// Copies into a buffer that is reused from chunk to chunk.
pub(super) fn copy_into(bytes: &Uint8Array, buffer: &mut Vec<u8>) {
    buffer.resize(bytes.length() as usize, 0);
    bytes.copy_to(buffer);
}
