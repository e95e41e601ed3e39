//! Infers a time zone by comparing the local time and the UTC time of one moment.

use super::{DAY, HOUR, MINUTE, clock_distance, date_of};

/// The zones that are not a whole number of hours from UTC, in minutes.
const ODD_ZONES: [i64; 13] = [-570, -210, -150, 210, 270, 330, 345, 390, 525, 570, 630, 765, 825];

/// How far a local clock is ahead of `utc`, given the time of day and the day of the month that it shows. The
/// year plays no part.
pub(crate) fn clock_lead(time_of_day: i64, day: Option<u8>, utc: i64) -> Option<i64> {
    let nearest = clock_distance(utc, time_of_day);
    [nearest, nearest + DAY]
        .into_iter()
        .find(|lead| day.is_none_or(|day| date_of(utc + lead).day() as u8 == day))
}

/// The offset of the real zone that lies within `tolerance` of `lead`.
pub(crate) fn zone_near(lead: i64, tolerance: i64) -> Option<i64> {
    const QUARTER_HOUR: i64 = 15 * MINUTE;
    let offset = (lead + QUARTER_HOUR / 2).div_euclid(QUARTER_HOUR) * QUARTER_HOUR;
    let exists = (offset % HOUR == 0 && (-12 * HOUR..=14 * HOUR).contains(&offset))
        || ODD_ZONES.contains(&(offset / MINUTE));
    (exists && (lead - offset).abs() <= tolerance).then_some(offset)
}
