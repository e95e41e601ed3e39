//! Who did what, when: a lane for each client and for each part of the server.

use std::ops::Range;

use super::frame::{Frame, HEADER_HEIGHT, PADDING, scroll_showing};
use super::{Align, Font, Ink, Keep, Rect, Scene, Shape, Target, Texture, Viewport, bar};
use crate::index::{GroupKey, Grouping, Index, Lane, Series, Track, event_class};
use crate::store::{BarId, EntryId, SLOW, Store};
use crate::time::SECOND;
use crate::wording::{counted, duration, grouped};

const HEADING_HEIGHT: f32 = 22.0;
const LABEL_HEIGHT: f32 = 22.0;
const EVENTS_HEIGHT: f32 = 16.0;
/// Further tracks show only once a bar in them is slow, or wide enough to make out.
const TRACKS_OF_SLIVERS: usize = 2;
/// Bars that begin within this width are drawn as one.
const CELL: f32 = 3.0;
const MARGIN: f32 = 3.0;
/// From one track to the next. All lanes use the largest that lets them fit the screen.
const PITCHES: [f32; 9] = [17.0, 14.0, 11.0, 9.0, 7.0, 6.0, 5.0, 4.0, 3.0];

/// A lane with its place in the content.
struct Placed<'a> {
    lane: &'a Lane,
    id: (usize, usize),
    top: f32,
    /// Only the tracks down to the last that has a bar in view.
    tracks: &'a [Track],
    pitch: f32,
    has_events: bool,
}

struct Layout<'a> {
    /// Each group that has lanes, and the top of its heading.
    headings: Vec<(usize, f32)>,
    lanes: Vec<Placed<'a>>,
    height: f32,
}

impl Placed<'_> {
    fn track_top(&self, track: usize) -> f32 {
        let centring = ((LABEL_HEIGHT - self.tracks.len() as f32 * self.pitch) / 2.0).floor().max(MARGIN);
        self.top + if self.has_events { MARGIN + EVENTS_HEIGHT } else { centring } + track as f32 * self.pitch
    }

    fn height(&self) -> f32 {
        (self.track_top(self.tracks.len()) + MARGIN - self.top).max(LABEL_HEIGHT)
    }

    fn track_of(&self, store: &Store, entry: EntryId) -> Option<(usize, BarId)> {
        let bar = store.drawn_bar_of(entry)?;
        Some((self.tracks.iter().position(|track| track.holds(store, bar))?, bar))
    }
}

pub(super) fn draw(store: &Store, index: &Index, viewport: &Viewport) -> Scene {
    let layout = lay_out(store, index, viewport);
    let lane_of = |entry| {
        let id = index
            .lanes(store)
            .find(store, entry)
            .filter(|_| store.bar_of(entry).is_some() || index.matches.position(store, entry).is_ok())?;
        layout.lanes.iter().find(|placed| placed.id == id)
    };
    let wanted = match viewport.keep {
        Some(Keep::InSight(entry)) => lane_of(entry).map(|placed| {
            let top = placed.track_of(store, entry).map_or(placed.top, |(track, _)| placed.track_top(track));
            scroll_showing(
                viewport,
                f64::from(top - HEADING_HEIGHT - MARGIN),
                f64::from(top + 2.0 * LABEL_HEIGHT),
            )
        }),
        _ => None,
    };
    let mut frame = Frame::scrolling(viewport, f64::from(layout.height), wanted);
    frame.backdrop(store, index);

    let selected = viewport.selected.and_then(|entry| Some((entry, lane_of(entry)?)));
    for placed in &layout.lanes {
        let row = Rect { y: frame.y(f64::from(placed.top)), height: placed.height(), ..frame.body() };
        if row.intersection(frame.body()).is_some() {
            let selected = selected.filter(|(_, lane)| lane.id == placed.id).map(|(entry, _)| entry);
            draw_label(
                &mut frame,
                placed,
                row,
                index.lanes(store).groups[placed.id.0].key,
                selected.is_some(),
            );
            draw_lane(&mut frame, store, placed, selected);
        }
    }
    frame.clip(frame.plot());
    frame.selection_line(store, viewport);
    frame.clip(frame.body());
    for &(group, top) in &layout.headings {
        draw_heading(&mut frame, store, index, viewport, group, top);
    }
    if layout.headings.is_empty() {
        frame.notice("No entry matches the search.");
    } else if !layout.lanes.is_empty()
        && layout.lanes.iter().all(|placed| !placed.has_events && placed.tracks.is_empty())
    {
        frame.notice("Nothing to show in this part of the log. Zoom out to find the entries.");
    }
    let names: Vec<&str> = layout.lanes.iter().map(|placed| placed.lane.name.as_str()).collect();
    Scene { description: format!("Swimlane with the lanes {}", names.join(", ")), ..frame.scene }
}

fn lay_out<'a>(store: &Store, index: &'a Index, viewport: &Viewport) -> Layout<'a> {
    let window = viewport.window;
    let sliver = viewport.view.scale(window, viewport.width).micros(bar::THINNEST).min(SLOW);
    let open_groups = index
        .lanes(store)
        .groups
        .iter()
        .enumerate()
        .filter(|(_, group)| !viewport.collapsed.contains(&group.key));
    let lanes = open_groups
        .flat_map(|(place, group)| group.lanes.iter().enumerate().map(move |(at, lane)| ((place, at), lane)));
    let lanes = lanes.map(|(id, lane)| {
        let is_worth_its_row = |(at, track): (usize, &Track)| {
            let longest = track.longest(store, track.within(store, window.start, window.end));
            longest.is_some_and(|(_, length)| at < TRACKS_OF_SLIVERS || length >= sliver)
        };
        let last = lane.tracks.iter().enumerate().rposition(is_worth_its_row);
        let has_events =
            lane.events_within(store, window.start, window.end).iter().any(|events| !events.is_empty());
        Placed {
            lane,
            id,
            top: 0.0,
            tracks: &lane.tracks[..last.map_or(0, |last| last + 1)],
            pitch: 0.0,
            has_events,
        }
    });
    let mut layout = Layout { headings: Vec::new(), lanes: lanes.collect(), height: 0.0 };

    // Once bars are wide enough for labels, they get the height for them too.
    let scale = viewport.view.scale(window, viewport.width);
    let (waited, requests) = index
        .lanes(store)
        .groups
        .iter()
        .filter(|group| group.key == GroupKey::Requests)
        .flat_map(|group| &group.lanes)
        .fold((0.0, 0.0), |(waited, count), lane| (waited + lane.waited as f32, count + lane.entries as f32));
    let typical_duration = (waited / f32::max(requests, 1.0)).max(SECOND as f32);
    let pitch_for_zoom = (typical_duration / window.len() as f32 * scale.width / 6.0).floor().min(PITCHES[0]);
    for pitch in PITCHES.map(|pitch| pitch.max(pitch_for_zoom)) {
        layout.headings.clear();
        layout.height = 0.0;
        let mut lanes = layout.lanes.iter_mut().peekable();
        for group in 0..index.lanes(store).groups.len() {
            layout.headings.push((group, layout.height));
            layout.height += HEADING_HEIGHT;
            while let Some(placed) = lanes.next_if(|placed| placed.id.0 == group) {
                // A lane is never lower than its label, so a few tracks can be thicker for free.
                let free = ((LABEL_HEIGHT - 2.0 * MARGIN) / placed.tracks.len().max(2) as f32).floor();
                (placed.top, placed.pitch) =
                    (layout.height, pitch.max(if placed.has_events { 0.0 } else { free }));
                layout.height += placed.height();
            }
        }
        if layout.height <= viewport.height - HEADER_HEIGHT {
            break;
        }
    }
    layout
}

fn draw_heading(
    frame: &mut Frame,
    store: &Store,
    index: &Index,
    viewport: &Viewport,
    group: usize,
    top: f32,
) {
    let key = index.lanes(store).groups[group].key;
    let requests = if store.sources.goes_beyond_traces() {
        "each bar is a request; each tick, a watch or a stream"
    } else {
        "each bar is a slow request"
    };
    let contents = match (key, index.grouping) {
        (GroupKey::Process(_), Grouping::SourceFile) => "every entry, by the file that wrote it",
        (GroupKey::Process(_), _) => "its log lines and its own slow work",
        (GroupKey::Others, _) => "their log lines and slow work",
        (GroupKey::Requests, _) => requests,
    };
    let title = index.lanes(store).title(store, key);
    let row = Rect { y: frame.y(f64::from(top)), height: HEADING_HEIGHT, ..frame.body() };
    frame.fill(row, Ink::Panel);
    frame.rule_beneath(row);
    let arrow = if viewport.collapsed.contains(&key) { '▸' } else { '▾' };
    let label = Rect { x: PADDING, width: frame.scale.left - PADDING, ..row };
    frame.text(label, format!("{arrow} {title}"), Ink::Text, Font::Bold, Align::Left);
    frame.text(
        Rect { x: frame.scale.left + 5.0, width: frame.scale.width, ..row },
        contents,
        Ink::Muted,
        Font::Small,
        Align::Left,
    );
    frame.hit(row, Target::Group(key), None);
}

fn draw_label(frame: &mut Frame, placed: &Placed<'_>, row: Rect, group: GroupKey, is_selected: bool) {
    frame.clip(frame.body());
    let cell = Rect { width: frame.scale.left - 1.0, ..row };
    if is_selected {
        frame.fill(cell, Ink::Selection);
    }
    frame.rule_beneath(row);

    // The label of a tall lane stays in view while the lane scrolls past.
    let y = row.y.max(HEADER_HEIGHT).min(row.bottom() - LABEL_HEIGHT);
    let line = Rect::new(2.0 * PADDING, y, cell.width - 2.8 * PADDING, LABEL_HEIGHT);
    let Lane { name, entries, waited, .. } = placed.lane;
    let count = grouped(u64::from(*entries));
    let ink = if placed.has_events || !placed.tracks.is_empty() { Ink::Text } else { Ink::Muted };
    frame.text(
        Rect { width: line.width - 6.5 * count.len() as f32 - 2.0, ..line },
        name,
        ink,
        Font::Normal,
        Align::Left,
    );
    frame.text(line, count, Ink::Muted, Font::Small, Align::Right);
    let remark = match group {
        GroupKey::Requests => format!(
            "{name}: {}, {} in all",
            counted(u64::from(*entries), "request", "requests"),
            duration(*waited)
        ),
        _ => format!("{name}: {}", counted(u64::from(*entries), "entry", "entries")),
    };
    frame.hit(cell, Target::Label, Some(remark));
}

fn draw_lane(frame: &mut Frame, store: &Store, placed: &Placed<'_>, selected: Option<EntryId>) {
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
        Some((track, bar)) => draw_bar(frame, store, bar, track_line(track), 0),
        None if store.drawn_bar_of(entry).is_some() => return,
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
        let cell_end = (store.bars.start.get(track.bar(start)).div_euclid(cell) + 1) * cell;
        let sharing = track.first_starting(store, start, cell_end).min(end) - start;
        match track.longest(store, start..start + sharing) {
            Some((bar, length)) if sharing > 1 && length < cell => {
                let area = Rect { x: frame.scale.x(cell_end - cell), width: CELL, ..line };
                let look = store.bars.look.get(bar);
                frame.fill_sliver(area, Ink::Spent(look.mostly));
                frame.hit_among(area, || store.bars.entry.get(bar), sharing - 1);
                let is_clear =
                    failures.last().is_none_or(|&(_, last): &(_, Rect)| area.x - last.x > 2.0 * CELL);
                if is_clear && look.has_failed {
                    failures.push((bar, area));
                }
            }
            Some((bar, _)) => _ = draw_bar(frame, store, bar, line, sharing - 1),
            None => {}
        }
        start += sharing;
    }
    failures.into_iter().for_each(|(bar, area)| bar::mark_end(frame, store, bar, area));
}

fn draw_bar(frame: &mut Frame, store: &Store, bar: BarId, line: Rect, others: usize) -> Rect {
    let time = (store.bars.start.get(bar), store.bars.end.get(bar));
    let area = bar::paint(frame, frame.scale, store, bar, time, line, Texture::Solid);
    bar::label(frame, area, Font::Small, || {
        format!("{} · {}", duration(store.bars.duration(bar)), store.label(bar))
    });
    bar::mark_end(frame, store, bar, area);
    frame.hit_among(area, || store.bars.entry.get(bar), others);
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
