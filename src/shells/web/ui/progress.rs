//! What is shown while a log loads: a progress bar and, for a large log, a preview.

use leptos::prelude::*;

use super::opener::Opener;
use super::painter::Picture;
use crate::base::wording::megabytes;
use crate::view::scene::Scene;

pub(super) fn preview_size() -> (f32, f32) {
    let page = document().document_element().map_or(0, |root| root.client_width());
    ((page as f32 * 0.94 - 34.0).clamp(200.0, 1000.0).floor(), 120.0)
}

#[component]
pub(super) fn Progress(opener: Opener) -> impl IntoView {
    let bytes = move || {
        opener
            .loading
            .with(|loading| loading.as_ref().map_or((0, 0), |loading| (loading.bytes_read, loading.bytes)))
    };
    let amount = move || match bytes() {
        (read, total @ 1_000_000..) if read <= total => {
            format!("{} of {}", megabytes(read), megabytes(total))
        }
        (read @ 1_000_000.., _) => megabytes(read),
        _ => String::new(),
    };
    let (scene, counts) = opener.preview;
    let is_blank = move || counts.with(Option::is_none);
    let side = move |length: fn(&Scene) -> f32| format!("{}px", scene.with(length));
    view! {
        <Show when=move || opener.loading.with(Option::is_some)>
            <div class="loading">
                <span class="file-name">{move || opener.loading.get().map(|loading| loading.name)}</span>
                <progress aria-label="Reading the log" value=move || bytes().0 max=move || bytes().1.max(1)></progress>
                <span class="muted">{amount}</span>
                <button on:click=move |_| opener.cancel()>"Cancel"</button>
                // The preview is built before it is needed, since by then reading has taken every core.
                <div class="preview" hidden=is_blank style:width=move || side(|scene| scene.width) style:height=move || side(|scene| scene.height)><Picture scene /></div>
                <p class="muted" hidden=is_blank>{move || counts.get().map(|counts| format!("So far: {counts}"))}</p>
            </div>
        </Show>
    }
}
