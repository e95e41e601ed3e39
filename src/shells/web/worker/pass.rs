//! Streams the files through the parser into the store.

use std::collections::VecDeque;

use super::memory::MemoryGuard;
use super::progress::Progress;
use super::slice_workers::{SLICE_LEN, SliceWorker};
use super::source::{Source, Unreadable};
use super::spool::Spool;
use crate::base::notes::Note;
use crate::base::wording::megabytes;
use crate::ingest::ParsedSlice;
use crate::ingest::StoreBuilder;
use crate::reader::{Entry, NotALog, Options, Parser};
use crate::shells::web::protocol::Opening;

/// Room is checked this often within a chunk, which can unpack to a thousand times its size.
const ENTRIES_PER_CHECK: u32 = 1 << 19;
/// So that a helper reads one slice from the disk while it parses another.
const SLICES_AT_ONCE: usize = 2;

const UNREADABLE: &str =
    "It changed after it was chosen, or is a folder. If it is still being written, open a copy.";
pub(super) const OUT_OF_MEMORY: &str =
    "The browser has no memory left for more. The command line reads a log of any size.";

/// One reading of all the files.
#[derive(Default)]
pub(super) struct Pass {
    pub(super) store: StoreBuilder,
    pub(super) notes: Vec<Note>,
    /// For each file, why it was not read, or not to its end.
    pub(super) problems: Vec<(usize, String)>,
    pub(super) keeper: Keeper,
    /// How much of the present file has been read.
    reached: u64,
    buffer: Vec<u8>,
    progress: Progress,
}

/// Adds entries with the place where their text can be read back, for as long as there is room.
#[derive(Default)]
pub(super) struct Keeper {
    /// It follows the files in the one `Blob` that is read back.
    pub(super) spool: Spool,
    /// Where the present file starts among all.
    base: u64,
    room: MemoryGuard,
}

enum Stop {
    Obstacle(&'static str),
    Refused(NotALog),
}

impl From<Unreadable> for Stop {
    fn from(_: Unreadable) -> Self {
        Self::Obstacle(UNREADABLE)
    }
}

impl Pass {
    pub(super) async fn over(sources: &[Source], opening: &Opening, options: &Options) -> Self {
        let bytes = sources.iter().map(Source::len).sum();
        let keeper = Keeper { spool: Spool::starting_at(bytes), ..Keeper::default() };
        let mut pass =
            Self { keeper, progress: Progress::new(bytes, opening.preview_size), ..Self::default() };
        for (at, (source, name)) in sources.iter().zip(&opening.names).enumerate() {
            if let Err(problem) = pass.read(source, options.clone().name(name)).await {
                pass.problems.push((at, problem));
            }
            (pass.keeper.base, pass.reached) = (pass.keeper.base + source.len(), 0);
        }
        pass
    }

    async fn read(&mut self, source: &Source, options: Options) -> Result<(), String> {
        let mut parser = Parser::new(options);
        let obstacle = match self.feed_all(source, &mut parser).await {
            Ok(()) => None,
            Err(Stop::Obstacle(obstacle)) => Some(obstacle),
            Err(Stop::Refused(refusal)) => return Err(refusal.to_string()),
        };
        let notes = parser.drain(&mut |entry| self.keeper.add(&mut self.store, entry));
        let obstacle = obstacle.or(self.keeper.room.has_run_out.then_some(OUT_OF_MEMORY));
        self.notes.extend(notes.map_err(|error| {
            obstacle.map_or(error.to_string(), |reason| format!("The file cannot be read. {reason}"))
        })?);
        obstacle.map_or(Ok(()), |reason| {
            Err(format!(
                "Only the first {} of {} are shown. {reason}",
                megabytes(self.reached),
                megabytes(source.len())
            ))
        })
    }

    async fn feed_all(&mut self, source: &Source, parser: &mut Parser) -> Result<(), Stop> {
        // Helpers need a guess, which the parser has once its look-ahead is over.
        for end in [1_u64 << 20, 5 << 20] {
            if parser.guess().is_none() {
                self.feed_to(end.min(source.len()), source, parser).await?;
            }
        }
        if parser.guess().is_some() {
            self.progress.let_the_page_draw().await;
            self.gather_slices(source, parser).await?;
        }
        self.feed_to(source.len(), source, parser).await
    }

    async fn gather_slices(&mut self, source: &Source, parser: &mut Parser) -> Result<(), Stop> {
        let (first, helpers) = (self.reached, SliceWorker::team_for(source.len() - self.reached));
        let offsets = (0..(source.len() - first) / SLICE_LEN).map(|slice| first + slice * SLICE_LEN);
        let (mut jobs, mut running) = (offsets.zip(helpers.iter().cycle()), VecDeque::new());
        loop {
            for (offset, helper) in jobs.by_ref().take(SLICES_AT_ONCE * helpers.len() - running.len()) {
                running.push_back((offset, parser.guess().map(|guess| helper.read(source, offset, guess))));
            }
            let Some((offset, reading)) = running.pop_front() else { return Ok(()) };
            let parsed = if let Some(reading) = reading { reading.await } else { None };
            self.feed_to(
                ParsedSlice::due_at(parsed.as_ref(), self.reached, offset + SLICE_LEN),
                source,
                parser,
            )
            .await?;
            self.check_room()?;
            let (base, keeper) = (self.keeper.base, &mut self.keeper);
            let reached = self
                .store
                .add_slice(parsed, parser, self.reached, base, &mut |store, entry| keeper.add(store, entry));
            self.advance_to(reached);
        }
    }

    async fn feed_to(&mut self, end: u64, source: &Source, parser: &mut Parser) -> Result<(), Stop> {
        if end <= self.reached {
            return Ok(());
        }
        let (mut stream, mut buffer) = (source.stream(self.reached..end)?, std::mem::take(&mut self.buffer));
        while let Some(chunk) = stream.next_into(&mut buffer).await? {
            self.check_room()?;
            parser.feed(chunk, |entry| self.keeper.add(&mut self.store, entry)).map_err(Stop::Refused)?;
            self.advance_to(self.reached + chunk.len() as u64);
        }
        self.buffer = buffer;
        Ok(())
    }

    fn check_room(&mut self) -> Result<(), Stop> {
        self.keeper.room.has_enough_for(&self.store).then_some(()).ok_or(Stop::Obstacle(OUT_OF_MEMORY))
    }

    fn advance_to(&mut self, offset: u64) {
        self.reached = offset;
        self.progress.tell(self.keeper.base + offset, &self.store);
    }
}

impl Keeper {
    fn add(&mut self, store: &mut StoreBuilder, entry: &Entry<'_>) {
        let is_check_due = store.len() % ENTRIES_PER_CHECK == ENTRIES_PER_CHECK - 1;
        if self.room.has_run_out || (is_check_due && !self.room.has_enough_for(store)) {
            return;
        }
        let range = entry.input_range();
        let text = if entry.origin.is_as_found {
            Some(self.base + range.start..self.base + range.end)
        } else {
            self.spool.add(entry.text())
        };
        match text {
            Some(text) => store.add(entry, text),
            None => self.room.has_run_out = true,
        }
    }
}
