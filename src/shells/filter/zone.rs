//! Where a record's time zone comes from.

use crate::base::time::clock_offset::{clock_lead, zone_near};
use crate::base::time::{MINUTE, Timestamp, Zone};
use crate::reader::EntryParts;
use crate::syntax::printed_time::{PrintedTime, dated};

/// A container runtime stamps a line at most this long after it was written.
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
    if let Ok(([], PrintedTime::Utc(time))) = dated(text.as_bytes()) { Some(Timestamp(time)) } else { None }
}

/// The zone in which the entry's own clock shows the moment that the runtime stamped on it. The
/// stamp's offset is no guide: it is the node's, and a container mostly runs in UTC regardless.
pub(super) fn from_container_time(parts: &EntryParts<'_>, stamped: Timestamp) -> Option<Zone> {
    let lead = match &parts.header {
        Some(header) => clock_lead(header.stamp.time_of_day, Some(header.stamp.day), stamped.0),
        None => clock_lead(parts.block.as_ref()?.last_time_of_day()?, None, stamped.0),
    };
    zone_near(lead?, LONGEST_DELAY).map(Zone::fixed)
}
