//! Reads the inputs into a store, in parallel where it can, and lines up their clocks.

use std::collections::VecDeque;
use std::io;

use super::{Input, Sink};
use crate::base::notes::Note;
use crate::ingest::{Alignment, ParsedSlice, StoreBuilder};
use crate::model::Store;
use crate::reader::{Entry, NotALog, Options, Parser};

/// The fewest bytes to read before checking again whether parallel parsing can start.
const LOOK_AHEAD_STEP: u64 = 256 << 10;

pub(crate) struct Session<I> {
    pub(crate) inputs: Vec<I>,
    /// Whether entries and notes carry their input's name, which is not needed for a single input.
    names_entries: bool,
    options: Options,
    alignment: Alignment,
    /// `notes` and `problems` cover only the latest pass.
    notes: Vec<Note>,
    pub(crate) problems: Vec<Problem>,
    joining_notes: Vec<Note>,
}

/// An input that was not read, or not to its end.
pub(crate) struct Problem {
    pub(crate) input: usize,
    pub(crate) failure: Failure,
    /// How many bytes were read, or `None` if they held no log.
    pub(crate) bytes_read: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{0}")]
    Unreadable(#[from] io::Error),
    #[error("{0}")]
    NotALog(#[from] NotALog),
    /// The sink could take no more, and knows why.
    #[error("reading was stopped")]
    Stopped,
}

impl<I: Input> Session<I> {
    pub(crate) fn new(inputs: Vec<I>, options: Options, names_entries: bool) -> Self {
        let (notes, problems, joining_notes, alignment) = Default::default();
        Self { inputs, names_entries, options, alignment, notes, problems, joining_notes }
    }

    /// Reads everything, and a second time if one log shows that another's zone or year was guessed wrong.
    pub(crate) async fn load(&mut self, sink: &mut impl Sink) -> Store {
        let mut store = self.pass(sink).await;
        if self.align(&store) {
            drop(store);
            store = self.pass(sink).await;
        }
        self.inputs.first().inspect(|input| store.name_input(input.name()));
        let mut store = store.finish();
        self.joining_notes = std::mem::take(&mut store.notes);
        store
    }

    /// Makes later passes use the clock corrections that the logs in `store` imply for each other. Returns
    /// whether to read again: some time changes, and every input can be read again.
    pub(crate) fn align(&mut self, store: &StoreBuilder) -> bool {
        self.alignment = store.alignment();
        self.options.corrections = self.alignment.corrections.clone();
        // A correction that cannot be applied must leave the notes on what was assumed.
        if self.alignment.changes_times && !self.inputs.iter().all(I::can_be_read_again) {
            self.alignment = Alignment::default();
        }
        self.alignment.changes_times
    }

    /// Reads each input once, even after a bad one.
    pub(crate) async fn pass(&mut self, sink: &mut impl Sink) -> StoreBuilder {
        let mut store = StoreBuilder::default();
        (self.notes, self.problems) = Default::default();
        sink.start_pass();
        for (at, input) in self.inputs.iter_mut().enumerate() {
            let parser =
                Parser::new(self.options.clone().name(if self.names_entries { input.name() } else { "" }));
            let mut reading = Reading { input, parser, store: &mut store, sink, reached: 0 };
            let fed = reading.feed_all().await;
            // What was read before a failure is still passed on, unless the input was refused.
            let notes = match &fed {
                Err(Failure::NotALog(refusal)) => Err(refusal.clone()),
                _ => reading.parser.drain(&mut |entry| reading.sink.entry(reading.store, entry)),
            };
            let (bytes_read, flushed) = (notes.is_ok().then_some(reading.reached), reading.advance(0));
            let failure = fed
                .and(flushed)
                .and(notes.map(|notes| self.notes.extend(notes)).map_err(Failure::from))
                .err();
            input.close();
            sink.end_input(failure.is_some());
            self.problems.extend(failure.map(|failure| Problem { input: at, failure, bytes_read }));
        }
        store
    }

    /// Everything that was skipped, repaired or assumed, except assumptions that another log confirmed.
    pub(crate) fn notes(&self) -> Vec<Note> {
        let mut notes = [&self.notes[..], &self.joining_notes].concat();
        self.alignment.settle(&mut notes);
        notes
    }
}

/// One input on its way through the parser.
struct Reading<'a, I, S> {
    input: &'a mut I,
    parser: Parser,
    store: &'a mut StoreBuilder,
    sink: &'a mut S,
    reached: u64,
}

impl<I: Input, S: Sink> Reading<'_, I, S> {
    async fn feed_all(&mut self) -> Result<(), Failure> {
        self.advance(0)?;
        if let Some((len, base)) = self.input.open()?.zip(self.sink.slice_base()) {
            // Slices need a guess at the parser's state, and there is none until its look-ahead is over.
            let mut end = 0;
            while self.parser.guess().is_none() && end < len {
                end += LOOK_AHEAD_STEP.max(end / 4);
                self.feed_to(end).await?;
            }
            self.add_slices(len, base).await?;
        }
        self.feed_to(u64::MAX).await
    }

    /// Merges the parsed slices in order, and parses on this thread whatever lies between them.
    async fn add_slices(&mut self, len: u64, base: u64) -> Result<(), Failure> {
        let (first, left) = (self.reached, len.saturating_sub(self.reached));
        let Some(plan) = self.input.start_workers(left).await else { return Ok(()) };
        let (mut offsets, mut pending) =
            ((0..left / plan.len).map(|slice| first + slice * plan.len), VecDeque::new());
        loop {
            for offset in offsets.by_ref().take(plan.at_once - pending.len()) {
                pending.push_back((
                    offset,
                    self.parser.guess().map(|guess| self.input.parse_slice(offset, guess)),
                ));
            }
            let Some((offset, parsing)) = pending.pop_front() else { return Ok(()) };
            let parsed = if let Some(parsing) = parsing { parsing.await } else { None };
            self.feed_to(ParsedSlice::due_at(parsed.as_ref(), self.reached, offset + plan.len)).await?;
            let add = &mut |store: &mut StoreBuilder, entry: &Entry<'_>| self.sink.entry(store, entry);
            self.reached = self.store.add_slice(parsed, &mut self.parser, self.reached, base, add);
            self.advance(0)?;
        }
    }

    async fn feed_to(&mut self, end: u64) -> Result<(), Failure> {
        while self.reached < end
            && let chunk @ [_, ..] = self.input.read(self.reached..end).await?
        {
            self.parser.feed(chunk, |entry| self.sink.entry(self.store, entry))?;
            let len = chunk.len() as u64;
            self.advance(len)?;
        }
        Ok(())
    }

    fn advance(&mut self, by: u64) -> Result<(), Failure> {
        self.reached += by;
        self.sink.advance(self.store, self.reached).then_some(()).ok_or(Failure::Stopped)
    }
}
