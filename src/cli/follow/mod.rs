//! `klogscope follow`: prints a growing log's entries, across rotations and restarts.
//!
//! The state is saved only after the entries that it covers have been written, so a crash can
//! repeat entries but never skip one.

mod printer;
mod rotation;
mod state;
mod tail;

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::inputs::{Failure, with_remedy};
use super::{Outcome, terminal};
use crate::input::Release;
use crate::query::Query;
use crate::time::DAY;
use crate::{Options, Parser, Timestamp};
use printer::Printer;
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

pub(super) fn run(
    log: &Path,
    state_path: Option<&Path>,
    options: Options,
    query: &Query,
) -> io::Result<Outcome> {
    let done_until = state::timestamp(SystemTime::now());
    let mut follower = Follower {
        log,
        state_path,
        options,
        query,
        saved: None,
        done_until,
        last_entry: None,
        utc_offset: None,
        noted: Vec::new(),
    };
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
    query: &'a Query,
    saved: Option<State>,
    /// Rotated files last written by this time have been read, or were there before we began.
    done_until: Timestamp,
    last_entry: Option<Timestamp>,
    utc_offset: Option<i64>,
    /// The names of the notes that were reported.
    noted: Vec<String>,
}

/// One file on its way through a parser.
struct Reading {
    tail: Tail,
    parser: Parser,
    printer: Printer,
}

impl Follower<'_> {
    fn follow(&mut self) -> Result<std::convert::Infallible, Failure> {
        self.saved = self.state_path.map(State::load).transpose().map_err(Failure::State)?.flatten();
        let mut parts = VecDeque::new();
        if let Some(state) = &self.saved {
            (self.done_until, self.last_entry, self.utc_offset) =
                (state.place.done_until, state.last_entry, state.utc_offset_us);
            parts = rotation::parts_from(self.log, &state.place)?;
        }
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
            if let Some(part) = Part::open(self.log)? {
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
        let options = self
            .options
            .clone()
            .continuing(self.last_entry.map(|last| Timestamp(last.0 + LONGEST_BREAK)), self.utc_offset);
        let mut reading = Reading {
            printer: Printer::new(part.offset, self.query.clone(), self.log.display().to_string()),
            tail: Tail::new(part),
            parser: Parser::for_growing_file(options),
        };
        let (mut last_growth, mut successor) = (Instant::now(), None::<(Part, Instant)>);
        let next = loop {
            self.record(&mut reading)?;
            let Reading { tail, parser, printer } = &mut reading;
            let (was_at_start, inode) = (tail.is_at_start(), tail.part.inode);
            let growth = tail.read()?;
            // Looking for copies after the read leaves no moment at which one could go unseen.
            if is_newest && was_at_start {
                let missed = rotation::missed(self.log, self.done_until)?;
                if missed.front().is_some_and(|part| part.inode != inode) {
                    return Ok(Some(missed));
                }
            }
            match growth {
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
                    if let Some((next, _)) =
                        successor.take_if(|(_, seen)| last_growth.max(*seen).elapsed() >= RENAME_GRACE)
                    {
                        break Some(rotation::parts_after(self.log, &tail.part.file.metadata()?, next)?);
                    }
                    if successor.is_none() {
                        let next = rotation::with_content(Part::open(self.log)?)
                            .filter(|next| next.inode != tail.part.inode);
                        successor = next.map(|next| (next, Instant::now()));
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
        // A truncated log is not a finished file: its time says nothing about its copies.
        if reading.tail.place(self.done_until).is_in(&reading.tail.part.file) {
            self.done_until = self.done_until.max(rotation::modified(&reading.tail.part.file.metadata()?));
        }
        Ok(next)
    }

    /// Copy-and-truncate leaves what we had not read yet in the copy. That is read first, through
    /// the same parser, so that an entry that was half read stays whole.
    fn resume_after_truncation(&mut self, reading: &mut Reading) -> Result<VecDeque<Part>, Failure> {
        let mut parts = rotation::parts_from(self.log, &reading.tail.place(self.done_until))?;
        if let Some(copy) = parts.pop_front_if(|part| part.offset > 0) {
            reading.tail = Tail::new(copy);
            while let Growth::Bytes(bytes) = reading.tail.read()? {
                reading.parser.feed(bytes, |entry| reading.printer.print(entry))?;
                self.record(reading)?;
            }
        }
        Ok(parts)
    }

    /// Saves how far entries have been written, and reports notes of a new kind.
    fn record(&mut self, reading: &mut Reading) -> Result<(), Failure> {
        let Reading { tail, parser, printer } = reading;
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
        self.utc_offset = printer.utc_offset.or(self.utc_offset);
        let Some((path, place)) =
            self.state_path.zip(tail.place_at(printer.resume_point(parser.held_from()), self.done_until))
        else {
            return Ok(());
        };
        let state = State::new(place, self.last_entry, self.utc_offset);
        if self.saved.as_ref() != Some(&state) {
            self.saved.insert(state).save(path).map_err(Failure::State)?;
        }
        Ok(())
    }
}
