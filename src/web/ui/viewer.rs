//! The panes of an open log.

use gloo::timers::callback::Timeout;
use leptos::html::{Div, Input};
use leptos::prelude::*;

use super::details::EntryDetails;
use super::keys;
use super::log_list::LogList;
use super::moments::Moments;
use super::opener::{OpenLog, Opener};
use super::overview::Overview;
use super::state::State;
use super::summary::LogSummary;
use super::timeline::Timeline;
use crate::present::Overall;

/// A search starts when typing has paused this long.
const TYPING_PAUSE_MS: u32 = 120;

#[component]
pub(super) fn Viewer(
    log: OpenLog,
    opener: Opener,
    query: RwSignal<String>,
    search_box: NodeRef<Input>,
) -> impl IntoView {
    let state = State::new(&log, opener);
    keys::listen(state, query, search_box);

    let (text, pause) = (Memo::new(move |_| query.get()), StoredValue::new_local(None));
    let search_soon = move |text: &String| {
        let text = text.clone();
        pause.set_value(Some(Timeout::new(TYPING_PAUSE_MS, move || state.search(text))));
    };
    Effect::watch(move || text.get(), move |text, _, _| search_soon(text), false);

    view! {
        <main class="viewer">
            <Overview state />
            <Moments state has_traces={log.opened.overall.summary.requests > 0} />
            <Timeline state />
            <DetailsPane state opener overall=log.opened.overall.clone() />
            <LogList state entries=log.opened.overall.summary.entries as u32 />
        </main>
    }
}

#[component]
fn DetailsPane(state: State, opener: Opener, overall: Overall) -> impl IntoView {
    let details = Memo::new(move |_| {
        state.details.with(|details| details.as_ref().map(|(details, _)| details.clone()))
    });
    let has_selection = move || details.with(Option::is_some);
    let body = NodeRef::<Div>::new();
    let content = move || {
        body.get_untracked().inspect(|body| body.set_scroll_top(0));
        match details.get() {
            Some(details) => view! { <EntryDetails state details /> }.into_any(),
            None => view! { <LogSummary state opener overall=overall.clone() /> }.into_any(),
        }
    };
    view! {
        <aside class="details" class:has-selection=has_selection aria-label="Details">
            <h2 class="pane-title">
                {move || if has_selection() { "Details" } else { "This log" }}
                <button class="icon" aria-label="Clear the selection" title="Clear the selection (Esc)" hidden=move || !has_selection() on:click=move |_| state.deselect()>"×"</button>
            </h2>
            <div class="pane-body" tabindex="0" node_ref=body>{content}</div>
        </aside>
    }
}
