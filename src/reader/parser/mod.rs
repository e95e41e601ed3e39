//! The streaming parser: `input` cuts the bytes, and `parse` reads each piece.
//!
//! An input is a `source`, which is either a container of further sources or a `text`. A text's
//! lines fall into `streams`, one for each process that wrote them.

mod pipeline;
#[cfg(feature = "store")]
mod slice;
mod source;
mod streams;
mod text;
mod timestamper;

use super::archive::Stop;
use super::framing::Release;
use super::sniff::NotALog;
use super::{Entry, Options};
use crate::base::notes::Note;
#[cfg(feature = "store")]
pub(crate) use slice::{SLICE_MARGIN, Slice};
use source::{InputState, Source};
pub(crate) use streams::Checkpoint;

type OnEntry<'a> = &'a mut dyn FnMut(&Entry<'_>);

/// Reads a log from chunks of bytes, whatever it is packed in, encoded in or wrapped in. The
/// result is the same wherever the chunks are cut, and memory does not grow with the log.
///
/// Each process's entries arrive in order, but late: an entry ends only when the next begins, and
/// up to 4 MiB at the start are held back in search of the year.
#[derive(Debug)]
pub struct Parser {
    source: Source,
    state: InputState,
}

impl Parser {
    /// A parser for one input.
    pub fn new(options: Options) -> Self {
        Self { source: Source::new(options.name.clone(), 0), state: InputState::new(options) }
    }

    /// For a file that is still being written: it is taken to be lines of UTF-8, in order.
    pub(crate) fn for_growing_file(options: Options) -> Self {
        Self { source: Source::growing(options.name.clone()), state: InputState::new(options) }
    }

    /// Reads the next chunk, and calls `on_entry` for each entry that it completes.
    ///
    /// # Errors
    /// When the input starts with the signature of something else, such as an image, or unpacks to
    /// more than the limits allow.
    pub fn feed(&mut self, chunk: &[u8], mut on_entry: impl FnMut(&Entry<'_>)) -> Result<(), NotALog> {
        settle(self.source.feed(chunk, &mut self.state, &mut on_entry))
    }

    /// Passes on the remaining entries, and returns all that was skipped, repaired or assumed.
    ///
    /// # Errors
    /// When no entry of the whole input was recognised.
    pub fn finish(mut self, mut on_entry: impl FnMut(&Entry<'_>)) -> Result<Vec<Note>, NotALog> {
        self.drain(&mut on_entry)
    }

    /// [`Parser::finish`] for callers that cannot give the parser up.
    pub(crate) fn drain(&mut self, on_entry: OnEntry<'_>) -> Result<Vec<Note>, NotALog> {
        settle(self.source.finish(&mut self.state, on_entry))?;
        Ok(std::mem::take(&mut self.state.notes))
    }

    /// For a log that has gone quiet: passes on what is held back, as far as `release` allows.
    /// More may be fed afterwards.
    pub(crate) fn release(&mut self, release: Release, on_entry: OnEntry<'_>) -> Result<(), NotALog> {
        self.source.text().map_or(Ok(()), |text| text.release(release, &self.state.options, on_entry))
    }

    /// The notes on a growing file so far.
    pub(crate) fn notes(&mut self) -> Vec<Note> {
        self.source.text().map_or(Vec::new(), |text| text.notes())
    }

    /// Where in a growing file the earliest entry begins that has not been passed on.
    pub(crate) fn held_from(&mut self) -> Option<u64> {
        self.source.text()?.held_from()
    }
}

/// Damage has a note by now, and is no failure.
fn settle(result: Result<(), Stop>) -> Result<(), NotALog> {
    match result {
        Ok(()) | Err(Stop::Damaged) => Ok(()),
        Err(Stop::NotALog(refusal) | Stop::OverLimit(refusal)) => Err(refusal),
    }
}
