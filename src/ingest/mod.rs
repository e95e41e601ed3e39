//! Fills the model from entries, joins the entries of each request, and aligns the clocks of several logs.

mod adopt;
mod align;
mod builder;
mod cache_syncs;
#[cfg(test)]
pub(crate) mod fixtures;
mod join;
mod levels;
mod merge;
mod parsed_slice;
mod record;
mod runs;
#[cfg(test)]
mod tests;

pub(crate) use align::Alignment;
pub(crate) use builder::StoreBuilder;
pub(crate) use parsed_slice::ParsedSlice;
pub(crate) use runs::{ServerRun, runs};
