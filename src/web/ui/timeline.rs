//! The tabs, and the canvas that shows the swimlane or the waterfall.

use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::prelude::*;
use wasm_bindgen::JsCast;

use super::breakdown::Legend;
use super::gestures::{Gestures, point_of};
use super::painter::Picture;
use super::scroller::{Scroll, Scroller};
use super::state::{Follow, State};
use super::tooltip::Tooltip;
use crate::index::{GroupKey, Grouping};
use crate::scene::{Keep, Target, View, Viewport};
use crate::web::protocol::Question;

const VIEWS: [(View, &str); 2] = [(View::Swimlane, "Swimlane"), (View::Waterfall, "Waterfall")];
const GROUPINGS: [(Grouping, &str); 4] = [
    (Grouping::Client, "client"),
    (Grouping::Resource, "resource"),
    (Grouping::Verb, "verb"),
    (Grouping::SourceFile, "source file"),
];

fn tab_id(view: View) -> String {
    format!("tab-{}", view as usize)
}

#[component]
pub(super) fn Timeline(state: State) -> impl IntoView {
    let (scroll, collapsed) = (Scroll::new(), RwSignal::new(Vec::new()));
    let content_height = Memo::new(move |_| state.scene.with(|scene| scene.content_height));
    let viewport = Memo::new(move |_| {
        let (width, height) = scroll.size.get();
        Viewport {
            view: state.view.get(),
            grouping: state.grouping.get(),
            window: state.motion.window.get(),
            width,
            height,
            scroll: scroll.offset.get(),
            keep: state.keep.get(),
            selected: state.selected.get(),
            collapsed: collapsed.get(),
        }
    });
    Effect::new(move || {
        state.matches.track();
        Some(viewport.get())
            .filter(|viewport| viewport.width > 0.0)
            .into_iter()
            .for_each(|viewport| state.ask(Question::Scene(viewport)));
    });
    Effect::new(move || {
        if let Some(offset) =
            state.scene.with(|scene| scene.scrolled_to).filter(|_| state.keep.get_untracked().is_some())
        {
            scroll.move_to(offset);
        }
    });
    let rearranged = move || {
        scroll.move_to(0.0);
        state.keep.set(state.selected.get_untracked().map(Keep::InSight));
    };

    view! {
        <section class="timeline">
            <Toolbar state rearranged=Callback::new(move |()| rearranged()) />
            <div id="timeline-panel" class="timeline-panel" role="tabpanel" aria-labelledby=move || tab_id(state.view.get())>
                <Scroller scroll content_height on_user_scroll=Callback::new(move |()| state.keep.set(None))>
                    <Surface state scroll collapsed />
                </Scroller>
            </div>
            <Legend />
        </section>
    }
}

#[component]
fn Toolbar(state: State, rearranged: Callback<()>) -> impl IntoView {
    let show = move |view| {
        state.view.set(view);
        rearranged.run(());
    };
    let switch_by_arrow = move |event: KeyboardEvent| {
        let step = match event.key().as_str() {
            "ArrowRight" => 1,
            "ArrowLeft" => VIEWS.len() - 1,
            _ => return,
        };
        let (view, _) = VIEWS[(state.view.get_untracked() as usize + step) % VIEWS.len()];
        show(view);
        document()
            .get_element_by_id(&tab_id(view))
            .inspect(|tab| tab.unchecked_ref::<web_sys::HtmlElement>().focus().unwrap_or_default());
    };
    let tab = move |(view, name): (View, &'static str)| {
        let is_shown = move || state.view.get() == view;
        view! {
            <button
                role="tab"
                id=tab_id(view)
                aria-controls="timeline-panel"
                aria-selected=move || is_shown().to_string()
                tabindex=move || if is_shown() { 0 } else { -1 }
                on:click=move |_| show(view)
            >
                {name}
            </button>
        }
    };
    let regroup = move |event| {
        let chosen = event_target_value(&event);
        GROUPINGS
            .iter()
            .filter(|(_, name)| *name == chosen)
            .for_each(|&(grouping, _)| state.grouping.set(grouping));
        rearranged.run(());
    };
    let zoom = move |factor| state.motion.glide_to(state.motion.destination().zoomed(factor, 0.5));
    let shows_all = Memo::new(move |_| state.motion.window.get() == state.motion.whole);
    view! {
        <div class="toolbar">
            <div role="tablist" aria-label="Views" on:keydown=switch_by_arrow>{VIEWS.map(tab).collect_view()}</div>
            <label hidden=move || state.view.get() != View::Swimlane>
                "Lanes by "
                <select on:change=regroup>{GROUPINGS.map(|(_, name)| view! { <option>{name}</option> }).collect_view()}</select>
            </label>
            <span class="hint">"Double-click a bar to zoom to it"</span>
            <button class="icon" aria-label="Zoom out" title="Zoom out (S)" disabled=shows_all on:click=move |_| zoom(2.0)>"−"</button>
            <button class="icon" aria-label="Zoom in" title="Zoom in (W)" on:click=move |_| zoom(0.5)>"+"</button>
            <button title="Show the whole log (F)" disabled=shows_all on:click=move |_| state.motion.glide_to(state.motion.whole)>"Whole log"</button>
        </div>
    }
}

#[component]
fn Surface(state: State, scroll: Scroll, collapsed: RwSignal<Vec<GroupKey>>) -> impl IntoView {
    let gestures = Gestures::new(state, scroll);
    let target_at = move |(x, y)| state.scene.with_untracked(|scene| scene.hit(x, y).map(|hit| hit.target));
    let click = move |point| match target_at(point) {
        Some(Target::Entry(entry) | Target::Row(entry, _)) => {
            state.select(entry, Follow::Stay);
            // What was clicked is in sight, and must not move from under a second click.
            state.keep.set(None);
        }
        Some(Target::Moment(window, slowest)) => state.show_moment(window, slowest),
        Some(Target::Group(group)) => {
            collapsed.update(|collapsed| match collapsed.iter().position(|&key| key == group) {
                Some(at) => _ = collapsed.remove(at),
                None => collapsed.push(group),
            })
        }
        Some(Target::Label) => {}
        None => state.deselect(),
    };
    let double_click = move |event: MouseEvent| {
        target_at(point_of(&event))
            .and_then(Target::entry)
            .into_iter()
            .for_each(|entry| state.select(entry, Follow::Zoom));
    };
    let hovered = Memo::new(move |_| {
        let (x, y) = state.pointer.get().filter(|_| !gestures.is_dragging.get())?;
        state.scene.with(|scene| scene.hit(x, y).map(|hit| (hit.target, hit.remark.clone())))
    });
    let cursor = move || match hovered.get() {
        _ if gestures.is_dragging.get() => "grabbing",
        Some((Target::Label, _)) | None => "default",
        Some(_) => "pointer",
    };
    view! {
        <div
            class="surface"
            style:cursor=cursor
            on:pointerdown=move |event| gestures.down(&event)
            on:pointermove=move |event| gestures.moved(&event)
            on:pointerup=move |event| gestures.up(&event).into_iter().for_each(click)
            on:pointercancel=move |event| _ = gestures.up(&event)
            on:pointerleave=move |_| state.pointer.set(None)
            on:dblclick=double_click
            on:wheel=move |event| gestures.wheel(&event)
        >
            <Picture scene=state.scene />
            <Tooltip state hovered size=scroll.size />
        </div>
    }
}
