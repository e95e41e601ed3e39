//! Where output goes. It never replaces a log, and a file appears whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use same_file::Handle;
use walkdir::WalkDir;

use super::args::usage_error;
use super::inputs::{is_same_file, name_of, reads_as_log};
use crate::base::wording::printable;
use crate::reader::{SNIFFED_LEN, may_hold_log, reader_for};

/// `None` when standard output is a terminal or a pipe.
pub(super) fn standard_output_file() -> Option<Handle> {
    Handle::stdout().ok().filter(|out| out.as_file().metadata().is_ok_and(|metadata| metadata.is_file()))
}

/// Exits with a message if the shell has pointed standard output at one of the inputs.
pub(super) fn check_standard_output(inputs: &[&Path]) {
    let Some(out) = standard_output_file() else { return };
    let clash = named_input(inputs, &out).or_else(|| folder_input(inputs, &out).filter(|path| is_log(path)));
    if let Some(path) = clash {
        refuse(&path, "is both an input and the output");
    }
}

/// Exits with a message if writing `path` would destroy an input or a log. Within a folder that is
/// being read, only an earlier export with this `extension` may be replaced.
pub(super) fn check_file(path: &Path, extension: &str, inputs: &[&Path]) {
    let Some(existing) = path.is_file().then(|| Handle::from_path(path).ok()).flatten() else { return };
    let is_other_content = |found: PathBuf| found.extension().is_none_or(|found| found != extension);
    if named_input(inputs, &existing).is_some()
        || (!is_descriptor(path) && folder_input(inputs, &existing).is_some_and(is_other_content))
    {
        refuse(path, "is an input, and would be overwritten");
    }
    if is_log(path) {
        refuse(path, "holds a log or an archive, and would be overwritten");
    }
}

fn refuse(path: &Path, reason: &str) -> ! {
    usage_error(&format!("{} {reason}. Write to another file", printable(&name_of(path))))
}

fn named_input(inputs: &[&Path], file: &Handle) -> Option<PathBuf> {
    inputs.iter().find(|path| is_same_file(path, file)).map(|&path| path.to_owned())
}

fn folder_input(inputs: &[&Path], file: &Handle) -> Option<PathBuf> {
    let folders = inputs.iter().filter(|path| path.is_dir());
    let within = folders.flat_map(|folder| WalkDir::new(folder).follow_links(true)).flatten();
    within.map(walkdir::DirEntry::into_path).find(|path| is_same_file(path, file))
}

/// Whether a file holds a log or an archive. That includes logs that klogscope cannot read, such as one in xz
/// or behind an unknown prefix.
fn is_log(path: &Path) -> bool {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(SNIFFED_LEN as u64).read_to_end(&mut start)).is_ok()
        && (reader_for(&start).is_some() || may_hold_log(&start) || reads_as_log(path))
}

/// Whether a path such as `/dev/stdout` stands for a file that the caller has opened, rather than naming one.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start))
}

/// Replaces the file with what `write` produces, once all of that is on the disk. Pipes and devices
/// are written to directly.
pub(super) fn write_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if is_descriptor(path) || (path.exists() && !path.is_file()) {
        return buffered(&mut OpenOptions::new().append(true).open(path)?, write);
    }
    if path.exists() {
        // Check for write access first, since a rename would replace even a write-protected file.
        OpenOptions::new().write(true).open(path)?;
    }
    let mut file = AtomicWriteFile::open(link_target(path))?;
    buffered(&mut file, write)?;
    file.commit()
}

/// The file that `path` leads to, even if it does not exist yet. Writing there leaves a symbolic link in
/// place.
fn link_target(path: &Path) -> PathBuf {
    let dangling = |_| fs::read_link(path).map(|target| path.with_file_name(target));
    fs::canonicalize(path).or_else(dangling).unwrap_or_else(|_| path.to_owned())
}

pub(super) fn buffered(
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    write(&mut out).and_then(|()| out.flush())
}
