//! Extracts what a single entry says: its request and dimensions, its event, and where its time went.

mod audit;
pub(crate) mod breakdown;
pub(crate) mod cache_sync;
pub(crate) mod call;
pub(crate) mod component;
pub(crate) mod dimension;
pub(crate) mod etcd;
pub(crate) mod event;
mod httplog;
pub(crate) mod json;
pub(crate) mod label;
pub(crate) mod pattern;
pub(crate) mod relevance;
pub(crate) mod request;
pub(crate) mod segments;
pub(crate) mod time_attribution;
