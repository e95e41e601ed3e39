//! The time window, and the one conversion between time and position.

use serde::{Deserialize, Serialize};

use crate::time::{MILLISECOND, SECOND};

const SHORTEST: i64 = MILLISECOND / 5;

/// A span of time in microseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Window {
    pub(crate) start: i64,
    pub(crate) end: i64,
}

impl Window {
    /// A whole log with a thin margin, so that its first and last entries can be seen.
    pub(crate) fn around_log((first, last): (i64, i64)) -> Self {
        let margin = if first == last { SECOND } else { ((last - first) / 80).max(SHORTEST) };
        Self { start: first - margin, end: last + margin }
    }

    /// One bar or instant with room around it.
    pub(crate) fn around((start, end): (i64, i64)) -> Self {
        let margin = if start == end { SECOND / 2 } else { ((end - start) / 6).max(SHORTEST) };
        Self { start: start - margin, end: end + margin }
    }

    pub(crate) fn len(self) -> i64 {
        (self.end - self.start).max(1)
    }

    pub(crate) fn overlaps(self, (start, end): (i64, i64)) -> bool {
        start <= self.end && end >= self.start
    }

    pub(crate) fn shifted(self, by: i64) -> Self {
        Self { start: self.start + by, end: self.end + by }
    }

    pub(crate) fn centred_on(self, time: i64) -> Self {
        self.shifted(time - self.start.midpoint(self.end))
    }

    /// `factor` times as long, with the time at `pivot` (0 to 1 across it) staying in place.
    pub(crate) fn zoomed(self, factor: f64, pivot: f64) -> Self {
        let len = ((self.len() as f64 * factor).round() as i64).max(SHORTEST);
        let start = self.start + ((self.len() - len) as f64 * pivot).round() as i64;
        Self { start, end: start + len }
    }

    /// Moved, and shortened if need be, to lie within `bounds`.
    pub(crate) fn inside(self, bounds: Self) -> Self {
        let len = self.len().max(SHORTEST).min(bounds.len());
        let start = self.start.clamp(bounds.start, bounds.start + bounds.len() - len);
        Self { start, end: start + len }
    }

    /// The given share of the way to `target`.
    pub(crate) fn towards(self, target: Self, share: f64) -> Self {
        let step = |from: i64, to: i64| from + ((to - from) as f64 * share).round() as i64;
        Self { start: step(self.start, target.start), end: step(self.end, target.end) }
    }
}

/// Lays a window across a stretch of the screen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub(crate) window: Window,
    pub(crate) left: f32,
    pub(crate) width: f32,
}

/// Positions further off the screen are clamped, to keep `f32` exact where it shows.
const OFF_SCREEN: f64 = 100.0;

impl Scale {
    pub(crate) fn new(window: Window, left: f32, width: f32) -> Self {
        Self { window, left, width: width.max(1.0) }
    }

    pub(crate) fn right(self) -> f32 {
        self.left + self.width
    }

    pub(crate) fn x(self, time: i64) -> f32 {
        // The subtraction is done in integers: a float cannot hold microseconds since 1970.
        let x = (time - self.window.start) as f64 / self.window.len() as f64 * f64::from(self.width);
        self.left + x.clamp(-OFF_SCREEN, f64::from(self.width) + OFF_SCREEN) as f32
    }

    pub(crate) fn time(self, x: f32) -> i64 {
        self.window.start + self.micros(x - self.left)
    }

    pub(crate) fn micros(self, pixels: f32) -> i64 {
        (f64::from(pixels) / f64::from(self.width) * self.window.len() as f64).round() as i64
    }

    /// How far across the plot `x` lies, from 0 to 1.
    pub(crate) fn share(self, x: f32) -> f64 {
        f64::from((x - self.left) / self.width).clamp(0.0, 1.0)
    }
}
