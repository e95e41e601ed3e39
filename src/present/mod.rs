//! What the page's lists and panes say, as plain data that a worker can send.

mod details;
mod moment;
mod row;

pub(crate) use details::{Brief, Details, StepLine};
pub(crate) use moment::MomentCard;
pub(crate) use row::{ROW_BYTES, Row};

use crate::input::decode;
use crate::notes::{Notes, Position};
use crate::parse::clock::{Clock, YearHint};
use crate::{Entry, Zone};

/// Parses a stored entry again from its bytes. Times are taken from the store, not from this.
fn reread<T>(bytes: &[u8], time: i64, use_entry: impl FnOnce(&Entry<'_>) -> T) -> T {
    let (mut notes, at) = (Notes::default(), Position::default());
    let text = decode(bytes, &mut notes, at);
    let mut clock = Clock::new(Zone::UTC, YearHint::WrittenBy(time));
    use_entry(&Entry::read(&text, at, bytes.len() as u64, &mut clock, &mut notes))
}
