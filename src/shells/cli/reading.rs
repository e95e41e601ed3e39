//! Runs the inputs through the parser, into a store or any other sink.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use indicatif::ProgressBar;

use super::args::Inputs;
use super::inputs::{Failure, Input, with_remedy};
use super::survey::Survey;
use super::{Outcome, slices, terminal};
use crate::base::notes::Note;
use crate::ingest::Alignment;
use crate::ingest::StoreBuilder;
use crate::model::Store;
use crate::reader::{Entry, Options, Parser};

const CHUNK_LEN: usize = 256 << 10;

/// Receives what is read.
pub(super) trait Sink {
    fn entry(&mut self, entry: &Entry<'_>);

    /// Whether a progress bar would get in the way of its output.
    fn writes_to_terminal(&self) -> bool {
        false
    }

    /// A store that takes every entry can also take them a slice at a time.
    fn store(&mut self) -> Option<&mut StoreBuilder> {
        None
    }

    /// Called after each chunk of input.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for StoreBuilder {
    fn entry(&mut self, entry: &Entry<'_>) {
        self.add(entry, entry.input_range());
    }

    fn store(&mut self) -> Option<&mut StoreBuilder> {
        Some(self)
    }
}

pub(super) struct Reading {
    inputs: Vec<Input>,
    options: Options,
    alignment: Alignment,
    /// Of the latest pass.
    notes: Vec<Note>,
    failures: Vec<String>,
    joining_notes: Vec<Note>,
    outcome: Outcome,
}

impl Reading {
    pub(super) fn new(arguments: &Inputs, options: &Options) -> Self {
        Self::of(Input::gather(arguments, false), options.clone())
    }

    /// For reading more than once, even from a pipe.
    pub(super) fn repeatable(arguments: &Inputs, options: &Options) -> Self {
        Self::of(Input::gather(arguments, true), options.clone())
    }

    fn of(inputs: Vec<Input>, options: Options) -> Self {
        Self {
            inputs,
            options,
            alignment: Alignment::default(),
            notes: Vec::new(),
            failures: Vec::new(),
            joining_notes: Vec::new(),
            outcome: Outcome::Done,
        }
    }

    pub(super) fn first_name(&self) -> &str {
        &self.inputs[0].name
    }

    /// Whether it holds more than one file. A packed input is read up to its first entry to tell.
    pub(super) fn has_several_files(&mut self) -> bool {
        let [input] = &mut self.inputs[..] else { return true };
        let Some((mut reader, _)) = input.is_packed.then(|| input.open().ok()).flatten() else {
            return false;
        };
        let (mut parser, mut chunk, mut is_member) =
            (Parser::new(Options::default()), vec![0; CHUNK_LEN], None);
        let look = |is_member: &mut Option<bool>, entry: &Entry<'_>| {
            _ = is_member.get_or_insert(!entry.file().is_empty())
        };
        while is_member.is_none()
            && let Ok(len @ 1..) = reader.read(&mut chunk)
            && parser.feed(&chunk[..len], |entry| look(&mut is_member, entry)).is_ok()
        {}
        let _ = parser.finish(|entry| look(&mut is_member, entry));
        is_member == Some(true)
    }

    /// Reads everything once, for what the files show about each other's clocks.
    pub(super) fn survey(&mut self) -> io::Result<()> {
        let mut survey = Survey::default();
        self.read(&mut survey).map(|()| self.align(&survey.store))
    }

    fn align(&mut self, store: &StoreBuilder) {
        self.alignment = store.alignment();
        self.alignment.changes_times &= self.inputs.iter().all(Input::can_be_read_again);
        if self.inputs.iter().all(Input::can_be_read_again) {
            self.options.corrections = self.alignment.corrections.clone();
        }
    }

    pub(super) fn load(&mut self) -> io::Result<Store> {
        let mut store = StoreBuilder::default();
        self.read(&mut store)?;
        self.align(&store);
        if self.alignment.changes_times {
            store = StoreBuilder::default();
            self.read(&mut store)?;
        }
        // A lone input is given no name, so that its entries print none.
        store.name_input(self.first_name());
        let mut store = store.finish();
        self.joining_notes = std::mem::take(&mut store.notes);
        Ok(store)
    }

    /// Reads every input, even after a bad one. An error means that the output failed.
    pub(super) fn read(&mut self, sink: &mut impl Sink) -> io::Result<()> {
        (self.notes, self.failures, self.outcome) = (Vec::new(), Vec::new(), Outcome::Done);
        let names_files = self.inputs.len() > 1 || self.inputs.iter().any(|input| input.folder.is_some());
        let mut folders = BTreeMap::new();
        for input in &mut self.inputs {
            let options = self.options.clone().name(if names_files { &input.name } else { "" });
            let result = parse(input, options, sink);
            if let Some(folder) = &input.folder {
                *folders.entry(folder.clone()).or_default() |= result.is_ok();
            }
            match result {
                Ok(notes) => self.notes.extend(notes),
                Err(Failure::Output(error)) => return Err(error),
                Err(failure) => {
                    // A folder may hold other things beside logs.
                    if input.folder.is_none() || !matches!(failure, Failure::NotALog(_)) {
                        self.outcome = Outcome::BadInput;
                    }
                    self.failures.push(format!("{}: {failure}", input.name));
                }
            }
        }
        for (folder, _) in folders.into_iter().filter(|(_, has_log): &(_, bool)| !has_log) {
            self.failures.push(format!("{}: this folder holds no log", folder.display()));
            self.outcome = Outcome::BadInput;
        }
        Ok(())
    }

    /// Prints the notes and failures. Returns the notes, each with the name of its file.
    pub(super) fn report(&mut self) -> (Outcome, Vec<(String, Note)>) {
        self.alignment.settle(&mut self.notes);
        let named = |note: Note| (note.file.clone().unwrap_or_else(|| self.inputs[0].name.clone()), note);
        let notes = Vec::from_iter(self.notes.iter().chain(&self.joining_notes).cloned().map(named));
        for (name, note) in &notes {
            terminal::warn(&format!("{name}: {}", with_remedy(note).unwrap_or_else(|| note.to_string())));
        }
        self.failures.iter().for_each(|failure| terminal::warn(failure));
        (self.outcome, notes)
    }
}

fn parse(input: &mut Input, options: Options, sink: &mut impl Sink) -> Result<Vec<Note>, Failure> {
    let (reader, len) = input.open()?;
    let bar = if sink.writes_to_terminal() {
        ProgressBar::hidden()
    } else {
        terminal::progress_bar(&input.name, len)
    };
    let mut parser = Parser::new(options);
    let fed = match (input.path().zip(len).filter(|_| !input.is_packed), sink.store()) {
        (Some((path, len)), Some(store)) => slices::read(path, len, &mut parser, store, &bar)
            .and_then(|rest| feed(bar.wrap_read(rest), &mut parser, sink)),
        _ => feed(bar.wrap_read(reader), &mut parser, sink),
    };
    bar.finish_and_clear();
    let result = match fed {
        Ok(_) => parser.finish(|entry| sink.entry(entry)).map_err(Failure::NotALog),
        // What was read before the failure is still passed on; the failure is the news.
        Err(failure @ Failure::Unreadable(_)) => {
            let _ = parser.finish(|entry| sink.entry(entry));
            Err(failure)
        }
        Err(failure) => return Err(failure),
    };
    sink.flush().map_err(Failure::Output).and(result)
}

/// Returns how much there was to read.
pub(super) fn feed(reader: impl Read, parser: &mut Parser, sink: &mut impl Sink) -> Result<u64, Failure> {
    let (mut reader, mut fed) = (BufReader::with_capacity(CHUNK_LEN, reader), 0);
    loop {
        let len = match reader.fill_buf() {
            Ok([]) => return Ok(fed),
            Ok(chunk) => parser.feed(chunk, |entry| sink.entry(entry)).map(|()| chunk.len())?,
            Err(error) if error.kind() == ErrorKind::Interrupted => 0,
            Err(error) => return Err(error.into()),
        };
        reader.consume(len);
        fed += len as u64;
        sink.flush().map_err(Failure::Output)?;
    }
}
