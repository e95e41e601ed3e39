//! Wall-clock ticks at round times.

use super::Scale;
use crate::base::time::{DAY, HOUR, MINUTE, SECOND};
use crate::base::wording::{clock, date};

const ROUND_STEPS: [i64; 17] = [
    10 * SECOND,
    15 * SECOND,
    30 * SECOND,
    MINUTE,
    2 * MINUTE,
    5 * MINUTE,
    10 * MINUTE,
    15 * MINUTE,
    30 * MINUTE,
    HOUR,
    2 * HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
    7 * DAY,
];

/// Each tick's position and label.
pub(super) fn ticks(scale: Scale) -> impl Iterator<Item = (f32, String)> {
    let label_width = if scale.window.len() < SECOND / 20 { 108.0 } else { 84.0 };
    let step = step(scale.micros(label_width));
    let decimals = (0..6).find(|&decimals| step % (SECOND / 10_i64.pow(decimals)) == 0).unwrap_or(6);
    let first = (scale.window.start + step - 1).div_euclid(step);
    (first..).map(move |count| count * step).take_while(move |&time| time <= scale.window.end).map(
        move |time| {
            let starts_day = time.rem_euclid(DAY) == 0 && step >= SECOND;
            (scale.x(time), if starts_day { date(time) } else { clock(time, decimals as usize) })
        },
    )
}

fn step(at_least: i64) -> i64 {
    let decimal = |unit: i64, powers: u32| {
        (0..powers).flat_map(move |power| [1, 2, 5].map(|n| n * unit * 10_i64.pow(power)))
    };
    decimal(1, 7)
        .chain(ROUND_STEPS)
        .chain(decimal(10 * DAY, 6))
        .find(|&step| step >= at_least)
        .unwrap_or(at_least)
}
