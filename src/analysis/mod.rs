//! What entries mean: who wrote them, which request they describe, and where its time went.

pub(crate) mod attribution;
#[cfg(feature = "web")]
pub(crate) mod breakdown;
pub(crate) mod component;
#[cfg(any(feature = "cli", feature = "web"))]
pub(crate) mod label;
pub(crate) mod request;
#[cfg(any(feature = "cli", feature = "web"))]
pub(crate) mod summary;
