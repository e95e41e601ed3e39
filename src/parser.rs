//! The streaming parser: `input` cuts the bytes, and `parse` reads each piece.

use crate::input::prefix::{Layout, Prefix};
use crate::input::sniff::{self, NotALog, SNIFFED_LEN};
use crate::input::{Assembler, Lines, RawEntry, decode};
#[cfg(feature = "cli")]
use crate::input::{Held, Release};
use crate::notes::{Note, NoteKind, Notes};
use crate::options::Options;
use crate::parse::clock::{Clock, YearHint};
use crate::parse::entry::Entry;

/// Large chunks are worked through in pieces that fit the processor's cache.
const PIECE_LEN: usize = 128 << 10;

/// Reads a log from chunks of bytes. The result is the same wherever the chunks are cut, and
/// memory does not grow with the log.
///
/// Entries arrive in input order, but late: an entry ends only when the next begins, and up to
/// 4 MiB at the start are held back in search of the year.
#[derive(Debug)]
pub struct Parser {
    options: Options,
    prefix: Prefix,
    stream: Option<Stream>,
}

impl Parser {
    /// A parser for one input.
    pub fn new(options: Options) -> Self {
        Self { options, prefix: Prefix::default(), stream: None }
    }

    /// Reads the next chunk, and calls `on_entry` for each entry that it completes.
    ///
    /// # Errors
    /// When the input starts with the signature of something else, such as an image.
    pub fn feed(&mut self, mut chunk: &[u8], mut on_entry: impl FnMut(&Entry<'_>)) -> Result<(), NotALog> {
        if self.stream.is_none() {
            chunk = self.prefix.take(chunk);
            if !self.prefix.is_enough() {
                return Ok(());
            }
        }
        self.started(&mut on_entry)?.feed(chunk, &mut on_entry);
        Ok(())
    }

    /// Passes on the remaining entries, and returns all that was skipped, repaired or assumed.
    ///
    /// # Errors
    /// When no entry of the whole input was recognised.
    pub fn finish(mut self, mut on_entry: impl FnMut(&Entry<'_>)) -> Result<Vec<Note>, NotALog> {
        self.drain(&mut on_entry)
    }

    /// [`Parser::finish`] for callers that have more to ask afterwards.
    pub(crate) fn drain(&mut self, on_entry: &mut dyn FnMut(&Entry<'_>)) -> Result<Vec<Note>, NotALog> {
        let stream = self.started(on_entry)?;
        stream.finish(on_entry);
        if stream.reader.recognised {
            Ok(stream.notes.list())
        } else {
            Err(sniff::describe(&self.prefix.bytes))
        }
    }

    /// For a log that has gone quiet: passes on what is held back, as far as `release` allows.
    /// More may be fed afterwards.
    #[cfg(feature = "cli")]
    pub(crate) fn release(
        &mut self,
        release: Release,
        on_entry: &mut dyn FnMut(&Entry<'_>),
    ) -> Result<(), NotALog> {
        if self.prefix.bytes.is_empty() {
            return Ok(());
        }
        let stream = self.started(on_entry)?;
        if release.lets_go(&stream.lines, &stream.assembler) == Held::All {
            stream.cut(&[], true, on_entry);
        }
        if release.lets_go(&stream.lines, &stream.assembler) != Held::Nothing {
            stream.flush(on_entry);
        }
        Ok(())
    }

    /// The notes so far.
    #[cfg(feature = "cli")]
    pub(crate) fn notes(&self) -> Vec<Note> {
        self.stream.as_ref().map_or(Vec::new(), |stream| stream.notes.list())
    }

    /// The year in which the log began, when entries were passed on before that came to light.
    /// Reading the log again with [`Options::year`] then dates them all correctly.
    #[cfg(feature = "web")]
    pub(crate) fn corrected_year(&self) -> Option<i16> {
        let reader = &self.stream.as_ref()?.reader;
        reader.clock.first_year().filter(|&year| reader.first_year.is_some_and(|used| used != year))
    }

    /// Ends the look-ahead, if it is still on, and reads what it held back.
    fn started(&mut self, on_entry: &mut dyn FnMut(&Entry<'_>)) -> Result<&mut Stream, NotALog> {
        match &mut self.stream {
            Some(stream) => Ok(stream),
            unstarted => {
                sniff::check_signature(&self.prefix.bytes)?;
                let stream = unstarted.insert(Stream::new(&self.options, self.prefix.layout()));
                stream.feed(&self.prefix.bytes, on_entry);
                self.prefix.bytes.truncate(SNIFFED_LEN);
                self.prefix.bytes.shrink_to_fit();
                Ok(stream)
            }
        }
    }
}

#[derive(Debug)]
struct Stream {
    lines: Lines,
    assembler: Assembler,
    reader: Reader,
    notes: Notes,
}

impl Stream {
    fn new(options: &Options, layout: Layout) -> Self {
        let (lines, reader) = (Lines::new(layout.single_line), Reader::new(options, layout));
        Self { lines, assembler: Assembler::default(), reader, notes: Notes::default() }
    }

    fn feed(&mut self, chunk: &[u8], on_entry: &mut dyn FnMut(&Entry<'_>)) {
        for piece in chunk.chunks(PIECE_LEN) {
            self.cut(piece, false, on_entry);
        }
    }

    fn finish(&mut self, on_entry: &mut dyn FnMut(&Entry<'_>)) {
        self.cut(&[], true, on_entry);
        self.flush(on_entry);
    }

    fn flush(&mut self, on_entry: &mut dyn FnMut(&Entry<'_>)) {
        self.assembler.flush(&mut self.notes, &mut |raw, notes| self.reader.read(raw, notes, on_entry));
    }

    fn cut(&mut self, piece: &[u8], at_end: bool, on_entry: &mut dyn FnMut(&Entry<'_>)) {
        self.lines.feed(piece, at_end, &mut self.notes, &mut |line, notes| {
            self.assembler.push(line, notes, &mut |raw, notes| self.reader.read(raw, notes, on_entry));
        });
    }
}

/// Reads entries in order, and notes what had to be assumed to date them.
#[derive(Debug)]
struct Reader {
    clock: Clock,
    given_year: Option<i16>,
    year_assumed: bool,
    zone_assumed: bool,
    /// The start of the input shows not even a day.
    date_assumed: bool,
    /// The year that the first dated entry was passed on with.
    first_year: Option<i16>,
    recognised: bool,
}

impl Reader {
    fn new(options: &Options, layout: Layout) -> Self {
        let (zone, hint) = options.assumptions(layout.first_trace, layout.has_leap_day);
        let zone_assumed = zone.is_none();
        let mut clock = options.clock(zone, hint);
        layout.first_stamp.inspect(|&stamp| clock.expect(stamp));
        Self {
            given_year: options.year,
            year_assumed: matches!(hint, YearHint::WrittenBy(_)),
            zone_assumed,
            date_assumed: layout.first_stamp.is_none() && layout.first_trace.is_none(),
            clock,
            first_year: None,
            recognised: false,
        }
    }

    fn read(&mut self, raw: RawEntry<'_>, notes: &mut Notes, on_entry: &mut dyn FnMut(&Entry<'_>)) {
        let text = decode(raw.bytes, notes, raw.position);
        let entry = Entry::read(&text, raw.position, raw.bytes.len() as u64, &mut self.clock, notes);
        if !self.recognised && entry.is_recognised() {
            self.recognised = true;
            if self.zone_assumed {
                notes.add(NoteKind::ZoneAssumed, raw.position);
            }
            if self.date_assumed && entry.time().is_none() {
                notes.add(NoteKind::DateAssumed, raw.position);
            }
        }
        if self.first_year.is_none()
            && let Some(year) = self.clock.first_year()
        {
            self.first_year = Some(year);
            if self.year_assumed {
                notes.add(NoteKind::YearAssumed(year), raw.position);
            } else if self.given_year.is_some_and(|given| given != year) {
                notes.add(NoteKind::YearOverridden(year), raw.position);
            }
        }
        on_entry(&entry);
    }
}
