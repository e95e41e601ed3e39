//! Time zones with IANA names, such as `Asia/Kolkata`.

use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::SECOND;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Named(TimeZone);

impl Named {
    #[cfg(feature = "zones")]
    pub(super) fn find(name: &str) -> Option<Self> {
        TimeZone::get(name).ok().map(Self)
    }

    /// Finds only the zone's current rule, which is enough because a log shipper reads only fresh logs.
    #[cfg(all(feature = "filter", not(feature = "zones")))]
    pub(super) fn find(name: &str) -> Option<Self> {
        let mut rules = include_str!(concat!(env!("OUT_DIR"), "/zone_rules.txt"))
            .lines()
            .filter_map(|line| line.split_once(' '));
        TimeZone::posix(rules.find(|(known, _)| known.eq_ignore_ascii_case(name))?.1).ok().map(Self)
    }

    #[cfg(not(any(feature = "zones", feature = "filter")))]
    pub(super) fn find(_name: &str) -> Option<Self> {
        None
    }

    pub(super) fn name(&self) -> &str {
        self.0.iana_name().unwrap_or_default()
    }

    /// How far a local time is ahead of UTC at its first and at its last occurrence. The two differ only when
    /// the clocks go back.
    pub(super) fn offsets_at(&self, local: i64) -> (i64, i64) {
        let Ok(as_if_utc) = jiff::Timestamp::from_microsecond(local) else { return (0, 0) };
        let (first, last) = match self.0.to_ambiguous_timestamp(Offset::UTC.to_datetime(as_if_utc)).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => {
                (offset, offset)
            }
            AmbiguousOffset::Fold { before, after } => (before, after),
        };
        (i64::from(first.seconds()) * SECOND, i64::from(last.seconds()) * SECOND)
    }
}
