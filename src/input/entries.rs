//! Groups lines into entries.

use super::ENTRY_LIMIT;
use super::flattened::ETCD_CLIENT_LINE;
use super::lines::Line;
use crate::notes::{NoteKind, Notes, Position};
use crate::parse::header::header;
use crate::parse::trace::block::marker_len;

/// The bytes of one entry, exactly as they stand in the input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawEntry<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) position: Position,
}

/// The kind of entry being gathered, which decides the lines that it can take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Open {
    #[default]
    Nothing,
    /// A klog message or a crash dump: any line that no other logger wrote.
    Message,
    /// A Trace block before its END, with the place of its `Trace[id]:` marker.
    Block { marker_start: usize, marker_len: usize },
    /// A Trace block after its END: only blank lines.
    EndedBlock,
    /// Unrecognised text: only indented lines.
    Stray,
    /// A piece of a line that is over the limit: nothing.
    Overflow,
}

#[derive(Debug, Default)]
pub(crate) struct Assembler {
    bytes: Vec<u8>,
    position: Position,
    pub(super) open: Open,
}

impl Assembler {
    pub(crate) fn push(
        &mut self,
        line: Line<'_>,
        notes: &mut Notes,
        on_entry: &mut dyn FnMut(RawEntry<'_>, &mut Notes),
    ) {
        let header_len = header(line.bytes).map(|header| header.len);
        let continues = header_len.is_none() && self.takes(line.bytes);
        let fits = self.bytes.len() + line.bytes.len() <= ENTRY_LIMIT;
        if line.overflows || (continues && !fits) {
            notes.add(NoteKind::EntryTooLong, if continues { self.position } else { line.position });
        }
        if !(continues && fits) {
            self.flush(notes, on_entry);
            if is_blank(line.bytes) {
                return notes.add(NoteKind::BlankLine, line.position);
            }
            self.position = line.position;
            self.open = opened_by(line.bytes, header_len);
        }
        self.bytes.extend_from_slice(line.bytes);
        if line.overflows {
            self.open = Open::Overflow;
        } else if matches!(self.open, Open::Block { .. }) && line.bytes.trim_ascii_end().ends_with(b"] END") {
            self.open = Open::EndedBlock;
        }
    }

    /// Passes on the entry being gathered, without waiting to see whether more of it follows.
    pub(crate) fn flush(&mut self, notes: &mut Notes, on_entry: &mut dyn FnMut(RawEntry<'_>, &mut Notes)) {
        if std::mem::take(&mut self.open) != Open::Nothing {
            on_entry(RawEntry { bytes: &self.bytes, position: self.position }, notes);
            self.bytes.clear();
        }
    }

    /// Whether a line without a klog header belongs to the open entry.
    fn takes(&self, line: &[u8]) -> bool {
        match (self.open, marker_len(line)) {
            (Open::Nothing | Open::Overflow, _) => false,
            (Open::Block { marker_start, marker_len }, Some(len)) => {
                let starts_another_block = line[len..].starts_with(b" \"");
                line[..len] == self.bytes[marker_start..][..marker_len] && !starts_another_block
            }
            (_, Some(_)) => false,
            (Open::Message | Open::Block { .. }, None) => !is_from_another_logger(line),
            (Open::Stray, None) => line[0].is_ascii_whitespace(),
            (Open::EndedBlock, None) => is_blank(line),
        }
    }
}

fn opened_by(line: &[u8], header_len: Option<usize>) -> Open {
    let marker_start = header_len.unwrap_or(0);
    match marker_len(&line[marker_start..]) {
        Some(marker_len) => Open::Block { marker_start, marker_len },
        None if header_len.is_some() || starts_crash_dump(line) => Open::Message,
        None => Open::Stray,
    }
}

fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii_start().is_empty()
}

fn starts_crash_dump(line: &[u8]) -> bool {
    line.starts_with(b"panic: ") || line.starts_with(b"fatal error: ")
}

/// Lines that share standard error with klog: etcd's client, Go's `log`, logrus, the runtime.
fn is_from_another_logger(line: &[u8]) -> bool {
    let starts_with_date = matches!(line, [b'1' | b'2', _, _, _, a @ (b'/' | b'-'), _, _, b, _, _, b' ' | b'T', _, _, b':', ..] if a == b);
    starts_with_date
        || starts_crash_dump(line)
        || [ETCD_CLIENT_LINE, b"{\"ts\":", b"time=\""].iter().any(|start| line.starts_with(start))
}
