//! Cuts chunks of bytes into the text of entries. It looks at how lines start, never at what
//! they mean, and its result does not depend on where chunks are cut.

mod entries;
mod flattened;
mod lines;
pub(crate) mod prefix;
pub(crate) mod sniff;

use std::borrow::Cow;

pub(crate) use entries::{Assembler, RawEntry};
pub(crate) use lines::Lines;

use crate::notes::{NoteKind, Notes, Position};

/// The most bytes that one entry may hold.
pub(crate) const ENTRY_LIMIT: usize = 16 << 20;

/// An entry's bytes as text, with plain line breaks and no trailing white space.
pub(crate) fn decode<'a>(bytes: &'a [u8], notes: &mut Notes, at: Position) -> Cow<'a, str> {
    let has_returns = memchr::memchr(b'\r', bytes).is_some();
    let bytes = bytes.trim_ascii_end();
    let text = std::str::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        notes.add(NoteKind::InvalidUtf8, at);
        String::from_utf8_lossy(bytes)
    });
    if !has_returns {
        return text;
    }
    notes.add(NoteKind::CarriageReturn, at);
    Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n"))
}
