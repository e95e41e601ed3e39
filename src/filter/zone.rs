//! Where a record's time zone comes from.

use crate::parse::entry::Parts;
use crate::parse::scalar::{clock, iso_date};
use crate::time::{DAY, HOUR, MINUTE, clock_distance, date_of};
use crate::{Timestamp, Zone};

/// Every zone is a whole number of these from UTC.
const QUARTER_HOUR: i64 = 15 * MINUTE;
/// A container runtime stamps a line within this of its being written.
const LONGEST_DELAY: i64 = MINUTE;

/// Remembers the last name looked up, since a node's records all bring the same one.
#[derive(Debug, Default)]
pub(super) struct NamedZone {
    name: String,
    zone: Option<Zone>,
}

impl NamedZone {
    pub(super) fn get(&mut self, name: &str) -> Option<Zone> {
        if self.name != name {
            *self = Self { name: name.to_owned(), zone: name.parse().ok() };
        }
        self.zone.clone()
    }
}

pub(super) fn rfc3339(text: &str) -> Option<Timestamp> {
    let (rest, midnight) = iso_date(text.as_bytes()).ok()?;
    let (rest, time_of_day) = clock(rest.strip_prefix(b"T").or_else(|| rest.strip_prefix(b" "))?).ok()?;
    Some(Timestamp(Zone::from_offset(&text[text.len() - rest.len()..])?.to_utc(midnight + time_of_day, None)))
}

/// The zone in which the entry's own clock shows the moment that the runtime stamped on it. The
/// stamp's offset is no guide: it is the node's, and a container mostly runs in UTC regardless.
pub(super) fn from_container_time(parts: &Parts<'_>, stamped: Timestamp) -> Option<Zone> {
    let ahead = match &parts.header {
        Some(header) => {
            let nearest = clock_distance(stamped.0, header.stamp.time_of_day);
            let shows_its_day = |ahead: &i64| date_of(stamped.0 + ahead).day() as u8 == header.stamp.day;
            [nearest, nearest + DAY].into_iter().find(shows_its_day)?
        }
        None => clock_distance(stamped.0, parts.block.as_ref()?.last_time_of_day()?),
    };
    let rounded = (ahead + QUARTER_HOUR / 2).div_euclid(QUARTER_HOUR) * QUARTER_HOUR;
    ((ahead - rounded).abs() <= LONGEST_DELAY && rounded <= 14 * HOUR).then(|| Zone::fixed(rounded))
}
