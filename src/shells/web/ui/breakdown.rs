//! Where time went, as a bar, a sentence and a legend.

use leptos::prelude::*;

use crate::base::wording::{duration, percent};
use crate::extract::breakdown::Breakdown;
use crate::extract::segments::Spent;

fn fill_class(spent: Spent) -> String {
    format!("fill {}", spent.name())
}

#[component]
pub(super) fn Swatch(spent: Spent) -> impl IntoView {
    view! { <span class=format!("swatch {}", fill_class(spent))></span> }
}

#[component]
pub(super) fn BreakdownBar(breakdown: Breakdown) -> impl IntoView {
    let part = |(spent, micros): (Spent, i64)| view! { <span class=fill_class(spent) style:flex-grow=micros.to_string()></span> };
    view! { <span class="breakdown-bar">{breakdown.parts().map(part).collect_view()}</span> }
}

#[component]
pub(super) fn BreakdownTable(breakdown: Breakdown) -> impl IntoView {
    let row = move |(spent, micros): (Spent, i64)| {
        view! {
            <tr title=spent.meaning()>
                <th scope="row"><Swatch spent />{spent.name()}</th>
                <td>{duration(micros)}</td>
                <td class="muted">{percent(micros, breakdown.total())}</td>
            </tr>
        }
    };
    view! {
        <BreakdownBar breakdown />
        <table class="breakdown-table"><tbody>{breakdown.parts().map(row).collect_view()}</tbody></table>
    }
}

#[component]
pub(super) fn Legend() -> impl IntoView {
    let item = |spent: Spent| view! { <li title=spent.meaning()><Swatch spent />{spent.name()}</li> };
    view! {
        <ul class="legend" aria-label="Legend">
            <li class="muted">"Time went to"</li>
            {Spent::ALL.map(item).collect_view()}
            <li class="apart" title="The log does not print where this ended"><span class="swatch torn"></span>"estimated end"</li>
            <li><span class="mark warning"></span>"warning"</li>
            <li><span class="mark error"></span>"error"</li>
        </ul>
    }
}
