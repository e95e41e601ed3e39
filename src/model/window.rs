//! The stretch of time that a view or an export covers.

use serde::{Deserialize, Serialize};

use crate::base::time::{MILLISECOND, SECOND};

const SHORTEST: i64 = MILLISECOND / 5;

/// A time range, in microseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Window {
    pub(crate) start: i64,
    pub(crate) end: i64,
}

impl Window {
    /// A window on a whole log, with a thin margin so that its first and last entries can be seen.
    pub(crate) fn around_log((first, last): (i64, i64)) -> Self {
        let margin = if first == last { SECOND } else { ((last - first) / 80).max(SHORTEST) };
        Self { start: first - margin, end: last + margin }
    }

    /// A window on one span or instant, with a margin around it.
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

    /// The window made `factor` times as long. The time at `pivot` (0 to 1 across the window) stays in place.
    pub(crate) fn zoomed(self, factor: f64, pivot: f64) -> Self {
        let len = ((self.len() as f64 * factor).round() as i64).max(SHORTEST);
        let start = self.start + ((self.len() - len) as f64 * pivot).round() as i64;
        Self { start, end: start + len }
    }

    /// The window moved, and shortened if need be, to lie within `bounds`.
    pub(crate) fn inside(self, bounds: Self) -> Self {
        let len = self.len().max(SHORTEST).min(bounds.len());
        let start = self.start.clamp(bounds.start, bounds.start + bounds.len() - len);
        Self { start, end: start + len }
    }

    /// Interpolates between this window, at a `share` of 0, and `target`, at 1.
    pub(crate) fn towards(self, target: Self, share: f64) -> Self {
        let step = |from: i64, to: i64| from + ((to - from) as f64 * share).round() as i64;
        Self { start: step(self.start, target.start), end: step(self.end, target.end) }
    }
}
