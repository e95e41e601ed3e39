//! Finds the logs that `follow`'s arguments stand for. A log is known by the path of its live
//! file, and its rotated files belong to it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{self, Path, PathBuf};

use same_file::Handle;
use walkdir::WalkDir;

use super::naming::{live_name, restart_count};
use crate::shells::cli::inputs::{is_same_file, reads_as_log};
use crate::shells::cli::output::standard_output_file;
use crate::shells::cli::terminal;

/// A file that has shown no entry in this many bytes is not examined again as it grows.
const LONGEST_REEXAMINED: u64 = 1 << 20;

/// The path of a log's live file. It sorts a container's runs next to each other, oldest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LogPath {
    folder: PathBuf,
    restart_count: Option<u32>,
    path: PathBuf,
}

impl LogPath {
    fn new(path: &Path) -> Self {
        // Kubernetes links to a container's current run, and the next run appears beside the link's target.
        let target = path.is_symlink().then(|| fs::canonicalize(path).ok()).flatten();
        let path = target.filter(|target| restart_count(target).is_some()).unwrap_or_else(|| absolute(path));
        Self { folder: path.parent().unwrap_or(&path).to_owned(), restart_count: restart_count(&path), path }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn text(&self) -> String {
        self.path.display().to_string()
    }

    pub(super) fn is_of_same_container(&self, other: &Self) -> bool {
        self.folder == other.folder && self.restart_count.is_some() && other.restart_count.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Found {
    /// An argument names the log directly.
    Named,
    /// The log was found in a folder, by a pattern, or as a container's next run.
    Searched,
}

pub(super) struct Discovery<'a> {
    arguments: &'a [PathBuf],
    state_path: Option<&'a Path>,
    output: Option<Handle>,
    /// For each file whose name does not show that it is a log: whether it held one, and its length then.
    examined: HashMap<PathBuf, (bool, u64)>,
}

impl<'a> Discovery<'a> {
    pub(super) fn new(arguments: &'a [PathBuf], state_path: Option<&'a Path>) -> Self {
        Self { arguments, state_path, output: standard_output_file(), examined: HashMap::new() }
    }

    /// Whether entries say which file they come from.
    pub(super) fn names_files(&self) -> bool {
        !matches!(self.arguments, [path] if !path.is_dir() && !is_pattern(path))
    }

    /// The first search after a restart. The logs that were followed `before` count only if some argument no
    /// longer exists, as when a link was removed with its container.
    pub(super) fn search_again<'b>(
        &mut self,
        before: impl Iterator<Item = &'b Path>,
    ) -> BTreeMap<LogPath, Found> {
        let is_missing = self.arguments.iter().any(|path| !path.exists() && !is_pattern(path));
        self.search(before.filter(|_| is_missing))
    }

    /// `known` are the logs that are being followed.
    pub(super) fn search<'b>(&mut self, known: impl Iterator<Item = &'b Path>) -> BTreeMap<LogPath, Found> {
        let known = BTreeSet::from_iter(known.map(LogPath::new));
        let (mut logs, mut files) = (BTreeMap::new(), Vec::new());
        for path in self.arguments {
            if is_pattern(path) {
                let matches = glob::glob(&path.to_string_lossy()).into_iter().flatten().flatten();
                files.extend(matches.flat_map(|path| files_within(&path)));
            } else if path.is_dir() || (self.arguments.len() > 1 && owner(path, &known) != LogPath::new(path))
            {
                files.extend(files_within(path));
            } else if path.exists() || known.contains(&LogPath::new(path)) {
                logs.insert(LogPath::new(path), Found::Named);
            }
        }
        let real =
            BTreeSet::from_iter(files.iter().filter(|file| !file.is_symlink()).flat_map(fs::canonicalize));
        for file in files {
            let is_alias =
                file.is_symlink() && fs::canonicalize(&file).is_ok_and(|target| real.contains(&target));
            let log = owner(&file, &known);
            if !is_alias && (known.contains(&log) || self.is_log(&file, &log)) {
                logs.insert(log, Found::Searched);
            }
        }
        for run in Vec::from_iter(logs.keys().chain(&known).flat_map(runs_from)) {
            logs.entry(run).or_insert(Found::Searched);
        }
        logs
    }

    fn is_log(&mut self, file: &Path, log: &LogPath) -> bool {
        let is_ours = self.state_path.is_some_and(|state| is_same_place(file, state))
            || self.output.as_ref().is_some_and(|output| is_same_file(file, output));
        // The kubelet compresses a rotated file into a `.tmp` file first.
        if is_ours || file.extension().is_some_and(|extension| extension == "tmp") {
            return false;
        }
        if log.path.extension().is_some_and(|extension| extension == "log") {
            return true;
        }
        let (len, before) =
            (fs::metadata(file).map_or(0, |metadata| metadata.len()), self.examined.get(file));
        if let Some(&(is_log, _)) =
            before.filter(|&&(is_log, then)| is_log || then == len || then > LONGEST_REEXAMINED)
        {
            return is_log;
        }
        let is_log = reads_as_log(file);
        if !is_log && len > 0 && before.is_none_or(|&(_, then)| then == 0) {
            terminal::warn(&format!("{}: not followed, since it holds no log entries", file.display()));
        }
        self.examined.insert(file.to_owned(), (is_log, len));
        is_log
    }
}

fn absolute(path: &Path) -> PathBuf {
    path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// Whether two paths lead to one file, or would once it exists.
pub(super) fn is_same_place(one: &Path, other: &Path) -> bool {
    absolute(one) == absolute(other) || Handle::from_path(other).is_ok_and(|other| is_same_file(one, &other))
}

fn is_pattern(path: &Path) -> bool {
    path.to_string_lossy().contains(['*', '?', '[']) && !path.exists()
}

fn files_within(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let found = WalkDir::new(path).follow_links(true).into_iter().flatten();
    found.filter(|file| file.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

/// The log that a file is part of. `api-20240304.log` is a log of its own unless there is an `api.log`.
fn owner(file: &Path, known: &BTreeSet<LogPath>) -> LogPath {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let live = live_name(&name).map(|live| (LogPath::new(&file.with_file_name(&live)), live));
    live.filter(|(log, live)| {
        log.path.exists() || known.contains(log) || (live.ends_with(".log") && name.starts_with(live))
    })
    .map_or_else(|| LogPath::new(file), |(log, _)| log)
}

/// A container's runs from this one on. The kubelet writes `1.log` beside `0.log` at a restart.
fn runs_from(log: &LogPath) -> impl Iterator<Item = LogPath> {
    let beside =
        log.restart_count.and_then(|_| fs::read_dir(&log.folder).ok()).into_iter().flatten().flatten();
    beside
        .map(|file| owner(&file.path(), &BTreeSet::new()))
        .filter(|run| run.restart_count >= log.restart_count)
}
