//! Reads one file as it grows, and notices when what was read is no longer there.

use std::io::{self, Read, Seek, SeekFrom};

use super::part::Part;
use super::state::{Done, FINGERPRINT_LEN, Place, bytes_before, fingerprint};

/// Together with the bytes that may be unsaved before a read, this bounds what a crash repeats to 256 KiB.
const CHUNK_LEN: u64 = 192 << 10;

pub(super) enum Growth<'a> {
    Bytes(&'a [u8]),
    Nothing,
    /// The file was truncated, and may have been filled again.
    Replaced,
}

#[derive(Debug)]
pub(super) struct Tail {
    pub(super) part: Part,
    /// How far the file has been read.
    offset: u64,
    /// The bytes just before `offset`.
    seen: Vec<u8>,
    /// The file's first bytes, as far as they have been read.
    head: Vec<u8>,
    buffer: Vec<u8>,
}

impl Tail {
    pub(super) fn new(part: Part) -> Self {
        // If the file has just been truncated, these filler bytes make the first read report it.
        let seen = bytes_before(&part.file, part.offset)
            .unwrap_or_else(|_| vec![0xff; part.offset.min(FINGERPRINT_LEN) as usize]);
        let head = bytes_before(&part.file, part.offset.min(FINGERPRINT_LEN)).unwrap_or_default();
        Self { offset: part.offset, seen, head, part, buffer: Vec::new() }
    }

    /// Each read starts a little early, and checks that those bytes are unchanged. The length alone would
    /// miss a file that was truncated and has already grown past the old offset.
    pub(super) fn read(&mut self) -> io::Result<Growth<'_>> {
        let (mut file, overlap) = (&self.part.file, self.seen.len());
        self.buffer.clear();
        file.seek(SeekFrom::Start(self.offset - overlap as u64))?;
        file.take(CHUNK_LEN).read_to_end(&mut self.buffer)?;
        if !self.buffer.starts_with(&self.seen) {
            return Ok(Growth::Replaced);
        }
        self.seen = self.buffer[self.buffer.len().saturating_sub(FINGERPRINT_LEN as usize)..].to_vec();
        if self.offset < FINGERPRINT_LEN {
            self.head = self.buffer[..self.buffer.len().min(FINGERPRINT_LEN as usize)].to_vec();
        }
        self.offset += (self.buffer.len() - overlap) as u64;
        Ok(if self.buffer.len() == overlap {
            Growth::Nothing
        } else {
            Growth::Bytes(&self.buffer[overlap..])
        })
    }

    /// Whether nothing has been read yet, in which case `read` cannot detect a truncation.
    pub(super) fn is_at_start(&self) -> bool {
        self.offset == 0
    }

    /// What [`head_of`](super::state::head_of) gives for the file, even if it has since been truncated.
    pub(super) fn head(&self) -> String {
        fingerprint(&self.head)
    }

    /// Where reading has got to.
    pub(super) fn place(&self, done: &Done) -> Place {
        Place::new(self.part.inode, self.offset, &self.seen, &self.head, done)
    }

    /// An earlier place, or `None` when the file has been truncated since.
    pub(super) fn place_at(&self, offset: u64, done: &Done) -> Option<Place> {
        let before = bytes_before(&self.part.file, offset).ok()?;
        self.place(done)
            .is_in(&self.part.file)
            .then(|| Place::new(self.part.inode, offset, &before, &self.head, done))
    }
}
