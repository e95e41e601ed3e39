//! Grammars over the borrowed text of one entry. Nothing here does I/O or keeps an entry.

pub(crate) mod clock;
pub(crate) mod entry;
pub(crate) mod fields;
pub(crate) mod foreign;
pub(crate) mod header;
pub(crate) mod json;
mod pairs;
mod quoted;
pub(crate) mod scalar;
pub(crate) mod trace;
pub(crate) mod written;

pub use fields::Field;

/// The result of a `nom` grammar. A mismatch only ever means "try another reading".
pub(crate) type Parsed<'a, T> = nom::IResult<&'a [u8], T, ()>;
