//! The command line, run as a user runs it.

mod commands;
mod exports;
mod findings;
mod harness;
mod joining;
mod large;
mod limits;
#[cfg(unix)]
mod output;
mod problems;
mod queries;
mod secrets;
mod story;
#[path = "../support/mod.rs"]
mod support;
