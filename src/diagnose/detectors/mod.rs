//! The detectors, one in each module, and the order in which they run.

mod aggregated_api;
mod authentication;
mod error_burst;
mod lease;
mod list_storm;
mod other_programs;
mod panic;
mod pause;
mod queueing;
mod restart;
mod slow_list;
mod slow_webhook;
mod storage;
mod throttling;
mod traces_hidden;
mod unexplained;
mod webhook_failure;

use super::context::DetectorContext;

/// Order matters: when one cause can be mistaken for another, as a pause can for a storage stall, its
/// detector must run first and claim the evidence.
pub(super) const ALL: [fn(&mut DetectorContext<'_>); 17] = [
    pause::find,
    queueing::find,
    list_storm::find,
    webhook_failure::find,
    slow_webhook::find,
    storage::find,
    slow_list::find,
    lease::find,
    panic::find,
    restart::find,
    throttling::find,
    authentication::find,
    aggregated_api::find,
    error_burst::find,
    other_programs::find,
    unexplained::find,
    traces_hidden::find,
];
