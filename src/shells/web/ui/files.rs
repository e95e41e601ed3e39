//! The open files in the top bar, and the zone and year that they are read with.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;

use super::opener::{Intent, Opener, Origin};

/// With more files than this, they are listed in a menu.
const MOST_CHIPS: usize = 2;

#[component]
pub(super) fn Files(opener: Opener) -> impl IntoView {
    let names = Memo::new(move |_| {
        opener.log.with(|log| {
            log.iter().flat_map(|log| &log.origin.files).map(|file| file.name.clone()).collect::<Vec<_>>()
        })
    });
    let chip = move |(at, name): (usize, String)| {
        let (title, label) = (name.clone(), format!("Close {name}"));
        view! {
            <span class="file">
                <span class="file-name" title=title>{name}</span>
                <button class="icon" aria-label=label title="Close" on:click=move |_| opener.remove(at)>"×"</button>
            </span>
        }
    };
    let list = move || {
        let (count, chips) =
            (names.with(Vec::len), names.get().into_iter().enumerate().map(chip).collect_view());
        if count <= MOST_CHIPS {
            return chips.into_any();
        }
        view! {
            <button class="menu-button" popovertarget="file-menu">{count}" files"</button>
            <div id="file-menu" class="menu" popover="auto">{chips}<button on:click=move |_| opener.close()>"Close all"</button></div>
        }
        .into_any()
    };
    view! {
        {list}
        <button title="Add files to the same time line" on:click=move |_| opener.choose(Intent::Add)>"+ Add"</button>
        <button on:click=move |_| opener.choose(Intent::Replace)>"Open…"</button>
    }
}

#[component]
pub(super) fn ClockSettings(opener: Opener) -> impl IntoView {
    let Origin { zone, year, .. } = opener.origin().unwrap_or_default();
    let (zone, year) = (
        RwSignal::new(zone.unwrap_or_default()),
        RwSignal::new(year.map(|year| year.to_string()).unwrap_or_default()),
    );
    let apply = move |event: SubmitEvent| {
        event.prevent_default();
        opener.set_clock(
            Some(zone.get().trim().to_owned()).filter(|zone| !zone.is_empty()),
            year.get().parse().ok(),
        );
    };
    view! {
        <form class="clock-settings" on:submit=apply>
            <label>"Zone"<input type="text" placeholder="as detected" title="An IANA name such as Asia/Kolkata, or an offset such as +05:30" spellcheck="false" bind:value=zone /></label>
            <label>"Year"<input type="number" min="1970" max="9000" placeholder="auto" bind:value=year /></label>
            <button>"Apply"</button>
        </form>
    }
}
