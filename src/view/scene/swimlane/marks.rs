//! The bars and the log lines within one lane.

use std::ops::Range;

use super::layout::{EVENTS_HEIGHT, MARGIN, Placed};
use crate::base::wording::duration;
use crate::model::{EntryId, SpanId, Store};
use crate::view::index::{Series, Track, event_class};
use crate::view::scene::frame::Frame;
use crate::view::scene::{Font, Ink, Rect, Shape, Texture, bar};

/// Bars that begin within this width are drawn as one.
const CELL: f32 = 3.0;

pub(super) fn draw_lane(frame: &mut Frame, store: &Store, placed: &Placed<'_>, selected: Option<EntryId>) {
    frame.clip(frame.plot());
    let plot = frame.plot();
    let events_line =
        Rect { y: frame.y(f64::from(placed.top + MARGIN)), height: EVENTS_HEIGHT - 1.0, ..plot };
    let first_track = frame.y(f64::from(placed.track_top(0)));
    let track_line = |track: usize| Rect {
        y: first_track + track as f32 * placed.pitch,
        height: placed.pitch - 1.0,
        ..plot
    };

    for (class, events) in placed.lane.events.iter().enumerate() {
        draw_events(frame, store, events, class, events_line);
    }
    let hidden_above = ((plot.y - first_track) / placed.pitch).max(0.0) as usize;
    for (at, track) in placed
        .tracks
        .iter()
        .enumerate()
        .skip(hidden_above)
        .take_while(|&(at, _)| track_line(at).y < plot.bottom())
    {
        draw_track(frame, store, track, track_line(at));
    }

    let Some(entry) = selected else { return };
    let area = match placed.track_of(store, entry) {
        Some((track, span)) => draw_span(frame, store, span, track_line(track), 0),
        None if store.drawn_span_of(entry).is_some() => return,
        None => {
            draw_event(frame, store, entry, event_class(store.entries.severity.get(entry)), events_line, 0)
                .grown(1.0)
        }
    };
    bar::outline(frame, area);
}

/// Where several bars begin within a few pixels, draws the slowest for them all.
fn draw_track(frame: &mut Frame, store: &Store, track: &Track, line: Rect) {
    let Range { mut start, end } = track.within(store, frame.scale.window.start, frame.scale.window.end);
    let (cell, mut failures) = (frame.scale.micros(CELL).max(1), Vec::new());
    while start < end {
        let cell_end = (store.spans.start.get(track.span(start)).div_euclid(cell) + 1) * cell;
        let sharing = track.first_starting(store, start, cell_end).min(end) - start;
        match track.longest(store, start..start + sharing) {
            Some((span, length)) if sharing > 1 && length < cell => {
                let area = Rect { x: frame.scale.x(cell_end - cell), width: CELL, ..line };
                let style = store.spans.style.get(span);
                frame.fill_sliver(area, Ink::TimeCategory(style.mostly));
                frame.hit_among(area, || store.spans.entry.get(span), sharing - 1);
                let is_clear =
                    failures.last().is_none_or(|&(_, last): &(_, Rect)| area.x - last.x > 2.0 * CELL);
                if is_clear && style.has_failed {
                    failures.push((span, area));
                }
            }
            Some((span, _)) => _ = draw_span(frame, store, span, line, sharing - 1),
            None => {}
        }
        start += sharing;
    }
    failures.into_iter().for_each(|(span, area)| bar::mark_end(frame, store, span, area));
}

fn draw_span(frame: &mut Frame, store: &Store, span: SpanId, line: Rect, others: usize) -> Rect {
    let time = (store.spans.start.get(span), store.spans.end.get(span));
    let area = bar::paint(frame, frame.scale, store, span, time, line, Texture::Solid);
    bar::label(frame, area, Font::Small, || {
        format!("{} · {}", duration(store.spans.duration(span)), store.label(span))
    });
    bar::mark_end(frame, store, span, area);
    frame.hit_among(area, || store.spans.entry.get(span), others);
    area
}

/// Draws one mark for all the events that share a few pixels.
fn draw_events(frame: &mut Frame, store: &Store, events: &Series, class: usize, line: Rect) {
    let time = |entry| store.time(entry);
    let Range { mut start, end } = events.within(frame.scale.window.start, frame.scale.window.end, time);
    let cell = frame.scale.micros(if class == 0 { 4.0 } else { 10.0 }).max(1);
    while start < end {
        let first = events.ids[start];
        let next = events.first_from(start, (time(first).div_euclid(cell) + 1) * cell, time).min(end);
        draw_event(frame, store, first, class, line, next - start - 1);
        start = next;
    }
}

fn draw_event(
    frame: &mut Frame,
    store: &Store,
    entry: EntryId,
    class: usize,
    line: Rect,
    others: usize,
) -> Rect {
    let (width, height) = if class == 0 { (2.0, 9.0) } else { (10.0, 10.0) };
    let area = Rect::new(
        frame.scale.x(store.time(entry)) - width / 2.0,
        line.middle() - height / 2.0,
        width,
        height,
    );
    frame.push(match class {
        0 => Shape::Box(area, Ink::Faint, Texture::Solid),
        1 => Shape::Triangle(area, Ink::Warning),
        _ => Shape::Diamond(area, Ink::Error),
    });
    frame.hit_among(area, || entry, others);
    area
}
