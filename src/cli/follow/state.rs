//! The state file: how far the log has been passed on.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::Timestamp;

const VERSION: u32 = 1;
/// How many bytes before a place identify it. Any klog line within them has a microsecond clock.
pub(super) const FINGERPRINT_LEN: u64 = 1024;
/// Enough for the first line's clock and pid.
pub(super) const HEAD_LEN: u64 = 64;

/// Stored by users: a change needs a new `VERSION`, and a migration from this one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct State {
    version: u32,
    #[serde(flatten)]
    pub(super) place: Place,
    /// The time of the last entry, which tells the year of the next.
    pub(super) last_entry: Option<Timestamp>,
    /// How far the log's clock is ahead of UTC, if a trace has said.
    pub(super) utc_offset_us: Option<i64>,
}

/// A place in a log that can be found again after the file is renamed or copied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Place {
    /// 0 where the system has none.
    pub(super) inode: u64,
    pub(super) offset: u64,
    /// Of the bytes before `offset`.
    fingerprint: String,
    /// Of the file's first bytes, by which a copy that ends before `offset` is known.
    head: String,
    /// Rotated files that were last written before this have been dealt with.
    pub(super) done_until: Timestamp,
}

impl Place {
    /// `before` and `head` are what [`bytes_before`] gives for `offset`, and for up to [`HEAD_LEN`] of it.
    pub(super) fn new(inode: u64, offset: u64, before: &[u8], head: &[u8], done_until: Timestamp) -> Self {
        let head = &head[..head.len().min(offset.min(HEAD_LEN) as usize)];
        Self { inode, offset, fingerprint: fingerprint(before), head: fingerprint(head), done_until }
    }

    pub(super) fn shares_its_start_with(&self, file: &File) -> bool {
        bytes_before(file, self.offset.min(HEAD_LEN)).is_ok_and(|bytes| fingerprint(&bytes) == self.head)
    }

    pub(super) fn is_in(&self, file: &File) -> bool {
        bytes_before(file, self.offset).is_ok_and(|bytes| fingerprint(&bytes) == self.fingerprint)
    }
}

pub(super) fn bytes_before(mut file: &File, offset: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; offset.min(FINGERPRINT_LEN) as usize];
    file.seek(SeekFrom::Start(offset - bytes.len() as u64))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// FNV-1a in hexadecimal. Written out because it is stored: the standard library's hashers may change between releases.
fn fingerprint(bytes: &[u8]) -> String {
    let hash = bytes.iter().fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{hash:016x}")
}

pub(super) fn timestamp(time: SystemTime) -> Timestamp {
    Timestamp(time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as i64))
}

impl State {
    pub(super) fn new(place: Place, last_entry: Option<Timestamp>, utc_offset_us: Option<i64>) -> Self {
        Self { version: VERSION, place, last_entry, utc_offset_us }
    }

    /// `None` when there is no state yet. A file with other content is refused, not overwritten.
    pub(super) fn load(path: &Path) -> io::Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let mut text = Vec::new();
        match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            file => file?.take(64 << 10).read_to_end(&mut text)?,
        };
        // A power cut can leave the file empty, or full of zeros.
        if text.iter().all(|&byte| byte == 0) {
            return Ok(None);
        }
        let foreign =
            |_| io::Error::other("this is not a state file of klogscope; remove it or name another");
        match serde_json::from_slice::<Versioned>(&text).map_err(foreign)?.version {
            VERSION => serde_json::from_slice(&text).map(Some).map_err(foreign),
            version => Err(io::Error::other(format!(
                "this state file has version {version}, which needs a newer klogscope"
            ))),
        }
    }

    /// Replaces the file in one step. It is not synced: the disk may be the one that etcd waits for.
    pub(super) fn save(&self, path: &Path) -> io::Result<()> {
        let mut draft = path.as_os_str().to_owned();
        draft.push(".new");
        fs::write(&draft, serde_json::to_string(self)? + "\n")?;
        fs::rename(&draft, path)
    }
}
