//! The state file, which records how far each log has been printed.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::Stop;
use super::part::Part;
use crate::base::time::Timestamp;
use crate::shells::cli::output::{standard_output_file, write_file};

const VERSION: u32 = 1;
/// How many bytes identify a place or a file. Any entry within them has a microsecond timestamp, which makes
/// them unique.
pub(super) const FINGERPRINT_LEN: u64 = 1024;
/// Enough for a klog line's clock and pid.
const SHORT_HEAD_LEN: u64 = 64;
/// Each save waits for the disk, which may be the one that etcd waits for. So a save is due only after this
/// much time or this many bytes of log.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
const SAVE_BYTES: u64 = 64 << 10;
/// A file larger than this is surely not a state file.
const LARGEST: u64 = 64 << 20;

/// The state file's content. Users keep these files, so keys may be added, but any other change needs a new
/// `VERSION` and a migration.
#[derive(Debug, Serialize, Deserialize)]
struct State {
    version: u32,
    #[serde(flatten)]
    first: Bookmark,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    others: Vec<Bookmark>,
}

/// Where to resume one log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Bookmark {
    #[serde(flatten)]
    pub(super) place: Place,
    #[serde(flatten)]
    pub(super) clock: LogClock,
    pub(super) path: Option<String>,
}

/// What is needed to date the entries after a bookmark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct LogClock {
    /// The time of the last entry, which tells the year of the next.
    pub(super) last_entry: Option<Timestamp>,
    /// How far the log's clock is ahead of UTC, if a trace has said.
    pub(super) utc_offset_us: Option<i64>,
}

/// A place in a log that can be found again after the file is renamed, copied or compressed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Place {
    /// 0 on systems without inodes.
    pub(super) inode: u64,
    pub(super) offset: u64,
    /// A hash of the bytes just before `offset`.
    fingerprint: String,
    /// A hash of the file's first bytes, which identifies a copy that ends before `offset`.
    head: String,
    /// Like `head` but over more bytes, since all audit logs begin alike.
    long_head: Option<String>,
    #[serde(flatten)]
    pub(super) done: Done,
}

/// The rotated files that have been dealt with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Done {
    /// Every file that was last written by this time is done.
    #[serde(rename = "done_until")]
    pub(super) until: Timestamp,
    /// The [`head_of`] of each finished file, which identifies it after compression has given it a later
    /// time.
    #[serde(rename = "done_heads", default)]
    pub(super) heads: Vec<String>,
}

impl Place {
    /// `before` is what [`bytes_before`] gives for `offset`, and `head` is the start of the file.
    pub(super) fn new(inode: u64, offset: u64, before: &[u8], head: &[u8], done: &Done) -> Self {
        let [head, long_head] = heads(head, offset);
        Self {
            inode,
            offset,
            fingerprint: fingerprint(before),
            head,
            long_head: Some(long_head),
            done: done.clone(),
        }
    }

    pub(super) fn shares_its_start_with(&self, part: &Part) -> bool {
        let start = part.head(FINGERPRINT_LEN as usize);
        let [head, long_head] = heads(&start, self.offset);
        let is_too_short = (start.len() as u64) < self.offset.min(FINGERPRINT_LEN);
        head == self.head && (is_too_short || self.long_head.as_ref().is_none_or(|own| *own == long_head))
    }

    pub(super) fn is_in(&self, file: &File) -> bool {
        bytes_before(file, self.offset).is_ok_and(|bytes| fingerprint(&bytes) == self.fingerprint)
    }
}

fn heads(start: &[u8], offset: u64) -> [String; 2] {
    [SHORT_HEAD_LEN, FINGERPRINT_LEN]
        .map(|len| fingerprint(&start[..start.len().min(offset.min(len) as usize)]))
}

/// Identifies a file that no longer grows.
pub(super) fn head_of(part: &Part) -> String {
    fingerprint(&part.head(FINGERPRINT_LEN as usize))
}

pub(super) fn bytes_before(mut file: &File, offset: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; offset.min(FINGERPRINT_LEN) as usize];
    file.seek(SeekFrom::Start(offset - bytes.len() as u64))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// State files hold the result, so the algorithm must not change.
pub(super) fn fingerprint(bytes: &[u8]) -> String {
    format!("{:016x}", const_fnv1a_hash::fnv1a_hash_64(bytes, None))
}

pub(super) fn timestamp(time: SystemTime) -> Timestamp {
    Timestamp(time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as i64))
}

pub(super) struct StateFile<'a> {
    path: &'a Path,
    saved: Vec<Bookmark>,
    last_due: Option<Instant>,
    unsaved_bytes: u64,
}

impl<'a> StateFile<'a> {
    pub(super) fn new(path: &'a Path) -> Self {
        Self { path, saved: Vec::new(), last_due: None, unsaved_bytes: 0 }
    }

    /// Empty when there is no state yet. A file with other content is refused, not overwritten.
    pub(super) fn load(&mut self) -> Result<Vec<Bookmark>, Stop> {
        self.saved = read(self.path).map_err(|error| self.failure(&error))?;
        Ok(self.saved.clone())
    }

    /// Saves the bookmarks if a save is due. `bytes` is how much log was read since the last call.
    pub(super) fn save_if_due<'b>(
        &mut self,
        bytes: u64,
        bookmarks: impl Iterator<Item = &'b Bookmark>,
    ) -> Result<(), Stop> {
        self.unsaved_bytes += bytes;
        if self.unsaved_bytes < SAVE_BYTES && self.last_due.is_some_and(|last| last.elapsed() < SAVE_INTERVAL)
        {
            return Ok(());
        }
        let bookmarks = Vec::from_iter(bookmarks.cloned());
        let Some((first, others)) = bookmarks.split_first() else { return Ok(()) };
        if bookmarks != self.saved {
            // After a power cut, the state must not be ahead of the entries.
            standard_output_file().map_or(Ok(()), |out| out.as_file().sync_data()).map_err(Stop::Output)?;
            let state = State { version: VERSION, first: first.clone(), others: others.to_vec() };
            write_file(self.path, |out| writeln!(out, "{}", serde_json::to_string(&state)?))
                .map_err(|error| self.failure(&error))?;
        }
        (self.saved, self.last_due, self.unsaved_bytes) = (bookmarks, Some(Instant::now()), 0);
        Ok(())
    }

    fn failure(&self, error: &io::Error) -> Stop {
        Stop::Input(self.path.to_owned(), error.to_string())
    }
}

fn read(path: &Path) -> io::Result<Vec<Bookmark>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let mut text = Vec::new();
    match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        file => file?.take(LARGEST).read_to_end(&mut text)?,
    };
    // A state that was not synced can come back from a power cut empty, or full of zeros.
    if text.iter().all(|&byte| byte == 0) && (text.len() as u64) < LARGEST {
        return Ok(Vec::new());
    }
    let foreign = |_| io::Error::other("this is not a state file of klogscope; remove it or name another");
    match serde_json::from_slice::<Versioned>(&text).map_err(foreign)?.version {
        VERSION => {
            let State { first, others, .. } = serde_json::from_slice(&text).map_err(foreign)?;
            Ok([vec![first], others].concat())
        }
        version => Err(io::Error::other(format!(
            "this state file has version {version}, which needs a newer klogscope"
        ))),
    }
}
