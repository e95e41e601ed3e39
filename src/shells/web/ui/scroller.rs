//! A native scroll bar for content of any height, of which only the visible part exists.

use leptos::ev::WheelEvent;
use leptos::html::Div;
use leptos::prelude::*;

use super::gestures::wheel_pixels;
use super::size::watch_size;

/// Browsers cap an element's height, so taller content scrolls in proportion.
const LONGEST_TRAVEL: f64 = 4_000_000.0;

#[derive(Clone, Copy)]
pub(super) struct Scroll {
    element: NodeRef<Div>,
    pub(super) size: Memo<(f32, f32)>,
    /// How much of the content lies above the view.
    pub(super) offset: RwSignal<f64>,
}

impl Scroll {
    pub(super) fn new() -> Self {
        let element = NodeRef::new();
        Self { element, size: watch_size(element), offset: RwSignal::new(0.0) }
    }

    pub(super) fn move_to(self, offset: f64) {
        if self.offset.get_untracked() != offset {
            self.offset.set(offset);
        }
    }
}

/// `children` stay in place and show the content at `scroll.offset`.
#[component]
pub(super) fn Scroller(
    scroll: Scroll,
    content_height: Memo<f64>,
    label: &'static str,
    #[prop(optional)] on_user_scroll: Option<Callback<()>>,
    children: Children,
) -> impl IntoView {
    let spacer = NodeRef::<Div>::new();
    let furthest = Memo::new(move |_| (content_height.get() - f64::from(scroll.size.get().1)).max(0.0));
    let stretch = move || (furthest.get_untracked() / LONGEST_TRAVEL).max(1.0);
    // Distinguishes the scroll events that this code causes from the user's.
    let expected_top = StoredValue::new(0);

    Effect::new(move || {
        let Some((element, spacer)) = scroll.element.get().zip(spacer.get()) else { return };
        let travel = format!("{}px", furthest.get().min(LONGEST_TRAVEL));
        web_sys::HtmlElement::style(&spacer).set_property("height", &travel).unwrap_or_default();
        let offset = scroll.offset.get().clamp(0.0, furthest.get());
        scroll.move_to(offset);
        let top = (offset / stretch()).round() as i32;
        if top != expected_top.get_value() {
            element.set_scroll_top(top);
        }
        expected_top.set_value(element.scroll_top());
    });

    let user_moved = move |offset| {
        on_user_scroll.inspect(|callback| callback.run(()));
        scroll.move_to(offset);
    };
    let scrolled = move |_| {
        let top = scroll.element.get_untracked().map_or(0, |element| element.scroll_top());
        if top != expected_top.get_value() {
            expected_top.set_value(top);
            user_moved(f64::from(top) * stretch());
        }
    };
    // When scrolling is scaled, one notch of the wheel would skip whole screens, so it is handled here.
    let wheeled = move |event: WheelEvent| {
        if stretch() > 1.0 && !event.default_prevented() && !event.ctrl_key() {
            event.prevent_default();
            user_moved(
                (scroll.offset.get_untracked() + wheel_pixels(&event).1).clamp(0.0, furthest.get_untracked()),
            );
        }
    };
    view! {
        <div class="scroller" tabindex="0" role="group" aria-label=label node_ref=scroll.element on:scroll=scrolled on:wheel=wheeled>
            <div class="scroller-view">{children()}</div>
            <div node_ref=spacer></div>
        </div>
    }
}
