//! Finds where a log goes on after it was rotated.

use std::collections::VecDeque;
use std::fs;
use std::io;
use std::path::Path;

use super::naming::{rotation_number, uncompressed_name};
use super::part::{Part, inode, modified};
use super::state::{Done, Place, head_of};
use crate::base::time::Timestamp;
use crate::shells::cli::terminal;

/// A file beside the log that may be one of its rotated files.
struct Neighbour {
    part: Part,
    /// Set when its name is that of a rotated file.
    rotation_number: Option<i128>,
}

/// What is left to read from `place` on, in order: the rest of the file that holds it, the files
/// rotated since, and the log itself.
pub(super) fn parts_from(log: &Path, place: &Place) -> io::Result<VecDeque<Part>> {
    let live = Part::open(log)?.as_ref().map(Part::unpacked).transpose()?;
    if place.offset > 0 && live.as_ref().is_some_and(|live| is_same_file(live, place)) {
        return Ok(live.map(|part| Part { offset: place.offset, ..part }).into_iter().collect());
    }
    let mut others = neighbours(log, place.inode, live.as_ref());
    if place.offset == 0 {
        // Offset 0 has no bytes to identify it by: its file may have been copied and emptied before it was
        // renamed.
        others.retain(|other| {
            (other.part.inode == place.inode && !other.part.is_compressed)
                || other.is_unread(&place.done, place.done.until)
        });
        return Ok(oldest_first(others).chain(with_content(live)).collect());
    }
    let Some(origin) = take_origin(&mut others, place) else {
        warn_of_loss(log);
        return Ok(unread(others, &place.done, place.done.until).chain(with_content(live)).collect());
    };
    // A file that was read earlier can be compressed at any time, which makes it look new.
    let began = origin.part.first_time();
    others.retain(|other| {
        let is_older = other.rotation_number < origin.rotation_number;
        !(other.part.is_compressed && is_older && other.part.first_time() <= began)
    });
    let since = if origin.part.is_compressed { place.done.until } else { origin.part.modified };
    let rest = Part { offset: place.offset.min(origin.part.len), ..origin.part };
    Ok([rest].into_iter().chain(unread(others, &place.done, since)).chain(with_content(live)).collect())
}

pub(super) fn warn_of_loss(log: &Path) {
    terminal::warn(&format!(
        "{}: the file that was being read is gone; anything unread in it is lost",
        log.display()
    ));
}

fn is_same_file(part: &Part, place: &Place) -> bool {
    part.inode == place.inode && place.is_in(&part.file)
}

/// Whether `place` lies in the log or in one of its rotated files.
pub(super) fn holds(log: &Path, place: &Place) -> bool {
    let mut rotated = neighbours(log, 0, None);
    rotated.retain(|other| other.rotation_number.is_some());
    Part::open(log).ok().flatten().is_some_and(|live| is_same_file(&live, place))
        || (place.offset > 0 && take_origin(&mut rotated, place).is_some())
}

/// Takes out the file that holds `place`, unpacked.
fn take_origin(others: &mut Vec<Neighbour>, place: &Place) -> Option<Neighbour> {
    let is_renamed = |part: &Part| is_same_file(part, place);
    let is_copy = |part: &Part| place.is_in(&part.file);
    // A busy log grows between the copy and the truncation, and we may have read that too.
    let is_shorter_copy = |part: &Part| {
        part.len < place.offset && part.modified >= place.done.until && place.shares_its_start_with(part)
    };
    let tests: [&dyn Fn(&Part) -> bool; 3] = [&is_renamed, &is_copy, &is_shorter_copy];
    let (at, part) = tests.iter().find_map(|test| {
        let candidates = others.iter().map(|other| &other.part).enumerate().rev();
        candidates
            .filter(|(_, part)| !part.is_compressed || place.shares_its_start_with(part))
            .find_map(|(at, part)| Some((at, part.unpacked().ok().filter(test)?)))
    })?;
    Some(Neighbour { part, ..others.remove(at) })
}

/// The files that follow `finished`, a renamed file that was read to its end and that `done` covers.
/// `successor` took its name, and may since have been rotated too.
pub(super) fn parts_after(
    log: &Path,
    done: &Done,
    finished: &Part,
    successor: Part,
) -> io::Result<VecDeque<Part>> {
    let live = Part::open(log)?;
    let mut others = neighbours(log, 0, live.as_ref());
    // The successor is already open, so a compressed copy of it is not needed.
    let successors_head = head_of(&successor);
    others.retain(|Neighbour { part, .. }| {
        part.inode != finished.inode && !(part.is_compressed && head_of(part) == successors_head)
    });
    let since = if finished.is_compressed { done.until } else { modified(&finished.file.metadata()?) };
    let mut parts: VecDeque<Part> = unread(others, done, since).chain(with_content(live)).collect();
    if parts.iter().all(|part| part.inode != successor.inode) {
        parts.insert(parts.iter().take_while(|part| part.modified < successor.modified).count(), successor);
    }
    Ok(parts)
}

/// The rotated files that have not been read and, if there are any, the log after them.
pub(super) fn missed(log: &Path, done: &Done) -> io::Result<VecDeque<Part>> {
    let live = Part::open(log)?;
    let mut parts = VecDeque::from_iter(unread(neighbours(log, 0, live.as_ref()), done, done.until));
    parts.extend(with_content(live).filter(|_| !parts.is_empty()));
    Ok(parts)
}

/// The fingerprints ([`head_of`]) of the rotated files that were last written by `time`.
pub(super) fn heads_until(log: &Path, time: Timestamp) -> Vec<String> {
    let rotated = neighbours(log, 0, None).into_iter().filter(|other| other.rotation_number.is_some());
    rotated.filter(|other| other.part.modified <= time).map(|other| head_of(&other.part)).collect()
}

/// Ignores an empty live file: while it is empty, its writer may still be adding to the old one.
pub(super) fn with_content(log: Option<Part>) -> Option<Part> {
    log.filter(|part| part.len > 0)
}

impl Neighbour {
    fn is_unread(&self, done: &Done, since: Timestamp) -> bool {
        self.rotation_number.is_some()
            && self.part.modified > since
            && !(self.part.is_compressed && done.heads.contains(&head_of(&self.part)))
    }
}

fn unread(mut others: Vec<Neighbour>, done: &Done, since: Timestamp) -> impl Iterator<Item = Part> + use<> {
    others.retain(|other| other.is_unread(done, since));
    oldest_first(others)
}

/// Compression changes file times, so if any file is compressed, first entries and names give the order.
fn oldest_first(mut others: Vec<Neighbour>) -> impl Iterator<Item = Part> {
    if others.iter().any(|other| other.part.is_compressed) {
        let are_dated = others.iter().all(|other| other.part.first_time().is_some());
        others.sort_by_cached_key(|other| {
            (other.part.first_time().filter(|_| are_dated), other.rotation_number)
        });
    }
    others.into_iter().map(|other| other.part)
}

/// The files beside `log` that share its stem or have `wanted_inode`, sorted by modification time.
fn neighbours(log: &Path, wanted_inode: u64, live: Option<&Part>) -> Vec<Neighbour> {
    // A log that is reached through a link is rotated where it really is.
    let log = fs::canonicalize(log).unwrap_or_else(|_| log.to_owned());
    let own_name = log.file_name().unwrap_or_default().to_string_lossy();
    let stem = log.file_stem().unwrap_or_default().to_string_lossy();

    let candidate = |item: fs::DirEntry| {
        let name = item.file_name().to_string_lossy().into_owned();
        let has_the_inode =
            wanted_inode != 0 && item.metadata().is_ok_and(|metadata| inode(&metadata) == wanted_inode);
        // A compressor removes the original last, so until then its copy may be half written.
        let is_unfinished =
            uncompressed_name(&name) != name && log.with_file_name(uncompressed_name(&name)).exists();
        if name == own_name || is_unfinished || !(has_the_inode || name.starts_with(&*stem)) {
            return None;
        }
        let part = Part::open(&item.path()).ok()??;
        let is_live = part.inode != 0 && live.is_some_and(|live| live.inode == part.inode);
        (!is_live).then(|| Neighbour { part, rotation_number: rotation_number(&name, &own_name) })
    };
    let beside = log.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let mut found = Vec::from_iter(beside.filter_map(candidate));
    found.sort_by_key(|other| other.part.modified);
    found
}
