//! The side panel: why it was slow, worst first.

use leptos::html::{Div, Li};
use leptos::prelude::*;
use web_sys::{ScrollIntoViewOptions, ScrollLogicalPosition};

use super::export::Exporter;
use super::pace::counting_up;
use super::state::{Follow, State};
use crate::base::wording::{NO_FINDING_MATCHES, clock, date, grouped};
use crate::diagnose::{Evidence, FindingDetails};
use crate::export::Format;
use crate::model::Window;

#[component]
pub(super) fn Findings(state: State, nothing_found: String) -> impl IntoView {
    let body = NodeRef::<Div>::new();
    let search = state.search_number();
    Effect::watch(
        move || search.get(),
        move |_, _, _| _ = body.get_untracked().inspect(|body| body.set_scroll_top(0)),
        false,
    );
    let list = move || match state.found.get() {
        found if found.total == 0 && found.matches.is_some() => {
            view! { <p class="empty">{NO_FINDING_MATCHES}</p> }.into_any()
        }
        found if found.total == 0 => view! { <p class="empty">{nothing_found.clone()}</p> }.into_any(),
        found => {
            let more = found.total - found.findings.len();
            view! {
                <ol><Cards state findings=found.findings /></ol>
                {(more > 0).then(|| view! { <p class="empty">{grouped(more as u64)}" lesser ones are marked on the time line. A query such as since:09:15 narrows this list."</p> })}
            }
            .into_any()
        }
    };
    let tally = move || {
        state
            .found
            .with(|found| (found.total > 1).then(|| format!("{}, worst first", grouped(found.total as u64))))
    };
    view! {
        <aside class="findings" aria-label="Findings">
            <h2 class="pane-title">"Findings"<span class="muted">{tally}</span></h2>
            <div class="pane-body" node_ref=body>{list}</div>
        </aside>
    }
}

#[component]
fn Cards(state: State, findings: Vec<(u32, FindingDetails)>) -> impl IntoView {
    const AT_ONCE: usize = 8;
    let shown = counting_up(AT_ONCE..findings.len(), AT_ONCE, 50);
    let first = move || Vec::from_iter(findings.iter().take(shown.get()).cloned());
    view! { <For each=first key=|(rank, _)| *rank children=move |(rank, finding)| view! { <Card state rank finding /> } /> }
}

#[component]
fn Card(state: State, rank: u32, finding: FindingDetails) -> impl IntoView {
    let (start, end, whole) = (finding.start.0, finding.end.0, state.motion.whole);
    let day = if date(whole.start) == date(whole.end) { String::new() } else { date(start) + " " };
    let (item, is_open) = (NodeRef::<Li>::new(), Memo::new(move |_| state.finding.get() == Some(rank)));
    Effect::new(move || {
        if let Some(item) = item.get().filter(|_| is_open.get()) {
            let options = ScrollIntoViewOptions::new();
            options.set_block(ScrollLogicalPosition::Start);
            item.scroll_into_view_with_scroll_into_view_options(&options);
        }
    });
    let toggle = move |_| {
        if is_open.get_untracked() {
            state.finding.set(None)
        } else {
            state.show_finding(Window::around((start, end)), rank)
        }
    };
    let (heading, confidence, sentence) =
        (finding.kind.heading(), finding.confidence.name(), breakable(&unbroken(&finding.title)));
    view! {
        <li node_ref=item>
            <button class="finding" aria-expanded=move || is_open.get().to_string() on:click=toggle>
                <b>{heading}</b>
                <span class=format!("confidence {confidence}") title="Confidence">{confidence}</span>
                <span class="when">{day}{clock(start, 2)}" to "{clock(end, 2)}</span>
                <span class="sentence">{sentence}"."</span>
            </button>
            {move || is_open.get().then(|| view! { <FindingExplanation state rank finding=finding.clone() /> })}
        </li>
    }
}

/// Joins each number to its unit with a no-break space.
fn unbroken(sentence: &str) -> String {
    let is_unit = |word: &str| matches!(word.trim_end_matches([',', ';']), "µs" | "ms" | "s" | "min" | "h");
    sentence.split(' ').flat_map(|word| [if is_unit(word) { "\u{a0}" } else { " " }, word]).skip(1).collect()
}

/// Lets the long names of metrics and webhooks break between their parts.
fn breakable(text: &str) -> impl IntoView + use<> {
    let part = |part: &str| {
        let is_in_name = part.ends_with('_')
            || part.strip_suffix('.').is_some_and(|part| part.ends_with(char::is_alphabetic));
        view! { {part.to_owned()}{is_in_name.then(|| view! { <wbr /> })} }
    };
    text.split_inclusive(['_', '.']).map(part).collect_view()
}

#[component]
fn FindingExplanation(state: State, rank: u32, finding: FindingDetails) -> impl IntoView {
    let exporter = expect_context::<Exporter>();
    let cite = move |Evidence { entry, text, .. }| {
        let title = text.clone();
        view! {
            <li>
                <button class="evidence" title=title aria-current=move || (state.selected.get() == Some(entry)).then_some("true") on:click=move |_| state.select(entry, Follow::Pan)>
                    {text}
                </button>
            </li>
        }
    };
    let clients = finding
        .clients
        .into_iter()
        .map(|affected| view! { <li>{affected.client}<b>" ×"{affected.requests}</b></li> });
    view! {
        <div class="grounds">
            <h3>"Why"</h3>
            <p>{finding.detail}</p>
            <h3>"Check next"</h3>
            <p>{breakable(&finding.next_check)}</p>
            {(finding.requests > 0).then(|| view! { <h3>"Who waited"</h3><ul class="chips">{clients.collect_view()}</ul> })}
            <h3>"Evidence"</h3>
            <ul>{finding.evidence.into_iter().map(cite).collect_view()}</ul>
            <button on:click=move |_| exporter.copy(Format::Markdown, rank)>{move || if exporter.copied.get() == Some(rank) { "Copied" } else { "Copy as Markdown" }}</button>
        </div>
    }
}
