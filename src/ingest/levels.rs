//! Stacks a trace's steps and nested traces into levels on which none overlaps another.

use crate::base::time::MILLISECOND;
use crate::model::{Names, Step};
use crate::reader::Child;
use crate::syntax::trace::ChildKind;
use crate::syntax::trace::fields::pairs;
use crate::syntax::trace::vocabulary::is_webhook;

/// Consecutive steps can overlap by this much through rounding alone.
const ROUNDING: i64 = 2 * MILLISECOND;
/// No real trace needs this many levels. Steps that would go deeper share the last one.
const MOST_LEVELS: usize = 96;

/// Assigns steps to levels, reusing its buffers from one trace to the next.
#[derive(Debug, Default)]
pub(super) struct StepStacker {
    /// For each level, when the last step on it ends.
    busy_until: Vec<i64>,
    origin: i64,
    /// The steps of the trace that was stacked last, with parents before their children.
    pub(super) steps: Vec<Step>,
}

impl StepStacker {
    /// Fills `steps`, and returns the number of levels that they use.
    pub(super) fn stack(&mut self, children: &[Child<'_>], origin: i64, names: &mut Names) -> u8 {
        self.origin = origin;
        self.busy_until.clear();
        self.steps.clear();
        self.place(children, 0, 0, names);
        self.busy_until.len() as u8
    }

    fn place(&mut self, children: &[Child<'_>], top: usize, depth: u8, names: &mut Names) {
        for child in children {
            let start = child.start().0 - self.origin;
            let end = start + child.duration_us();
            // A nested trace goes below everything that it overlaps, so that its steps
            // fit directly beneath it.
            let is_busy = |level: &usize| self.busy_until[*level] > start + ROUNDING;
            let mut levels = top..self.busy_until.len().max(top);
            let level = match child.children() {
                [] => levels.clone().find(|level| !is_busy(level)).unwrap_or(levels.end),
                _ => levels.rfind(is_busy).map_or(top, |busy| busy + 1),
            }
            .min(MOST_LEVELS - 1);
            self.busy_until.resize(self.busy_until.len().max(level + 1), i64::MIN);
            self.busy_until[level] = self.busy_until[level].max(end);
            let webhook = is_webhook(child.name())
                .then(|| pairs(child.fields_text()).find(|&(key, _)| key == "webhook"))
                .flatten();
            let name = match webhook {
                Some((_, webhook)) => names.intern(&[child.name(), " ", webhook].concat()),
                None => names.intern(child.name()),
            };
            let (is_trace, end_estimated) = (child.kind() == ChildKind::Span, child.is_end_estimated());
            self.steps.push(Step { start, end, name, level: level as u8, depth, is_trace, end_estimated });
            if !child.children().is_empty() {
                self.place(child.children(), level + 1, depth + 1, names);
            }
        }
    }
}
