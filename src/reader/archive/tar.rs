//! Reads a tar archive as a stream, with GNU long names and PAX attributes.

use tar::{EntryType, Header, PaxExtensions};

use super::{Receiver, Unpack, consume};
use crate::reader::{Stop, Unpacked};

const BLOCK: usize = 512;
/// A GNU long name or PAX header larger than this is skipped.
const LONGEST_EXTENSION: u64 = 64 << 10;

#[derive(Debug, Default)]
pub(super) struct Tar {
    held: Vec<u8>,
    members: Members,
}

#[derive(Debug, Default)]
struct Members {
    /// The bytes left in the current file. `skipped` counts the bytes to discard after them.
    content: u64,
    skipped: u64,
    /// The name and size that an extension header gave, which override those of the next header.
    next_name: Option<String>,
    next_size: Option<u64>,
    has_ended: bool,
}

impl Members {
    fn step(&mut self, bytes: &[u8], out: Receiver<'_>) -> Result<Option<usize>, Stop> {
        let take = |left: &mut u64| {
            let used = (*left).min(bytes.len() as u64);
            *left -= used;
            used as usize
        };
        if bytes.is_empty() {
            Ok(None)
        } else if self.content > 0 {
            let used = take(&mut self.content);
            out(Unpacked::Bytes(&bytes[..used])).map(|()| Some(used))
        } else if self.skipped > 0 {
            Ok(Some(take(&mut self.skipped)))
        } else if bytes.len() < BLOCK {
            Ok(None)
        } else {
            self.read_header(bytes, out)
        }
    }

    fn read_header(&mut self, bytes: &[u8], out: Receiver<'_>) -> Result<Option<usize>, Stop> {
        self.has_ended = bytes[..BLOCK].iter().all(|&byte| byte == 0);
        if self.has_ended {
            return Ok(Some(BLOCK));
        }
        let header = Header::from_byte_slice(&bytes[..BLOCK]);
        let mut recomputed = header.clone();
        recomputed.set_cksum();
        let is_sound = header.cksum().ok() == recomputed.cksum().ok();
        let size = header.entry_size().ok().filter(|_| is_sound).ok_or(Stop::Damaged)?;
        let size = match header.entry_type() {
            kind @ (EntryType::GNULongName | EntryType::XHeader) if size <= LONGEST_EXTENSION => {
                let Some(extension) = bytes[BLOCK..].get(..size as usize) else { return Ok(None) };
                self.read_extension(kind, extension);
                size
            }
            EntryType::GNULongLink | EntryType::XGlobalHeader => size,
            kind => {
                let name = self.next_name.take().unwrap_or_else(|| text(&header.path_bytes()));
                let size = self.next_size.take().unwrap_or(size);
                if kind.is_file() {
                    out(Unpacked::Member(&name))?;
                    out(Unpacked::Size(size))?;
                    self.content = size;
                }
                size
            }
        };
        self.skipped = size.checked_next_multiple_of(BLOCK as u64).ok_or(Stop::Damaged)? - self.content;
        Ok(Some(BLOCK))
    }

    fn read_extension(&mut self, kind: EntryType, extension: &[u8]) {
        if kind == EntryType::GNULongName {
            self.next_name = Some(text(extension));
            return;
        }
        for attribute in PaxExtensions::new(extension).map_while(Result::ok) {
            match attribute.key_bytes() {
                b"path" => self.next_name = Some(text(attribute.value_bytes())),
                b"size" => self.next_size = text(attribute.value_bytes()).parse().ok(),
                _ => {}
            }
        }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned()
}

impl Unpack for Tar {
    fn feed(&mut self, chunk: &[u8], out: Receiver<'_>) -> Result<(), Stop> {
        consume(&mut self.held, chunk, |bytes| self.members.step(bytes, out))
    }

    fn finish(&mut self, _out: Receiver<'_>) -> Result<(), Stop> {
        self.members.has_ended.then_some(()).ok_or(Stop::Damaged)
    }
}
