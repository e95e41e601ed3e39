//! The ways in: a file chooser, and dropping or pasting anywhere on the page.

use leptos::ev;
use leptos::prelude::*;
use web_sys::{DataTransfer, HtmlInputElement};

use super::keys::is_typing;
use super::opener::Opener;

#[component]
pub(super) fn Intake(opener: Opener) -> impl IntoView {
    // Entering a child comes before leaving its parent, so a count tells when the page is left.
    let drag_depth = RwSignal::new(0_u32);
    // Dragging a selection within the page is not an attempt to open it.
    let is_own_drag = StoredValue::new(false);
    let open = move |data: Option<DataTransfer>| {
        let Some(data) = data else { return };
        match (data.files().filter(|files| files.length() > 0), data.get_data("text/plain")) {
            (Some(files), _) => opener.open_first(&files),
            (None, Ok(text)) if !text.is_empty() => opener.open_text(&text),
            _ => {}
        }
    };
    window_event_listener(ev::dragstart, move |_| is_own_drag.set_value(true));
    window_event_listener(ev::dragend, move |_| is_own_drag.set_value(false));
    window_event_listener(ev::dragenter, move |_| {
        drag_depth.update(|depth| *depth += u32::from(!is_own_drag.get_value()))
    });
    window_event_listener(ev::dragleave, move |_| {
        drag_depth.update(|depth| *depth = depth.saturating_sub(1))
    });
    window_event_listener(ev::dragover, move |event| {
        if !is_own_drag.get_value() {
            event.prevent_default();
        }
    });
    window_event_listener(ev::drop, move |event| {
        drag_depth.set(0);
        if !is_own_drag.get_value() {
            event.prevent_default();
            open(event.data_transfer());
        }
    });
    window_event_listener(ev::paste, move |event| {
        if !is_typing(&event) {
            open(event.clipboard_data());
        }
    });

    let chosen = move |event: ev::Event| {
        let input = event_target::<HtmlInputElement>(&event);
        input.files().inspect(|files| opener.open_first(files));
        // Otherwise choosing the same file again would go unnoticed.
        input.set_value("");
    };
    view! {
        <input type="file" hidden aria-label="Log file" node_ref=opener.chooser on:change=chosen />
        <Show when=move || { drag_depth.get() > 0 }>
            <div class="drop-cover">"Drop to open"</div>
        </Show>
    }
}
