//! Marks the moments at which several calls ended together, and labels the worst in view.

use std::cmp::Reverse;

use super::frame::{AXIS_HEIGHT, Frame, HEADER_HEIGHT};
use super::{Align, Font, Ink, Rect, Scale, Shape, Target, Texture, Window};
use crate::index::{Index, Moment};
use crate::store::Store;
use crate::time::DAY;
use crate::wording::{clock, date, duration};

/// At most one moment is marked in each stretch this wide.
const SPACING: f32 = 8.0;
/// With more in view, their bands would hide the lanes; only the labelled ones are kept.
const MOST_BANDS: usize = 16;
/// A moment gets a label when its waiting is at least one in this many of the worst in view.
const LABELLED_SHARE: i64 = 3;

type Label = Option<(Rect, String)>;

pub(super) fn draw(frame: &mut Frame, store: &Store, index: &Index) {
    let moments = worst_in_view(frame.scale, index);
    let band = |moment: &Moment| {
        let left = frame.scale.x(moment.start);
        Rect { x: left, width: (frame.scale.x(moment.end) - left).max(2.0), ..frame.body() }
    };
    let bands: Vec<Rect> = moments.iter().map(|moment| band(moment)).collect();

    // Counts are left out where they would crowd out the label of the second worst.
    let [long, short] =
        [true, false].map(|with_counts| place_labels(frame.scale, &moments, &bands, with_counts));
    let has_second = |labels: &[Label]| matches!(labels.get(1), Some(Some(_)));
    let labels = if has_second(&short) && !has_second(&long) { short } else { long };

    for ((moment, band), label) in moments.iter().zip(bands).zip(labels) {
        if label.is_some() || moments.len() <= MOST_BANDS {
            frame.fill(band, Ink::Band);
        }
        let Some((area, text)) = label else { continue };
        draw_label(frame, band, area, text);
        let slowest = index.moments.slowest(store, moment);
        let longest = duration(store.bars.duration(slowest));
        let remark =
            format!("{} calls waited up to {longest} and ended together. Click to zoom in.", moment.len());
        frame.hit(
            area,
            Target::Moment(Window::around((moment.start, moment.end)), store.bars.entry.get(slowest)),
            Some(remark),
        );
    }
}

/// Worst first. The stretches are fixed in time, so that the same moments stay marked while panning.
fn worst_in_view(scale: Scale, index: &Index) -> Vec<&Moment> {
    let stretch = scale.micros(SPACING).max(1);
    let (first, last) = (scale.window.start.div_euclid(stretch), scale.window.end.div_euclid(stretch));
    let mut moments: Vec<&Moment> =
        (first..=last).filter_map(|n| index.moments.worst_crowd(n * stretch..(n + 1) * stretch)).collect();
    moments.extend(
        index.moments.next_crowd((last + 1) * stretch).filter(|moment| moment.start < scale.window.end),
    );
    moments.sort_by_key(|moment| Reverse(moment.waited));
    moments
}

fn place_labels(scale: Scale, moments: &[&Moment], bands: &[Rect], with_counts: bool) -> Vec<Label> {
    let mut labels: Vec<Label> = Vec::new();
    for (moment, band) in moments.iter().zip(bands) {
        let count = if with_counts { format!(" · {} waited", moment.len()) } else { String::new() };
        let day = if scale.window.len() > DAY { date(moment.release) + " " } else { String::new() };
        let text = day + &clock(moment.release, 0) + &count;
        let width = text.chars().count() as f32 * 6.0 + 14.0;
        let (left, right) = (band.x.max(scale.left), band.right().min(scale.right()));
        let furthest = (scale.right() - width - 2.0).max(scale.left + 2.0);
        let is_free = |area: &Rect| {
            labels.iter().flatten().all(|(other, _)| other.grown(3.0).intersection(*area).is_none())
        };
        let area = [right - width / 2.0, right - 8.0, right + 8.0 - width]
            .map(|x| Rect::new(x.clamp(scale.left + 2.0, furthest), AXIS_HEIGHT, width, 17.0))
            .into_iter()
            .filter(|_| right > left && moment.waited >= moments[0].waited / LABELLED_SHARE)
            .find(is_free);
        labels.push(area.map(|area| (area, text)));
    }
    labels
}

/// A tag that stands on the end of its band, which is the time that it names.
fn draw_label(frame: &mut Frame, band: Rect, area: Rect, text: String) {
    let stem = (band.right() - 1.0).clamp(area.x + 3.0, area.right() - 3.0);
    frame.fill(Rect::new(stem - 1.0, area.middle(), 2.0, HEADER_HEIGHT - area.middle()), Ink::Alert);
    frame.fill(Rect { y: HEADER_HEIGHT - 2.0, height: 2.0, ..band }, Ink::Alert);
    frame.push(Shape::Box(area, Ink::Alert, Texture::Rounded));
    frame.text(area, text, Ink::OnAlert, Font::SmallBold, Align::Centre);
}
