//! Reads a large file into the store on all cores.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use indicatif::ProgressBar;

use super::inputs::Failure;
use super::reading::{Sink, feed};
use super::threads::in_order;
use crate::ingest::ParsedSlice;
use crate::ingest::StoreBuilder;
use crate::reader::Parser;
use crate::reader::parser::SLICE_MARGIN;

const SLICE_LEN: usize = 1 << 20;

/// Reads the file at `path` up to about `len`, and leaves `file` where `parser` is to go on.
pub(super) fn read(
    path: &Path,
    len: u64,
    parser: &mut Parser,
    store: &mut StoreBuilder,
    progress: &ProgressBar,
) -> Result<File, Failure> {
    let (mut file, mut reached) = (File::open(path)?, 0);
    let mut feed_to = |end: u64, from: u64, parser: &mut Parser, store: &mut StoreBuilder| {
        file.seek(SeekFrom::Start(from))?;
        feed((&mut file).take(end.saturating_sub(from)), parser, store).map(|fed| from + fed)
    };
    // The threads need a guess, which the parser has once its look-ahead is over.
    let mut first = 0;
    while parser.guess().is_none() && first < len {
        first += SLICE_LEN as u64 / 4;
        reached = feed_to(first, reached, parser, store)?;
        progress.set_position(reached);
    }
    let latest = Mutex::new(parser.guess());
    let guess = || latest.lock().unwrap_or_else(PoisonError::into_inner);
    let offset_of = |slice: usize| first + (slice * SLICE_LEN) as u64;
    let read_slice = |bytes: &mut Vec<u8>, slice| {
        let guess = guess().clone()?;
        read_at(path, offset_of(slice), bytes).ok()?;
        ParsedSlice::read(bytes, offset_of(slice), SLICE_LEN, guess)
    };
    in_order((len.saturating_sub(first) / SLICE_LEN as u64) as usize, read_slice, |slice, parsed| {
        reached = feed_to(
            ParsedSlice::due_at(parsed.as_ref(), reached, offset_of(slice + 1)),
            reached,
            parser,
            store,
        )?;
        reached = store.add_slice(parsed, parser, reached, 0, &mut |store, entry| store.entry(entry));
        *guess() = parser.guess();
        progress.set_position(reached);
        Ok::<_, Failure>(())
    })?;
    file.seek(SeekFrom::Start(reached))?;
    Ok(file)
}

fn read_at(path: &Path, offset: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    bytes.resize(SLICE_LEN + SLICE_MARGIN, 0);
    file.read_exact(bytes)
}
