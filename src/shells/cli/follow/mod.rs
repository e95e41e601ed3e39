//! `klogscope follow`: prints the entries of growing logs, across rotations and restarts.
//!
//! The state is saved only after the entries that it covers have been written, so a crash can
//! repeat entries but never skip one.

mod discovery;
mod follower;
mod naming;
mod part;
mod printer;
mod rotation;
mod state;
mod tail;

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::io;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::args::usage_error;
use super::inputs::Failure;
use super::{Outcome, terminal};
use crate::base::time::Timestamp;
use crate::query::Query;
use crate::reader::Options;
use discovery::{Discovery, Found, LogPath};
use follower::Follower;
use state::{Bookmark, StateFile};

const POLL: Duration = Duration::from_millis(100);
/// Folders and patterns are searched for new logs this often.
const SEARCH_INTERVAL: Duration = Duration::from_secs(1);

pub(super) fn run(
    paths: &[PathBuf],
    state_path: Option<&Path>,
    options: Options,
    query: &Query,
) -> io::Result<Outcome> {
    if state_path.is_some_and(|state| paths.iter().any(|path| discovery::is_same_place(path, state))) {
        usage_error("the log cannot be its own state file. Name another file for --state");
    }
    let mut following = Following {
        paths,
        discovery: Discovery::new(paths, state_path),
        options,
        query,
        began: state::timestamp(SystemTime::now()),
        logs: BTreeMap::new(),
        abandoned: BTreeSet::new(),
    };
    match following.follow(state_path.map(StateFile::new)) {
        Err(Stop::Output(error)) => return Err(error),
        Err(Stop::Input(path, reason)) => terminal::warn(&format!("{}: {reason}", path.display())),
    }
    Ok(Outcome::BadInput)
}

enum Stop {
    Output(io::Error),
    /// A log that was named, or the state file, cannot be used.
    Input(PathBuf, String),
}

/// All the logs that are being followed.
struct Following<'a> {
    paths: &'a [PathBuf],
    discovery: Discovery<'a>,
    options: Options,
    query: &'a Query,
    began: Timestamp,
    logs: BTreeMap<LogPath, Follower>,
    /// Logs that a search found, and that could not be read.
    abandoned: BTreeSet<LogPath>,
}

impl Following<'_> {
    fn follow(&mut self, mut state: Option<StateFile<'_>>) -> Result<Infallible, Stop> {
        self.resume(state.as_mut().map_or(Ok(Vec::new()), StateFile::load)?);
        let mut searched = Instant::now();
        loop {
            let has_advanced = self.poll(state.as_mut())?;
            if self.logs.is_empty() || searched.elapsed() >= SEARCH_INTERVAL {
                let found = self.discovery.search(self.logs.keys().map(LogPath::path));
                self.logs.retain(|log, follower| found.contains_key(log) || !follower.is_idle());
                self.abandoned.retain(|log| found.contains_key(log));
                found.into_iter().for_each(|(log, found)| self.add(log, found, None));
                searched = Instant::now();
            }
            if !has_advanced {
                thread::sleep(POLL);
            }
        }
    }

    /// Finds the logs, and gives each its bookmark. A log that has moved is recognised by its content.
    fn resume(&mut self, mut bookmarks: Vec<Bookmark>) {
        let lone_path = if let [path] = self.paths { Some(path.as_path()) } else { None };
        let known = bookmarks.iter().filter_map(|mark| mark.path.as_deref().map(Path::new).or(lone_path));
        let found = self.discovery.search_again(known);
        for (log, found) in found.clone() {
            if let Some(at) = bookmarks.iter().position(|mark| mark.path.as_deref() == Some(&log.text())) {
                self.add(log, found, Some(bookmarks.remove(at)));
            }
        }
        for bookmark in bookmarks {
            let new = || found.iter().filter(|(log, _)| !self.logs.contains_key(log));
            let owner = new()
                .find(|(log, _)| rotation::holds(log.path(), &bookmark.place))
                .or_else(|| new().find(|(_, found)| **found == Found::Named && lone_path.is_some()));
            match owner {
                Some((log, &found)) => self.add(log.clone(), found, Some(bookmark)),
                None => rotation::warn_of_loss(Path::new(bookmark.path.as_deref().unwrap_or("the log"))),
            }
        }
        found.into_iter().for_each(|(log, found)| self.add(log, found, None));
        for path in self.paths.iter().filter(|_| self.logs.is_empty()) {
            terminal::warn(&format!("{}: waiting for a log to exist there", path.display()));
        }
    }

    fn add(&mut self, log: LogPath, found: Found, bookmark: Option<Bookmark>) {
        if self.logs.contains_key(&log) || self.abandoned.contains(&log) {
            return;
        }
        let options =
            self.options.clone().name(if self.discovery.names_files() { log.text() } else { String::new() });
        let mut follower = Follower::new(log.path().to_owned(), options, self.query.clone());
        follower.is_named = found == Found::Named;
        match bookmark {
            Some(bookmark) => follower.resume_at(bookmark),
            None if follower.is_named => follower.skip_rotations_before(self.began),
            None => {}
        }
        self.logs.insert(log, follower);
    }

    /// Gives each log a turn, and returns whether any got further. A container's run is read to its
    /// end before the next run begins.
    fn poll(&mut self, mut state: Option<&mut StateFile<'_>>) -> Result<bool, Stop> {
        let (paths, mut has_advanced) = (Vec::from_iter(self.logs.keys().cloned()), false);
        for runs in paths.chunk_by(LogPath::is_of_same_container) {
            let mut clock = None;
            for (at, log) in runs.iter().enumerate() {
                let Some(follower) = self.logs.get_mut(log) else { continue };
                clock = follower.continue_clock(clock);
                let bytes = match follower.step(at + 1 < runs.len()) {
                    Ok(bytes) => bytes,
                    Err(failure) => self.abandon(log, failure).map(|()| None)?,
                };
                if let Some(state) = state.as_mut() {
                    state
                        .save_if_due(bytes.unwrap_or(0), self.logs.values().filter_map(Follower::bookmark))?;
                }
                if bytes.is_some() {
                    has_advanced = true;
                    break;
                }
            }
        }
        Ok(has_advanced)
    }

    /// Stops following a log that failed. That is fatal only if an argument named the log, or if output
    /// failed: one bad file in a folder does not stop the others.
    fn abandon(&mut self, log: &LogPath, failure: Failure) -> Result<(), Stop> {
        match (failure, self.logs.remove(log).is_some_and(|follower| follower.is_named)) {
            (Failure::Output(error), _) => return Err(Stop::Output(error)),
            (failure, true) => return Err(Stop::Input(log.path().to_owned(), failure.to_string())),
            (failure, false) => terminal::warn(&format!("{}: not followed: {failure}", log.text())),
        }
        self.abandoned.insert(log.clone());
        Ok(())
    }
}
