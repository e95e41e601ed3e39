//! Output formats, one to a file.

pub(crate) mod json;

#[cfg(feature = "store")]
mod chrome;
#[cfg(feature = "store")]
mod csv;
#[cfg(feature = "store")]
mod folded;
#[cfg(feature = "store")]
mod jaeger;
#[cfg(feature = "store")]
mod markdown;
#[cfg(feature = "store")]
mod markup;
#[cfg(feature = "store")]
mod otlp;
#[cfg(feature = "store")]
mod report;
#[cfg(feature = "store")]
pub(crate) mod selection;
#[cfg(feature = "store")]
mod spans;
#[cfg(feature = "store")]
mod svg;
