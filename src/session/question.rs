//! What can be asked about a loaded log, and the answers, as plain data.

use serde::{Deserialize, Serialize};

use crate::diagnose::FindingDetails;
use crate::diagnose::compare::Profile;
use crate::diagnose::document::Block;
use crate::extract::dimension::Dimension;
use crate::model::{EntryId, Store, Window};
use crate::query::Matches;
use crate::query::complete::Completion;
use crate::view::index::Index;
use crate::view::panels::{Details, EntrySummary, Fold, Listing, RequestTable, Row, SortOrder};
use crate::view::scene::{Scene, Viewport};

/// The size of each answer follows the screen, not the log.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Question {
    Scene(Viewport),
    Listing(Viewport),
    Overview {
        width: f32,
        height: f32,
        selected: Option<EntryId>,
    },
    Rows {
        first: u32,
        count: u32,
    },
    /// The first row of the log list at or after a time.
    RowAt(i64),
    Details(EntryId),
    EntrySummary(EntryId),
    /// The matching entry this many rows away, or the first when there is no start.
    Neighbour {
        from: Option<EntryId>,
        rows: i32,
    },
    Table(Window, Dimension, SortOrder),
    Folds(Window),
    Startup(Window),
    /// For a comparison, under this name.
    Profile(String),
    /// The start of a term.
    Complete(String),
}

/// A later question supersedes an earlier one on the same topic.
pub(crate) type Topic = usize;
pub(crate) const TOPICS: usize = 13;

impl Question {
    pub(crate) fn topic(&self) -> Topic {
        match self {
            Self::Scene(_) => 0,
            Self::Overview { .. } => 1,
            Self::Rows { .. } => 2,
            Self::Details(_) => 3,
            Self::EntrySummary(_) => 4,
            Self::Neighbour { .. } => 5,
            Self::RowAt(_) => 6,
            Self::Table(..) => 7,
            Self::Folds(_) => 8,
            Self::Startup(_) => 9,
            Self::Profile(_) => 10,
            Self::Complete(_) => 11,
            Self::Listing(_) => 12,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Answer {
    Scene(Scene),
    Listing(Listing),
    Overview(Scene),
    Rows {
        first: u32,
        rows: Vec<Row>,
    },
    /// With the entry's row in the log list, if it matches the search.
    Details(Box<Details>, Option<u32>),
    RowAt(u32),
    EntrySummary(EntrySummary),
    Neighbour(Option<EntryId>),
    Table(RequestTable),
    /// With the number of those left out.
    Folds((Vec<Fold>, usize)),
    Startup(Vec<Block>),
    Profile(Box<Profile>),
    Completions(Vec<Completion>),
    FileChanged,
}

impl Answer {
    /// A superseded picture is still newer than the one on screen, and during a drag or a
    /// scroll every picture is superseded.
    pub(crate) fn is_picture(&self) -> bool {
        matches!(self, Self::Scene(_) | Self::Overview(_) | Self::Rows { .. } | Self::Table(_))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Found {
    /// The same for all results of one search.
    pub(crate) search: u32,
    /// `None` when the search is empty.
    pub(crate) matches: Option<u32>,
    /// The worst of those that match, each with its rank among all.
    pub(crate) findings: Vec<(u32, FindingDetails)>,
    pub(crate) total: usize,
}

impl Found {
    pub(crate) fn new(store: &Store, search: u32, index: &Index) -> Self {
        const LISTED: usize = 60;
        let listed = index.bands.all().take(LISTED).map(|band| (band.rank, band.finding.details(store)));
        let matches = matches!(index.matches, Matches::Only(_)).then(|| index.matches.len(store));
        Self { search, matches, findings: listed.collect(), total: index.bands.all().len() }
    }
}
