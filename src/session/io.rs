//! What a shell supplies.

use std::io;
use std::ops::Range;
use std::pin::Pin;

use crate::ingest::{ParsedSlice, StoreBuilder};
use crate::model::Store;
use crate::reader::Entry;
use crate::reader::parser::Checkpoint;

/// One file or stream.
pub(crate) trait Input {
    fn name(&self) -> &str;

    /// A second reading is how one log corrects the clock of another.
    fn can_be_read_again(&self) -> bool {
        true
    }

    /// Starts a reading. Returns the length, if any stretch of the input can be read apart.
    fn open(&mut self) -> io::Result<Option<u64>>;

    /// The first bytes of `range`, or none at the end of the input. Ranges only move forward, and skip
    /// nothing but slices.
    async fn read(&mut self, range: Range<u64>) -> io::Result<&[u8]>;

    /// Starts the threads or workers for this many bytes. `None` when they would not pay.
    async fn start_workers(&mut self, _bytes: u64) -> Option<SlicePlan> {
        None
    }

    /// Has [`ParsedSlice::read`] run elsewhere. The work starts at once.
    fn parse_slice(&mut self, _offset: u64, _guess: Checkpoint) -> PendingSlice {
        Box::pin(async { None })
    }

    fn close(&mut self) {}
}

pub(crate) struct SlicePlan {
    pub(crate) len: u64,
    /// How many slices may be under way, which bounds memory.
    pub(crate) at_once: usize,
}

/// When it gives `None`, the session reads those bytes itself.
pub(crate) type PendingSlice = Pin<Box<dyn Future<Output = Option<ParsedSlice>>>>;

/// Receives the entries of a pass over the inputs. A closure is a sink that only takes entries.
pub(crate) trait Sink {
    /// The entry is in the pass's store only if this adds it.
    fn entry(&mut self, store: &mut StoreBuilder, entry: &Entry<'_>);

    /// For a sink that stores every entry, and so can be spared slices: where the present input starts in
    /// the text that is read back.
    fn slice_base(&self) -> Option<u64> {
        None
    }

    fn start_pass(&mut self) {}

    /// Hears how far the present input has been read. Returns whether it can take more.
    fn advance(&mut self, _store: &Store, _reached: u64) -> bool {
        true
    }

    fn end_input(&mut self, _has_failed: bool) {}
}

impl<F: FnMut(&mut StoreBuilder, &Entry<'_>)> Sink for F {
    fn entry(&mut self, store: &mut StoreBuilder, entry: &Entry<'_>) {
        self(store, entry);
    }
}

/// Stores every entry, for a shell that reads no text back.
pub(crate) struct KeepAll;

impl Sink for KeepAll {
    fn entry(&mut self, store: &mut StoreBuilder, entry: &Entry<'_>) {
        store.add(entry, entry.input_range());
    }

    fn slice_base(&self) -> Option<u64> {
        Some(0)
    }
}

/// The text of a loaded log, at the offsets that the sink gave the store.
pub(crate) trait LogText {
    /// Returns the bytes, in `buffer` where that saves making another. The read starts at once, so it overlaps with
    /// whatever is done before it is awaited.
    fn read(&self, range: Range<u64>, buffer: Vec<u8>) -> impl Future<Output = Result<Vec<u8>, Unreadable>>;
}

/// A file has changed or gone away since it was chosen.
#[derive(Debug)]
pub(crate) struct Unreadable;
