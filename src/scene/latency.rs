//! Each request as a dot: when it began, and how long it took on a logarithmic scale.

use std::collections::BTreeMap;

use super::frame::{Frame, PADDING};
use super::{Align, Font, Ink, Rect, Scene, Shape, Target, Texture, Viewport, bar};
use crate::analysis::attribution::Spent;
use crate::index::Index;
use crate::store::{BarId, Store};
use crate::wording::{counted, duration};

const DOT: f32 = 5.0;
const MARGIN: f32 = 12.0;

pub(super) fn draw(store: &Store, index: &Index, viewport: &Viewport) -> Scene {
    let mut frame = Frame::scrolling(viewport, 0.0, None);
    frame.backdrop(store, index);
    let requests = Vec::from_iter(index.requests_within(store, viewport.window));
    let decade = |bar: BarId| (store.bars.duration(bar).max(100) as f32).log10();
    let (lowest, highest) = requests
        .iter()
        .map(|&bar| (decade(bar), decade(bar)))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        .unwrap_or((5.0, 6.0));
    let (lowest, highest, body) = (lowest.floor(), (highest + 0.01).ceil(), frame.body());
    let y = |decade: f32| {
        body.bottom() - MARGIN - (decade - lowest) / (highest - lowest) * (body.height - 2.0 * MARGIN)
    };

    frame.clip(body);
    for decade in lowest as u32..=highest as u32 {
        let line = Rect { y: y(decade as f32).round(), height: 1.0, ..frame.plot() };
        frame.fill(line, Ink::Grid);
        frame.text(
            Rect::new(0.0, line.y - 8.0, line.x - PADDING, 16.0),
            duration(10_i64.pow(decade)),
            Ink::Muted,
            Font::Small,
            Align::Right,
        );
    }
    frame.clip(frame.plot());
    let scale = frame.scale;
    let dot = |bar: BarId| {
        Rect::new(
            scale.x(store.bars.start.get(bar)).max(scale.left) - DOT / 2.0,
            y(decade(bar)) - DOT / 2.0,
            DOT,
            DOT,
        )
    };
    // Where dots would cover each other, a failure is drawn before others, and then the slowest.
    let mut cells: BTreeMap<(i32, i32), BarId> = BTreeMap::new();
    let weight = |bar| (store.bars.about.get(bar).has_failed(), store.bars.duration(bar));
    for &bar in &requests {
        let shown = cells.entry(((dot(bar).x / DOT) as i32, (dot(bar).y / DOT) as i32)).or_insert(bar);
        *shown = if weight(bar) > weight(*shown) { bar } else { *shown };
    }
    for bar in cells.into_values() {
        frame.push(match store.bars.breakdown(bar).largest() {
            _ if weight(bar).0 => Shape::Diamond(dot(bar).grown(1.5), Ink::Error),
            Spent::Unaccounted => Shape::Box(dot(bar).grown(-0.5), Ink::Faint, Texture::Rounded),
            spent => Shape::Box(dot(bar).grown(0.5), Ink::Spent(spent), Texture::Rounded),
        });
        frame.hit(dot(bar), Target::Entry(store.bars.entry.get(bar)), None);
    }
    match viewport.selected.and_then(|entry| store.bar_of(entry)).filter(|bar| requests.contains(bar)) {
        Some(bar) => bar::outline(&mut frame, dot(bar).grown(2.0)),
        None if requests.is_empty() => frame.notice("No request matches in this part of the log."),
        None => {}
    }
    Scene {
        description: format!(
            "Requests: the latency of {} over time",
            counted(requests.len() as u64, "request", "requests")
        ),
        ..frame.scene
    }
}
