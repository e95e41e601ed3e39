//! Resizes a pane, by pointer or by arrow keys.

use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::gestures::capture;
use super::preference;

const SMALLEST: f64 = 90.0;
const LARGEST: f64 = 2000.0;
const KEY_STEP: f64 = 24.0;

/// Where in its pane a splitter lies.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edge {
    Left,
    Right,
    Top,
}

/// A splitter must come right after its pane in the DOM. The style sheet takes the pane's size from the CSS
/// variable that `pane` names.
#[component]
pub(super) fn Splitter(pane: &'static str, edge: Edge) -> impl IntoView {
    let (element, stored_as) = (NodeRef::<Div>::new(), move || format!("pane.{pane}"));
    let chosen = RwSignal::new(
        preference::read(&stored_as()).and_then(|size| size.parse::<u16>().ok()).map(f64::from),
    );
    let (shown, grip) = (RwSignal::new(SMALLEST), StoredValue::new(None));
    let measure = move || {
        let pane = element.get_untracked().and_then(|element| element.previous_element_sibling());
        shown.set(
            pane.map_or(0, |pane| if edge == Edge::Top { pane.client_height() } else { pane.client_width() })
                .into(),
        );
        shown.get_untracked()
    };
    Effect::new(move || {
        if let Some(viewer) = element.get().and_then(|element| element.parent_element()) {
            let size =
                chosen.get().map(|size| format!("{}px", size.clamp(SMALLEST, LARGEST))).unwrap_or_default();
            viewer
                .unchecked_ref::<HtmlElement>()
                .style()
                .set_property(&format!("--{pane}"), &size)
                .unwrap_or_default();
        }
    });
    let resize = move |size: Option<f64>| {
        let size = size.map(|size| size.clamp(SMALLEST, LARGEST).round());
        chosen.set(size);
        preference::write(&stored_as(), size.map(|size| size.to_string()).as_deref());
        request_animation_frame(move || _ = element.try_get_untracked().map(|_| measure()));
    };
    // How far a point lies towards the side on which the pane grows.
    let outwards = move |x: f64, y: f64| match edge {
        Edge::Left => -x,
        Edge::Right => x,
        Edge::Top => -y,
    };
    let reach = move |event: &PointerEvent| outwards(event.client_x().into(), event.client_y().into());
    let down = move |event: PointerEvent| {
        event.prevent_default();
        capture(&event);
        grip.set_value(Some(measure() - reach(&event)));
    };
    let pressed = move |event: KeyboardEvent| {
        let step = |x, y| Some(measure() + KEY_STEP * outwards(x, y));
        resize(match event.key().as_str() {
            "ArrowLeft" => step(-1.0, 0.0),
            "ArrowRight" => step(1.0, 0.0),
            "ArrowUp" => step(0.0, -1.0),
            "ArrowDown" => step(0.0, 1.0),
            "Enter" => None,
            _ => return,
        });
        event.prevent_default();
    };
    view! {
        <div
            class=format!("splitter of-{pane}")
            role="separator"
            tabindex="0"
            title="Drag to resize; double-click to reset"
            aria-label=format!("Size of the {pane} pane")
            aria-orientation=if edge == Edge::Top { "horizontal" } else { "vertical" }
            aria-valuemin=SMALLEST
            aria-valuemax=LARGEST
            aria-valuenow=shown
            node_ref=element
            on:focus=move |_| _ = measure()
            on:pointerdown=down
            on:pointermove=move |event| grip.get_value().into_iter().for_each(|grip| resize(Some(grip + reach(&event))))
            on:lostpointercapture=move |_| grip.set_value(None)
            on:dblclick=move |_| resize(None)
            on:keydown=pressed
        ></div>
    }
}
