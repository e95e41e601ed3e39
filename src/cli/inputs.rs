//! Runs files, folders and standard input through the parser.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use indicatif::ProgressBar;
use walkdir::WalkDir;

use super::args::Inputs;
use super::{Outcome, terminal};
use crate::{Entry, NotALog, Note, Options, Parser};

const CHUNK_LEN: usize = 256 << 10;

/// Receives what is read.
pub(super) trait Sink {
    /// Whether a progress bar would get in the way of its output.
    fn writes_to_terminal(&self) -> bool;

    fn entry(&mut self, entry: &Entry<'_>);

    /// Called after each chunk of input.
    fn flush(&mut self) -> io::Result<()>;

    /// Ends one input. `notes` is `None` when it turned out not to be a log.
    fn end_input(&mut self, name: &str, notes: Option<&[Note]>) -> io::Result<()>;
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{0}")]
    Unreadable(#[from] io::Error),
    #[error("{0}")]
    NotALog(#[from] NotALog),
    #[error("{0}")]
    Output(io::Error),
    #[error("{0}")]
    State(io::Error),
}

/// Reads every input, even after a bad one. An error means that the output failed.
pub(super) fn read_all(inputs: &Inputs, options: &Options, sink: &mut impl Sink) -> io::Result<Outcome> {
    let mut outcome = Outcome::Done;
    for path in inputs.paths_or_standard_input() {
        let read = if path.is_dir() {
            read_folder(path, options, sink)?
        } else {
            read_one(path, options, sink)?.is_ok()
        };
        if !read {
            outcome = Outcome::BadInput;
        }
    }
    Ok(outcome)
}

/// A folder may hold other things beside logs, but must hold a log, and nothing unreadable.
fn read_folder(folder: &Path, options: &Options, sink: &mut impl Sink) -> io::Result<bool> {
    let (mut found_log, mut all_readable) = (false, true);
    for file in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        match file {
            Ok(file) if file.file_type().is_file() => match read_one(file.path(), options, sink)? {
                Ok(()) => found_log = true,
                Err(failure) => all_readable &= matches!(failure, Failure::NotALog(_)),
            },
            Ok(_) => {}
            Err(error) => {
                terminal::warn(&error.to_string());
                all_readable = false;
            }
        }
    }
    if !found_log {
        terminal::warn(&format!("{}: this folder holds no log", folder.display()));
    }
    Ok(found_log && all_readable)
}

/// Reads one input and reports its notes or its failure.
fn read_one(path: &Path, options: &Options, sink: &mut impl Sink) -> io::Result<Result<(), Failure>> {
    let name = name_of(path);
    let result = open(path).map_err(Failure::Unreadable).and_then(|(reader, len)| {
        let bar = if sink.writes_to_terminal() {
            ProgressBar::hidden()
        } else {
            terminal::progress_bar(&name, len)
        };
        let result = parse(bar.wrap_read(reader), options, sink);
        bar.finish_and_clear();
        result
    });
    if let Err(Failure::Output(error)) = result {
        return Err(error);
    }
    sink.end_input(&name, result.as_deref().ok())?;
    match &result {
        Ok(notes) => notes.iter().for_each(|note| {
            terminal::warn(&format!("{name}: {}", with_remedy(note).unwrap_or_else(|| note.to_string())))
        }),
        Err(failure) => terminal::warn(&format!("{name}: {failure}")),
    }
    Ok(result.map(|_| ()))
}

pub(super) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() }
}

/// The message of an assumption that a flag would settle, with that flag.
pub(super) fn with_remedy(note: &Note) -> Option<String> {
    let flag = match note.name.as_str() {
        "zone_assumed" => "--tz",
        "year_assumed" | "year_corrected" => "--year",
        _ => return None,
    };
    Some(format!("{} Set it with {flag}.", note.message))
}

/// Opens an input, and gives its length when that is known.
pub(super) fn open(path: &Path) -> io::Result<(Box<dyn Read>, Option<u64>)> {
    if path == Path::new("-") {
        return Ok((Box::new(io::stdin().lock()), None));
    }
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    Ok((Box::new(file), metadata.is_file().then_some(metadata.len())))
}

fn parse(mut reader: impl Read, options: &Options, sink: &mut impl Sink) -> Result<Vec<Note>, Failure> {
    let mut parser = Parser::new(options.clone());
    let mut chunk = vec![0; CHUNK_LEN];
    loop {
        match reader.read(&mut chunk) {
            Ok(0) => return Ok(parser.finish(|entry| sink.entry(entry))?),
            Ok(len) => parser.feed(&chunk[..len], |entry| sink.entry(entry))?,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => {
                // What was read before the failure is still passed on; the failure is the news.
                let _ = parser.finish(|entry| sink.entry(entry));
                return Err(Failure::Unreadable(error));
            }
        }
        sink.flush().map_err(Failure::Output)?;
    }
}
