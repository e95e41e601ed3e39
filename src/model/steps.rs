//! The steps and nested traces within a span.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::Name;

/// A step or nested trace, in microseconds since its trace began.
#[derive(Clone, Copy, Debug, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct Step {
    pub(crate) start: i64,
    pub(crate) end: i64,
    /// For a webhook call, the trace's name followed by the webhook's name.
    pub(crate) name: Name,
    /// The row on which the step is drawn. Row 0 is directly beneath the trace.
    pub(crate) level: u8,
    /// How many nested traces enclose the step.
    pub(crate) depth: u8,
    /// Whether this is a nested trace rather than a plain step.
    pub(crate) is_trace: bool,
    pub(crate) end_estimated: bool,
}

impl Step {
    /// For each of a span's steps, the index of the nested trace that encloses it, if any.
    pub(crate) fn parents(steps: &[Self]) -> Vec<Option<usize>> {
        let mut open: Vec<usize> = Vec::new();
        let parent = |(at, step): (usize, &Self)| {
            open.truncate(usize::from(step.depth));
            let parent = open.last().copied();
            open.push(at);
            parent
        };
        steps.iter().enumerate().map(parent).collect()
    }
}
