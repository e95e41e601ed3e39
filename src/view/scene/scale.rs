//! The time window, and the one conversion between time and position.

use crate::model::Window;

/// Maps a time window onto a horizontal range of the screen.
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
