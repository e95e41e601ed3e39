//! Turns bytes into dated entries. It unpacks archives, reads exported records, strips wrappers, frames
//! entries, and gives each a year and a zone. The result does not depend on where chunks are cut.

pub(crate) mod archive;
pub(crate) mod clock;
pub(crate) mod entry;
pub(crate) mod framing;
pub(crate) mod options;
pub(crate) mod parser;
pub(crate) mod prefix;
pub(crate) mod records;
pub(crate) mod sniff;
pub(crate) mod trace;
pub(crate) mod utf16;
pub(crate) mod wrappers;

pub use entry::Entry;
pub use options::Options;
pub use parser::Parser;
pub use sniff::NotALog;

use crate::base::notes::{Notes, Position};
use crate::base::time::Timestamp;
use entry::EntryParts;
use framing::decode;

/// Parses a stored entry again from its bytes. The times that this yields may be wrong, so
/// callers take times from the model.
pub(crate) fn reread<T>(bytes: &[u8], time: i64, use_entry: impl FnOnce(&Entry<'_>) -> T) -> T {
    let (text, mut scratch) = (decode(bytes, &mut Notes::default(), Position::default()), String::new());
    use_entry(&Entry::alone(
        EntryParts::of_any_form(&text, &mut scratch),
        &Options::default().now(Timestamp(time)),
    ))
}
