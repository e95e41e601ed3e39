//! Output formats, one to a file.

pub(crate) mod json;
