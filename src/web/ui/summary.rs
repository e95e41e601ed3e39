//! What the details pane shows while nothing is selected.

use leptos::prelude::*;

use super::breakdown::BreakdownTable;
use super::state::{Follow, State};
use crate::Note;
use crate::analysis::breakdown::Breakdown;
use crate::analysis::summary::{SlowTrace, Summary};
use crate::wording::{counted, exact_duration, grouped, headline};

#[component]
pub(super) fn LogSummary(
    state: State,
    summary: Summary,
    breakdown: Breakdown,
    notes: Vec<Note>,
) -> impl IntoView {
    let slow_trace = move |slow: SlowTrace| {
        let entry = slow.entry as u32;
        view! {
            <li>
                <button class="slow-trace" on:click=move |_| state.select(entry, Follow::Zoom)>
                    <span class="name">{slow.label}</span>
                    <b>{exact_duration(slow.duration_us)}</b>
                    <span class="name muted">{slow.client.unwrap_or_default()}</span>
                    <span class="muted">"Trace["{slow.id}"]"</span>
                </button>
            </li>
        }
    };
    let note = |note: Note| {
        let place =
            format!("{} ×{}, first at line {}", note.name, grouped(note.count), grouped(note.first.line));
        view! { <li>{note.message}<span class="muted">{place}</span></li> }
    };
    view! {
        <h3>{headline(summary.entries, summary.traces)}</h3>
        <p class="muted">{summary.time_line()}</p>
        <p class="muted">{summary.severity_line()}</p>
        {(summary.traces > 0).then(|| view! { <p class="muted">{summary.steps_line()}</p> })}
        {(summary.requests > 0).then(|| view! {
            <h4>"Where the time of "{counted(summary.requests, "slow request", "slow requests")}" went"</h4>
            <BreakdownTable breakdown />
        })}
        {(summary.traces > 0).then(|| view! {
            <h4>"Slowest traces"</h4>
            <ol class="slow-traces">{summary.slowest.into_iter().map(slow_trace).collect_view()}</ol>
        })}
        {(!notes.is_empty()).then(|| view! {
            <h4>"Repairs and assumptions"</h4>
            <ul class="notes">{notes.into_iter().map(note).collect_view()}</ul>
        })}
    }
}
