//! Spreads the building of much DOM over several tasks, so that none holds up the page.

use std::ops::Range;

use gloo::timers::callback::Timeout;
use leptos::prelude::*;

/// Counts up until it has reached the end of `range`, with a pause before each step.
pub(super) fn counting_up(range: Range<usize>, step: usize, pause_ms: u32) -> ReadSignal<usize> {
    let ((reached, set_reached), next) = (signal(range.start), StoredValue::new_local(None));
    Effect::new(move || {
        let more = move || set_reached.update(|reached| *reached += step);
        next.set_value((reached.get() < range.end).then(|| Timeout::new(pause_ms, more)));
    });
    reached
}
