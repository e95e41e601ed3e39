//! The commands that print one JSON object per line.

use std::io::{self, BufWriter, IsTerminal, Write};

use super::Outcome;
use super::args::Inputs;
use super::interleave::Interleaver;
use super::reading::Reading;
use super::select::Selected;
use crate::extract::write_serialized;
use crate::ingest::StoreBuilder;
use crate::model::Store;
use crate::query::Query;
use crate::reader::{Entry, Options};
use crate::session::Sink;

/// Appends the JSON for an entry, or nothing.
type Format = fn(&Entry<'_>, &mut Vec<u8>);

pub(super) fn entry(entry: &Entry<'_>, out: &mut Vec<u8>) {
    entry.write_json(out);
}

pub(super) fn trace(entry: &Entry<'_>, out: &mut Vec<u8>) {
    entry.trace().inspect(|trace| trace.write_json(out));
}

pub(super) fn etcd_trace(entry: &Entry<'_>, out: &mut Vec<u8>) {
    entry.etcd_trace().inspect(|trace| trace.write_json(out));
}

/// Prints the matching entries. A single file is printed as it is read; several are merged in time order.
pub(super) fn print(
    inputs: &Inputs,
    options: &Options,
    query: &Query,
    format: Format,
) -> io::Result<Outcome> {
    let mut reading = Reading::new(inputs, options);
    let interleaver = reading.has_several_files().then(Interleaver::new).transpose()?;
    match interleaver {
        Some(_) => reading.align_clocks(),
        // A progress bar would get in the way of the lines.
        None if io::stdout().is_terminal() => reading.hide_progress(),
        None => {}
    }
    let mut printer = Printer {
        format,
        query,
        input: reading.first_name().to_owned(),
        out: BufWriter::with_capacity(256 << 10, io::stdout().lock()),
        line: Vec::new(),
        interleaver,
        error: None,
    };
    reading.read(&mut printer);
    printer.error.map_or(Ok(()), Err)?;
    printer.interleaver.take().map_or(Ok(()), |interleaver| interleaver.write_to(&mut printer.out))?;
    printer.out.flush()?;
    Ok(reading.report().0)
}

pub(super) fn print_requests(inputs: &Inputs, options: &Options, query: &Query) -> io::Result<Outcome> {
    let selected = Selected::load(inputs, options, query);
    let (Selected { store, matches, .. }, mut out, mut line) =
        (&selected, BufWriter::new(io::stdout().lock()), Vec::new());
    let is_involved = matches.involvement(store);
    for span in store.request_spans().filter(|&span| is_involved(store.spans.entry.get(span))) {
        line.clear();
        write_serialized(&mut line, &store.request(span));
        line.push(b'\n');
        out.write_all(&line)?;
    }
    out.flush()?;
    Ok(selected.report().0)
}

struct Printer<'a> {
    query: &'a Query,
    input: String,
    format: Format,
    out: BufWriter<io::StdoutLock<'static>>,
    line: Vec<u8>,
    interleaver: Option<Interleaver>,
    error: Option<io::Error>,
}

impl Sink for Printer<'_> {
    fn entry(&mut self, _: &mut StoreBuilder, entry: &Entry<'_>) {
        self.line.clear();
        if self.query.matches_entry(entry, &self.input) {
            (self.format)(entry, &mut self.line);
        }
        if !self.line.is_empty() && self.error.is_none() {
            self.line.push(b'\n');
            let written = match &mut self.interleaver {
                Some(interleaver) => {
                    interleaver.add(entry.file(), entry.time().map(|time| time.0), &self.line)
                }
                None => self.out.write_all(&self.line),
            };
            self.error = written.err();
        }
    }

    fn advance(&mut self, _: &Store, _: u64) -> bool {
        self.error = self.error.take().or_else(|| self.out.flush().err());
        self.error.is_none()
    }
}
