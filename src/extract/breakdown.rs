//! Totals of time by category. Unlike `TimeSplit`, they keep unaccounted time apart from other work.

use serde::{Deserialize, Serialize};

use super::{Segment, TimeCategory};
use crate::base::wording::percent;

impl TimeCategory {
    pub(crate) const ALL: [Self; 6] =
        [Self::Storage, Self::Webhook, Self::Queue, Self::Response, Self::Other, Self::Unaccounted];

    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::Storage => "Waiting on etcd or the watch cache",
            Self::Webhook => "Waiting on an admission webhook",
            Self::Queue => "Waiting in a priority-and-fairness queue",
            Self::Response => "Encoding the response and sending it to the client",
            Self::Other => "The server's own work, such as decoding, patching or syncing a cache",
            Self::Unaccounted => "The log does not say where this time went",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Breakdown([i64; TimeCategory::ALL.len()]);

impl Breakdown {
    #[inline(always)]
    pub(crate) fn add(&mut self, category: TimeCategory, micros: i64) {
        self.0[category as usize] = self.0[category as usize].saturating_add(micros);
    }

    pub(crate) fn add_all(&mut self, other: Self) {
        TimeCategory::ALL.into_iter().for_each(|category| self.add(category, other.of(category)));
    }

    pub(crate) fn total(self) -> i64 {
        self.0.into_iter().fold(0, i64::saturating_add)
    }

    pub(crate) fn of(self, category: TimeCategory) -> i64 {
        self.0[category as usize]
    }

    /// The category with the most time. On a tie, the last one wins.
    #[inline]
    pub(crate) fn largest(self) -> TimeCategory {
        TimeCategory::ALL
            [(1..self.0.len()).fold(0, |best, at| if self.0[at] >= self.0[best] { at } else { best })]
    }

    /// The largest category with its share, such as `storage 97%`.
    pub(crate) fn largest_share(self) -> String {
        format!("{} {}", self.largest().name(), percent(self.of(self.largest()), self.total()))
    }

    /// The categories that have any time, each with its microseconds.
    pub(crate) fn parts(self) -> impl Iterator<Item = (TimeCategory, i64)> {
        TimeCategory::ALL.into_iter().zip(self.0).filter(|&(_, micros)| micros > 0)
    }
}

impl FromIterator<Segment> for Breakdown {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        let mut breakdown = Self::default();
        segments.into_iter().for_each(|segment| breakdown.add(segment.category, segment.end - segment.start));
        breakdown
    }
}
