//! Signals that follow an element's size and the screen's pixel ratio.

use gloo::events::EventListener;
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::ResizeObserver;

struct Watch {
    observer: ResizeObserver,
    _callback: Closure<dyn Fn()>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}

/// An element's inner width and height in CSS pixels; zero until it is laid out.
pub(super) fn watch_size(element: NodeRef<Div>) -> Memo<(f32, f32)> {
    let size = RwSignal::new((0.0, 0.0));
    let watch = StoredValue::new_local(None);
    element.on_load(move |element| {
        let measured = element.clone();
        let callback = Closure::<dyn Fn()>::new(move || {
            size.set((measured.client_width() as f32, measured.client_height() as f32))
        });
        let observer =
            ResizeObserver::new(callback.as_ref().unchecked_ref()).expect("the callback is a function");
        observer.observe(&element);
        watch.set_value(Some(Watch { observer, _callback: callback }));
    });
    Memo::new(move |_| size.get())
}

/// Device pixels per CSS pixel, which changes with the page's zoom and from screen to screen.
pub(super) fn watch_pixel_ratio() -> ReadSignal<f64> {
    let (ratio, set_ratio) = signal(window().device_pixel_ratio());
    let listener = StoredValue::new_local(None);
    Effect::new(move || {
        let query = window().match_media(&format!("(resolution: {}dppx)", ratio.get())).ok().flatten();
        listener.set_value(query.map(|query| {
            EventListener::new(&query, "change", move |_| set_ratio.set(window().device_pixel_ratio()))
        }));
    });
    ratio
}
