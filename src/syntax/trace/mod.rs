//! Trace blocks as they are printed.

pub(crate) mod block;
pub(crate) mod fields;
pub(crate) mod vocabulary;

use serde::{Deserialize, Serialize};

/// The two things that a trace holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ChildKind {
    /// A stretch of time, named after the point at which it **ended**.
    Step,
    /// A nested trace.
    Span,
}
