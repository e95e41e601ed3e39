//! Light and dark. The system decides until the user does.

use gloo::events::EventListener;
use gloo::utils::document_element;
use leptos::prelude::*;

use super::preference;

#[derive(Clone, Copy)]
pub(super) struct Theme {
    pub(super) is_dark: RwSignal<bool>,
}

impl Theme {
    pub(super) fn follow_preference() -> Self {
        let theme = Self { is_dark: RwSignal::new(false) };
        let system = window().match_media("(prefers-color-scheme: dark)").ok().flatten();
        let apply = {
            let system = system.clone();
            move || {
                theme.set(stored().unwrap_or_else(|| system.as_ref().is_some_and(|system| system.matches())))
            }
        };
        apply();
        system.inspect(|system| EventListener::new(system, "change", move |_| apply()).forget());
        theme
    }

    /// The style sheet switches first, so that a canvas that repaints reads the new colours.
    fn set(self, is_dark: bool) {
        document_element().set_attribute("data-theme", name(is_dark)).expect("the attribute's name is valid");
        self.is_dark.set(is_dark);
    }

    fn toggle(self) {
        let is_dark = !self.is_dark.get_untracked();
        preference::write("theme", Some(name(is_dark)));
        self.set(is_dark);
    }
}

fn name(is_dark: bool) -> &'static str {
    if is_dark { "dark" } else { "light" }
}

fn stored() -> Option<bool> {
    let value = preference::read("theme")?;
    [true, false].into_iter().find(|&is_dark| value == name(is_dark))
}

#[component]
pub(super) fn ThemeButton() -> impl IntoView {
    let theme = expect_context::<Theme>();
    let label = move || format!("Switch to the {} theme", name(!theme.is_dark.get()));
    view! {
        <button class="icon" aria-label=label title=label on:click=move |_| theme.toggle()>
            <span class="theme-icon"></span>
        </button>
    }
}
