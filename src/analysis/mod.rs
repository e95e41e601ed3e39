//! What entries mean: who wrote them, which request they describe, and where its time went.

pub(crate) mod attribution;
mod audit;
pub(crate) mod blend;
pub(crate) mod breakdown;
pub(crate) mod call;
pub(crate) mod clue;
pub(crate) mod component;
pub(crate) mod etcd;
mod httplog;
pub(crate) mod label;
pub(crate) mod milestone;
pub(crate) mod pattern;
pub(crate) mod relevance;
pub(crate) mod request;
pub(crate) mod summary;
