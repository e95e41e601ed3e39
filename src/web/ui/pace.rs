//! Spreads the building of much DOM over several tasks, so that none holds up the page.

use gloo::timers::callback::Timeout;
use leptos::prelude::*;

/// Counts up from `step` until it has reached `count`, with a pause before each step.
pub(super) fn counting_up(count: usize, step: usize, pause_ms: u32) -> ReadSignal<usize> {
    let ((reached, set_reached), next) = (signal(step), StoredValue::new_local(None));
    Effect::new(move || {
        let more = move || set_reached.update(|reached| *reached += step);
        next.set_value((reached.get() < count).then(|| Timeout::new(pause_ms, more)));
    });
    reached
}
