//! `klogscope follow`: prints a growing log's entries, across rotations and restarts.
//!
//! The state is saved only after the entries that it covers have been written, so a crash can
//! repeat entries but never skip one.

mod rotation;
mod state;
mod tail;

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use super::inputs::{Failure, with_remedy};
use super::{Outcome, terminal};
use crate::input::Release;
use crate::time::DAY;
use crate::{Entry, Options, Parser, Timestamp};
use rotation::Part;
use state::State;
use tail::{Growth, Tail};

const POLL: Duration = Duration::from_millis(100);
/// What is let go once the log has been quiet this long. Longest first.
const PATIENCE: [(Duration, Release); 3] = [
    (Duration::from_secs(10), Release::Everything),
    (Duration::from_secs(3), Release::WholeLines),
    (Duration::from_millis(500), Release::Settled),
];
/// A writer may add to a renamed file for a moment after its successor has appeared.
const RENAME_GRACE: Duration = Duration::from_secs(1);
/// After a break, the next entry is taken to come at most this long after the last.
const LONGEST_BREAK: i64 = 300 * DAY;

pub(super) fn run(log: &Path, state_path: Option<&Path>, options: Options) -> io::Result<Outcome> {
    let mut follower =
        Follower { log, state_path, options, saved: None, last_entry: None, noted: Vec::new() };
    match follower.follow() {
        Err(Failure::Output(error)) => return Err(error),
        Err(Failure::State(error)) => {
            terminal::warn(&format!("{}: {error}", state_path.unwrap_or(log).display()))
        }
        Err(failure) => terminal::warn(&format!("{}: {failure}", log.display())),
    }
    Ok(Outcome::BadInput)
}

struct Follower<'a> {
    log: &'a Path,
    state_path: Option<&'a Path>,
    options: Options,
    saved: Option<State>,
    last_entry: Option<Timestamp>,
    /// The names of the notes that were reported.
    noted: Vec<String>,
}

/// One file on its way through a parser.
struct Reading {
    tail: Tail,
    parser: Parser,
    printer: Printer,
    done_until: Timestamp,
}

impl Follower<'_> {
    fn follow(&mut self) -> Result<std::convert::Infallible, Failure> {
        self.saved = self.state_path.map(State::load).transpose().map_err(Failure::State)?.flatten();
        self.last_entry = self.saved.as_ref().and_then(|state| state.last_entry);
        let mut parts = match &self.saved {
            Some(state) => rotation::parts_from(self.log, &state.place).map_err(Failure::Unreadable)?,
            None => VecDeque::new(),
        };
        loop {
            let part = match parts.pop_front() {
                Some(part) => part,
                None => self.wait_for_log()?,
            };
            if let Some(next) = self.read(part, parts.is_empty())? {
                parts = next;
            }
        }
    }

    fn wait_for_log(&self) -> Result<Part, Failure> {
        let mut has_said_so = false;
        loop {
            if let Some(part) = Part::open(self.log).map_err(Failure::Unreadable)? {
                return Ok(part);
            }
            if !std::mem::replace(&mut has_said_so, true) {
                terminal::warn(&format!("{}: waiting for it to exist", self.log.display()));
            }
            thread::sleep(POLL);
        }
    }

    /// Reads an old file to its end, or the newest until it is rotated. A rotation gives the
    /// files that are left to read.
    fn read(&mut self, part: Part, is_newest: bool) -> Result<Option<VecDeque<Part>>, Failure> {
        let options = match self.last_entry {
            Some(last) => self.options.clone().without_year().now(Timestamp(last.0 + LONGEST_BREAK)),
            None => self.options.clone(),
        };
        let done_until = if is_newest { state::timestamp(SystemTime::now()) } else { part.modified };
        let mut reading = Reading {
            printer: Printer::new(part.offset),
            tail: Tail::new(part),
            parser: Parser::new(options),
            done_until,
        };
        let (mut last_growth, mut successor_since) = (Instant::now(), None);
        let next = loop {
            self.record(&mut reading)?;
            let Reading { tail, parser, printer, .. } = &mut reading;
            match tail.read().map_err(Failure::Unreadable)? {
                Growth::Bytes(bytes) => {
                    parser.feed(bytes, |entry| printer.print(entry))?;
                    if self.last_entry.is_some() {
                        // The year is known, and looking ahead would only widen what a crash repeats.
                        parser.release(Release::Nothing, &mut |entry| printer.print(entry))?;
                    }
                    last_growth = Instant::now();
                }
                Growth::Replaced => break Some(self.resume_after_truncation(&mut reading)?),
                Growth::Nothing if !is_newest => break None,
                Growth::Nothing => {
                    successor_since =
                        self.has_successor(&tail.part).then(|| successor_since.unwrap_or_else(Instant::now));
                    if successor_since.is_some_and(|since| since.max(last_growth).elapsed() >= RENAME_GRACE) {
                        let finished = tail.part.file.metadata().map_err(Failure::Unreadable)?;
                        break Some(rotation::parts_after(self.log, &finished).map_err(Failure::Unreadable)?);
                    }
                    let due = PATIENCE.iter().find(|(quiet, _)| last_growth.elapsed() >= *quiet);
                    parser.release(due.map_or(Release::Nothing, |(_, release)| *release), &mut |entry| {
                        printer.print(entry)
                    })?;
                    thread::sleep(POLL);
                }
            }
        };
        reading.parser.release(Release::Everything, &mut |entry| reading.printer.print(entry))?;
        self.record(&mut reading)?;
        Ok(next)
    }

    /// Copy-and-truncate leaves what we had not read yet in the copy. That is read first, through
    /// the same parser, so that an entry that was half read stays whole.
    fn resume_after_truncation(&mut self, reading: &mut Reading) -> Result<VecDeque<Part>, Failure> {
        let mut parts = rotation::parts_from(self.log, &reading.tail.place(reading.done_until))
            .map_err(Failure::Unreadable)?;
        if let Some(copy) = parts.pop_front_if(|part| part.offset > 0) {
            reading.tail = Tail::new(copy);
            while let Growth::Bytes(bytes) = reading.tail.read().map_err(Failure::Unreadable)? {
                reading.parser.feed(bytes, |entry| reading.printer.print(entry))?;
                self.record(reading)?;
            }
        }
        Ok(parts)
    }

    /// Whether the log's name now belongs to another file, and its writer has moved there.
    fn has_successor(&self, part: &Part) -> bool {
        fs::metadata(self.log)
            .is_ok_and(|metadata| rotation::inode(&metadata) != part.inode && metadata.len() > 0)
    }

    /// Saves how far entries have been written, and reports notes of a new kind.
    fn record(&mut self, reading: &mut Reading) -> Result<(), Failure> {
        let Reading { tail, parser, printer, done_until } = reading;
        if let Some(error) = printer.error.take() {
            return Err(Failure::Output(error));
        }
        for note in parser.notes() {
            if !self.noted.contains(&note.name) {
                terminal::warn(&format!(
                    "{}: {}",
                    self.log.display(),
                    with_remedy(&note).unwrap_or_else(|| note.message.clone())
                ));
                self.noted.push(note.name);
            }
        }
        self.last_entry = printer.last_entry.or(self.last_entry);
        let Some((path, place)) = self.state_path.zip(tail.place_at(printer.written_to, *done_until)) else {
            return Ok(());
        };
        let state = State::new(place, self.last_entry);
        if self.saved.as_ref() != Some(&state) {
            self.saved.insert(state).save(path).map_err(Failure::State)?;
        }
        Ok(())
    }
}

struct Printer {
    line: Vec<u8>,
    /// Where in the file the parser began.
    start: u64,
    /// The end of the last entry written.
    written_to: u64,
    last_entry: Option<Timestamp>,
    error: Option<io::Error>,
}

impl Printer {
    fn new(start: u64) -> Self {
        Self { line: Vec::new(), start, written_to: start, last_entry: None, error: None }
    }

    fn print(&mut self, entry: &Entry<'_>) {
        if self.error.is_none() {
            self.line.clear();
            entry.write_json(&mut self.line);
            self.line.push(b'\n');
            // Standard output passes each line on as it ends.
            self.error = io::stdout().write_all(&self.line).err();
            self.written_to = self.start + entry.input_range().end;
            self.last_entry = entry.time().or(self.last_entry);
        }
    }
}
