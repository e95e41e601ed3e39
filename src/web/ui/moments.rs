//! The side panel: when the most time was lost, and by whom.

use leptos::html::{Div, Li};
use leptos::prelude::*;
use web_sys::{ScrollIntoViewOptions, ScrollLogicalPosition};

use super::breakdown::{BreakdownBar, largest_part};
use super::state::State;
use crate::present::MomentCard;
use crate::wording::{NO_REQUESTS, clock, date};

#[component]
pub(super) fn Moments(state: State, has_traces: bool) -> impl IntoView {
    let body = NodeRef::<Div>::new();
    Effect::new(move || {
        state.moments.track();
        body.get().inspect(|body| body.set_scroll_top(0));
    });
    let list = move || match state.moments.get() {
        _ if !has_traces => view! { <p class="empty">{NO_REQUESTS}</p> }.into_any(),
        cards if cards.is_empty() => view! { <p class="empty">"No trace matches the search."</p> }.into_any(),
        cards => {
            view! { <ol>{cards.into_iter().map(|card| view! { <Card state card /> }).collect_view()}</ol> }
                .into_any()
        }
    };
    view! {
        <aside class="moments" aria-label="Slowest moments">
            <h2 class="pane-title">"Slowest moments"<span class="muted">"by total wait"</span></h2>
            <div class="pane-body" node_ref=body>{list}</div>
        </aside>
    }
}

#[component]
fn Card(state: State, card: MomentCard) -> impl IntoView {
    let MomentCard { start, release, window, slowest, sentence, breakdown, clients, more_clients } = card;
    let whole = state.motion.whole;
    let day = (date(whole.start) != date(whole.end))
        .then(|| view! { <span class="muted day">{date(release)}</span> });
    let client = |(name, count): (String, usize)| view! { <span class="chip">{name}{(count > 1).then(|| view! { <b>" ×"{count}</b> })}</span> };
    // In a narrow window the selection takes room from this list, and could hide what was clicked.
    let (item, is_current) = (NodeRef::<Li>::new(), move || state.selected.get() == Some(slowest));
    Effect::new(move || {
        state.details.track();
        if let Some(item) =
            item.get().filter(|item| is_current() && item.matches(":focus-within") == Ok(true))
        {
            let options = ScrollIntoViewOptions::new();
            options.set_block(ScrollLogicalPosition::Nearest);
            item.scroll_into_view_with_scroll_into_view_options(&options);
        }
    });
    view! {
        <li node_ref=item>
            <button
                class="moment"
                aria-current=move || is_current().then_some("true")
                on:click=move |_| state.show_moment(window, slowest)
            >
                <span class="moment-time">{day}<span class="muted">{clock(start, 0)}" to "</span>{clock(release, 2)}</span>
                <span class="sentence">{sentence}</span>
                <span class="spent"><BreakdownBar breakdown />{largest_part(breakdown)}</span>
                <span class="chips">
                    {clients.into_iter().map(client).collect_view()}
                    {(more_clients > 0).then(|| view! { <span class="muted">"+"{more_clients}" more"</span> })}
                </span>
            </button>
        </li>
    }
}
