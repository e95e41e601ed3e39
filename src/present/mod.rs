//! What the page's lists and panes say, as plain data that a worker can send.

mod details;
mod moment;
mod row;

pub(crate) use details::{Brief, Details, StepLine};
pub(crate) use moment::MomentCard;
pub(crate) use row::{ROW_BYTES, Row};

use crate::input::tidy;
use crate::{Entry, Options, Timestamp};

/// Parses a stored entry again from its bytes. Times are taken from the store, not from this.
fn reread<T>(bytes: &[u8], time: i64, use_entry: impl FnOnce(&Entry<'_>) -> T) -> T {
    use_entry(&Entry::parse(&tidy(&String::from_utf8_lossy(bytes)), &Options::default().now(Timestamp(time))))
}
