//! One log entry, read from its text.

use std::borrow::Cow;
use std::ops::Range;

use super::clock::Clock;
use super::fields::Field;
use super::header::{Header, Severity, header};
use super::pairs::structured;
use super::trace::block::{self, Timing};
use super::trace::{Trace, place};
use crate::notes::{NoteKind, Notes, Position};
use crate::options::Options;
use crate::time::Timestamp;

/// One record of a log: a klog line with its continuation lines, a whole Trace block, or text
/// that fits no format. It borrows from the parser, so copy out what must outlive the callback.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    text: &'a str,
    position: Position,
    input_len: u64,
    time: Option<Timestamp>,
    severity: Option<Severity>,
    pid: Option<u64>,
    source: Option<&'a str>,
    file: Option<&'a str>,
    body: &'a str,
    trace: Option<Trace<'a>>,
}

/// An entry as printed, before it has a year and a zone.
pub(crate) struct Parts<'a> {
    text: &'a str,
    pub(crate) header: Option<Header>,
    body: &'a str,
    pub(crate) block: Option<block::Block<'a>>,
}

impl<'a> Parts<'a> {
    pub(crate) fn of(text: &'a str) -> Self {
        let header = header(text.as_bytes());
        let body = &text[header.as_ref().map_or(0, |header| header.len)..];
        Self { text, header, body, block: block::read(body) }
    }
}

impl<'a> Entry<'a> {
    /// Reads text that is known to hold one entry, such as a log shipper's record. It never
    /// fails: see [`Entry::is_recognised`]. For a whole log, use a [`Parser`](crate::Parser).
    pub fn parse(text: &'a str, options: &Options) -> Self {
        Self { input_len: text.len() as u64, ..Self::alone(Parts::of(text.trim_ascii_end()), options) }
    }

    pub(crate) fn alone(parts: Parts<'a>, options: &Options) -> Self {
        let (zone, hint) = options.assumptions(parts.block.as_ref().and_then(|block| block.timing), false);
        let mut clock = options.clock(zone, hint);
        Self::date(parts, Position { offset: 0, line: 1 }, 0, &mut clock, &mut Notes::default())
    }

    /// Reads the next entry of a log.
    pub(crate) fn read(
        text: &'a str,
        position: Position,
        input_len: u64,
        clock: &mut Clock,
        notes: &mut Notes,
    ) -> Self {
        Self::date(Parts::of(text), position, input_len, clock, notes)
    }

    fn date(
        parts: Parts<'a>,
        position: Position,
        input_len: u64,
        clock: &mut Clock,
        notes: &mut Notes,
    ) -> Self {
        let Parts { text, header, body, block } = parts;
        let timing = block.as_ref().and_then(|block| block.timing);
        if let Some(Timing { local_start, zone_offset: Some(offset), .. }) = timing {
            clock.adopt_offset(local_start, offset, notes, position);
        }
        let logged = block.as_ref().and_then(block::Block::local_end);
        let time = header.as_ref().map(|header| clock.resolve(header.stamp, logged, notes, position));
        let source = header.as_ref().map(|header| &text[header.source.clone()]);
        if header.is_none() && block.is_none() {
            notes.add(NoteKind::Unrecognised, position);
        }
        Self {
            text,
            position,
            input_len,
            time,
            severity: header.as_ref().map(|header| header.severity),
            pid: header.as_ref().map(|header| header.pid),
            source,
            file: header.as_ref().map(|header| &text[header.source.start..header.file_end]),
            body,
            trace: block.map(|block| place::place(block, time, source, clock, notes, position)),
        }
    }

    /// The whole entry, header included, without trailing white space.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The bytes of the input that hold it.
    pub fn input_range(&self) -> Range<u64> {
        self.position.offset..self.position.offset + self.input_len
    }

    /// The line on which it starts, counted from 1.
    pub fn line(&self) -> u64 {
        self.position.line
    }

    /// When it was written. `None` without a header.
    pub fn time(&self) -> Option<Timestamp> {
        self.time
    }

    /// `None` without a header.
    pub fn severity(&self) -> Option<Severity> {
        self.severity
    }

    /// The id of the process that wrote it.
    pub fn pid(&self) -> Option<u64> {
        self.pid
    }

    /// The place in the program that wrote it, such as `demo.go:42`.
    pub fn source(&self) -> Option<&'a str> {
        self.source
    }

    /// The message and the `key=value` pairs of a structured entry; the text and no pairs for
    /// any other. A Trace block's message is its id and name: the rest is in [`Entry::trace`].
    pub fn message_and_fields(&self) -> (Cow<'a, str>, Vec<Field<'a>>) {
        match &self.trace {
            Some(trace) => (Cow::Borrowed(trace.title), Vec::new()),
            None => self
                .source
                .and_then(|_| structured(self.body))
                .unwrap_or((Cow::Borrowed(self.body), Vec::new())),
        }
    }

    /// The trace, when the entry is a Trace block or part of one.
    pub fn trace(&self) -> Option<&Trace<'a>> {
        self.trace.as_ref()
    }

    /// Whether it fits a known format.
    pub fn is_recognised(&self) -> bool {
        self.source.is_some() || self.trace.is_some()
    }

    /// How far the clock is ahead of UTC, which only a trace of 1.18 or earlier says.
    #[cfg(feature = "cli")]
    pub(crate) fn utc_offset(&self) -> Option<i64> {
        self.trace
            .as_ref()
            .filter(|trace| trace.predates_nesting)
            .and_then(|_| block::read(self.body)?.timing?.zone_offset)
    }

    /// The text after the header.
    pub(crate) fn body(&self) -> &'a str {
        self.body
    }

    /// The source without its line number, which changes with each release.
    pub(crate) fn file(&self) -> Option<&'a str> {
        self.file
    }
}
