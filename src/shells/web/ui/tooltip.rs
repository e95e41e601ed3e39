//! The tooltip over the timeline.

use leptos::prelude::*;

use super::breakdown::BreakdownBar;
use super::details::when_and_who;
use super::state::State;
use crate::session::Question;
use crate::view::scene::Target;

const GAP: f32 = 14.0;

/// Describes what is under the pointer. `hovered` holds its target and the scene's remark.
#[component]
pub(super) fn Tooltip(
    state: State,
    hovered: Memo<Option<(Target, Option<String>)>>,
    size: Memo<(f32, f32)>,
) -> impl IntoView {
    let entry = Memo::new(move |_| hovered.get().and_then(|(target, _)| target.entry()));
    let remark = Memo::new(move |_| hovered.get().and_then(|(_, remark)| remark));
    Effect::new(move || entry.get().into_iter().for_each(|entry| state.ask(Question::EntrySummary(entry))));
    let summary =
        Memo::new(move |_| state.summary.get().filter(|summary| Some(summary.entry) == entry.get()));

    // The tooltip opens towards the middle, so that it never leaves the timeline.
    let place = move || {
        let ((x, y), (width, height)) = (state.pointer.get().unwrap_or_default(), size.get());
        let along = |at: f32, length: f32| {
            if at > length / 2.0 { format!("calc({}px - 100%)", at - GAP) } else { format!("{}px", at + GAP) }
        };
        format!("translate({}, {})", along(x, width), along(y, height))
    };
    let description = move || {
        summary.get().map(|summary| {
            let breakdown_line = summary.breakdown.map(|breakdown| view! { <p class="spent"><BreakdownBar breakdown />{breakdown.largest_share()}</p> });
            let failure = summary.error.clone().map(|error| view! { <p><span class="mark error"></span>"Failed: "{error}</p> });
            view! { <p class="title">{summary.title.clone()}</p><p class="muted">{when_and_who(&summary)}</p>{breakdown_line}{failure} }
        })
    };
    view! {
        <Show when=move || summary.with(Option::is_some) || (entry.get().is_none() && remark.with(Option::is_some))>
            <div class="tooltip" role="tooltip" style:transform=place>
                {description}
                {move || remark.get().map(|remark| view! { <p class="remark">{remark}</p> })}
            </div>
        </Show>
    }
}
