//! Output formats, one to a file.

mod chrome;
mod csv;
mod folded;
mod jaeger;
mod markdown;
mod markup;
mod otlp;
pub(crate) mod redact;
mod report;
pub(crate) mod secrets;
pub(crate) mod selection;
mod span_tree;
mod svg;
