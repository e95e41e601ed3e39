//! The commands that print one JSON object per line.

use std::io::{self, IsTerminal, StdoutLock, Write};

use super::Outcome;
use super::args::Inputs;
use super::inputs::{Sink, read_all};
use crate::{Entry, Note, Options};

/// Output is held back up to this size until an entry is recognised, so that a file that is no
/// log prints a message instead of its lines.
const HELD_BACK: usize = 4 << 20;

/// Appends the JSON for an entry, or nothing.
type Format = fn(&Entry<'_>, &mut Vec<u8>);

pub(super) fn entry(entry: &Entry<'_>, out: &mut Vec<u8>) {
    entry.write_json(out);
}

pub(super) fn trace(entry: &Entry<'_>, out: &mut Vec<u8>) {
    if let Some(trace) = entry.trace() {
        trace.write_json(out);
    }
}

pub(super) fn request(entry: &Entry<'_>, out: &mut Vec<u8>) {
    if let Some(request) = entry.trace().and_then(|trace| trace.request()) {
        super::terminal::write_json(out, &request);
    }
}

pub(super) fn print(inputs: &Inputs, options: &Options, format: Format) -> io::Result<Outcome> {
    let mut printer = Printer { format, stdout: io::stdout().lock(), pending: Vec::new(), is_log: false };
    read_all(inputs, options, &mut printer)
}

struct Printer {
    format: Format,
    stdout: StdoutLock<'static>,
    pending: Vec<u8>,
    is_log: bool,
}

impl Sink for Printer {
    fn writes_to_terminal(&self) -> bool {
        self.stdout.is_terminal()
    }

    fn entry(&mut self, entry: &Entry<'_>) {
        self.is_log |= entry.is_recognised();
        let before = self.pending.len();
        (self.format)(entry, &mut self.pending);
        if self.pending.len() > before {
            self.pending.push(b'\n');
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.is_log || self.pending.len() > HELD_BACK {
            self.stdout.write_all(&self.pending)?;
            self.pending.clear();
        }
        Ok(())
    }

    fn end_input(&mut self, _name: &str, _notes: Option<&[Note]>) -> io::Result<()> {
        self.flush()?;
        self.pending.clear();
        self.is_log = false;
        self.stdout.flush()
    }
}
