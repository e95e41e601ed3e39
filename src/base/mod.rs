//! Byte searches, time, notes on the input, and number formatting. Nothing here reads a log format.

pub(crate) mod notes;
pub(crate) mod scan;
pub(crate) mod time;
pub(crate) mod wording;
