//! Cuts chunks of bytes into the text of entries. It looks at how lines start, never at what
//! they mean, and its result does not depend on where chunks are cut.

mod entries;
mod flattened;
mod lines;
pub(crate) mod prefix;
#[cfg(feature = "cli")]
mod release;
pub(crate) mod sniff;

use std::borrow::Cow;

pub(crate) use entries::{Assembler, RawEntry};
pub(crate) use lines::Lines;
#[cfg(feature = "cli")]
pub(crate) use release::{Held, Release};

use crate::notes::{NoteKind, Notes, Position};
use crate::scan;

/// The most bytes that one entry may hold.
pub(crate) const ENTRY_LIMIT: usize = 16 << 20;

/// An entry's bytes as [`tidy`] text.
pub(crate) fn decode<'a>(bytes: &'a [u8], notes: &mut Notes, at: Position) -> Cow<'a, str> {
    let Ok(text) = std::str::from_utf8(bytes) else {
        notes.add(NoteKind::InvalidUtf8, at);
        return Cow::Owned(decode(String::from_utf8_lossy(bytes).as_bytes(), notes, at).into_owned());
    };
    let text = tidy(text);
    if matches!(text, Cow::Owned(_)) {
        notes.add(NoteKind::CarriageReturn, at);
    }
    text
}

/// One entry's text, trimmed and with plain line breaks.
pub(crate) fn tidy(text: &str) -> Cow<'_, str> {
    match scan::find(b'\r', text.as_bytes()) {
        Some(_) => Cow::Owned(trim(text).replace("\r\n", "\n").replace('\r', "\n")),
        None => Cow::Borrowed(trim(text)),
    }
}

/// Without padding before it or white space after it.
pub(crate) fn trim(text: &str) -> &str {
    let is_padded = !text.as_bytes().first().is_some_and(u8::is_ascii_graphic);
    if is_padded { text.trim_start_matches(['\u{feff}', '\0', '\n', '\r']) } else { text }.trim_ascii_end()
}
