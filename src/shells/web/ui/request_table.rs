//! Requests in groups, beneath the latency plot.

use leptos::prelude::*;

use super::breakdown::BreakdownBar;
use super::state::State;
use crate::base::wording::grouped;
use crate::query::term_for;
use crate::session::Question;
use crate::view::panels::{FIGURES, Group, SLOW_ONLY, SortOrder};

#[component]
pub(super) fn RequestTable(state: State) -> impl IntoView {
    let order = RwSignal::new(SortOrder::default());
    Effect::new(move || {
        state.found.track();
        state.ask(Question::Table(state.motion.settled.get(), state.group_by.get(), order.get()));
    });
    let head = move |figure: Option<usize>| {
        let direction = move || {
            (order.get().figure == figure)
                .then(|| if order.get().is_ascending { "ascending" } else { "descending" })
        };
        let sort = move |_| {
            order.update(|order| {
                *order = SortOrder {
                    figure,
                    is_ascending: if order.figure == figure { !order.is_ascending } else { figure.is_none() },
                }
            })
        };
        view! { <th scope="col" aria-sort=direction><button on:click=sort>{move || figure.map_or(state.group_by.get().name(), |at| FIGURES[at])}</button></th> }
    };
    let row = move |group: Group| {
        let (cells, field) = (group.cells(), state.table.with_untracked(|table| table.by.name()));
        let name = match group.name {
            Some(name) => {
                let term = term_for(field, &name);
                view! { <button title=format!("Add {term} to the query") on:click=move |_| state.narrow(&term)>{name}</button> }.into_any()
            }
            None => view! { <span class="muted">"none"</span> }.into_any(),
        };
        view! { <tr><th scope="row">{name}</th>{cells.map(|cell| view! { <td>{cell}</td> }).collect_view()}<td title=group.breakdown.largest_share()><BreakdownBar breakdown=group.breakdown /></td></tr> }
    };
    let remark = move || {
        state.table.with(|table| match table.rows_left_out {
            _ if table.rows.is_empty() => Some(format!("No request here has a {}.", table.by.name())),
            0 => None,
            more => Some(format!("And {} more rows.", grouped(more as u64))),
        })
    };
    view! {
        <div class="request-table" tabindex="0">
            {move || state.table.with(|table| table.is_slow_only.then(|| view! { <p>{SLOW_ONLY}</p> }))}
            <table>
                <thead><tr>{head(None)}{(0..FIGURES.len()).map(|at| head(Some(at))).collect_view()}<th scope="col">"time went to"</th></tr></thead>
                <tbody>{move || state.table.get().rows.into_iter().map(row).collect_view()}</tbody>
            </table>
            {move || remark().map(|remark| view! { <p>{remark}</p> })}
        </div>
    }
}
