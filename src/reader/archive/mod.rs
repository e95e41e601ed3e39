//! Compressed files and bundles. Each reader is fed chunks, because a browser's stream can
//! neither be pulled from nor sought in.

mod gzip;
mod tar;
mod zip;
mod zstd;

use std::fmt::Debug;

use super::sniff::NotALog;

/// Enough of a file's start to know its container.
pub(crate) const SIGNATURE_LEN: usize = 265;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Unpacked<'a> {
    /// The start of a file in a bundle. A file that is only compressed has none.
    Member(&'a str),
    /// A promise of this many bytes.
    Size(u64),
    Bytes(&'a [u8]),
    /// The present member needs a password.
    Encrypted,
}

/// Why reading ends early.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The container is cut short or corrupt. What came before is good.
    Damaged,
    /// This file is no log. Others in its bundle may be.
    NotALog(NotALog),
    /// Nothing more of the whole input is read.
    OverLimit(NotALog),
}

pub(crate) type Receiver<'a> = &'a mut dyn FnMut(Unpacked<'_>) -> Result<(), Stop>;

pub(crate) trait Unpack: Debug + Send + Sync {
    fn feed(&mut self, chunk: &[u8], out: Receiver<'_>) -> Result<(), Stop>;

    /// Passes on what is held back, and fails if the container has not ended.
    fn finish(&mut self, out: Receiver<'_>) -> Result<(), Stop>;
}

/// The reader for a file that starts like this, if it is a container.
pub(crate) fn reader_for(start: &[u8]) -> Option<Box<dyn Unpack>> {
    Some(match start {
        [0x1f, 0x8b, ..] => Box::new(InBlocks::<gzip::Gzip>::default()),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Box::new(zstd::Zstd::default()),
        [b'P', b'K', 3, 4, ..] => Box::new(InBlocks::<zip::Zip>::default()),
        _ if matches!(start.get(257..SIGNATURE_LEN), Some(b"ustar\x0000" | b"ustar  \0")) => {
            Box::new(tar::Tar::default())
        }
        _ => return None,
    })
}

/// Feeds a reader in blocks of one size. How much an inflater gives up before it finds corruption
/// depends on how much it is fed at once, and the result must not depend on where chunks are cut.
#[derive(Debug, Default)]
struct InBlocks<Reader> {
    reader: Reader,
    held: Vec<u8>,
}

impl<Reader: Unpack> Unpack for InBlocks<Reader> {
    fn feed(&mut self, chunk: &[u8], out: Receiver<'_>) -> Result<(), Stop> {
        const BLOCK_LEN: usize = 16 << 10;
        consume(&mut self.held, chunk, |bytes| {
            bytes.get(..BLOCK_LEN).map(|block| self.reader.feed(block, out).map(|()| BLOCK_LEN)).transpose()
        })
    }

    fn finish(&mut self, out: Receiver<'_>) -> Result<(), Stop> {
        self.reader.feed(&std::mem::take(&mut self.held), out)?;
        self.reader.finish(out)
    }
}

/// Runs `step` over `held` and `chunk` until it asks for more with `None`, and holds what is left.
fn consume(
    held: &mut Vec<u8>,
    chunk: &[u8],
    mut step: impl FnMut(&[u8]) -> Result<Option<usize>, Stop>,
) -> Result<(), Stop> {
    held.extend_from_slice(chunk);
    let mut done = 0;
    let result = loop {
        match step(&held[done..]) {
            Ok(Some(used)) => done += used,
            other => break other.map(|_| ()),
        }
    };
    held.drain(..done);
    result
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
