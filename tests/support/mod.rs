//! Inputs shared by the test suites.

use std::io::Write;
use std::path::{Path, PathBuf};

pub const SAMPLE: &str = include_str!("../../assets/sample.log");

/// A file or folder among the logs that are kept outside the project. Without them the calling
/// test is reported as skipped.
pub fn outside_log(name: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/logs").join(name);
    if !path.exists() {
        report_skipped(&format!("../shared/logs/{name} is absent"));
    }
    path.exists().then_some(path)
}

/// Writes past the test harness, which would hide the output of a test that passes.
pub fn report_skipped(reason: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    std::io::stderr().write_all(format!("SKIPPED {test}: {reason}\n").as_bytes()).unwrap();
}
