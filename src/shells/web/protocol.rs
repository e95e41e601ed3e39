//! What the page and the worker say to each other. A worker gets an array of a message and
//! the `Blob`s that it is about. Its own copies of the files come back as an array.

use js_sys::Uint8Array;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue};

use crate::diagnose::FindingDetails;
use crate::diagnose::compare::Profile;
use crate::diagnose::document::Block;
use crate::export::selection::ExportRequest;
use crate::extract::dimension::Dimension;
use crate::model::{EntryId, Store, Window};
use crate::query::complete::Completion;
use crate::query::{Matches, QueryError};
use crate::reader::parser::Checkpoint;
use crate::view::index::Index;
use crate::view::panels::{Details, EntrySummary, Fold, Listing, LogOverview, RequestTable, Row, SortOrder};
use crate::view::scene::{Scene, Viewport};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Opening {
    pub(super) names: Vec<String>,
    pub(super) zone: Option<String>,
    pub(super) year: Option<i16>,
    /// Of the picture that is shown while a large log loads.
    pub(super) preview_size: (f32, f32),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum ToWorker {
    Open(Opening),
    /// From a worker to its helper: where the slice starts, and the guess for it.
    ReadSlice(u64, Checkpoint),
    Ask(Question),
    /// Abandons any search that is running.
    Search(String),
    /// Of all that a query matches. Each has a number, and each is answered.
    Export(u32, String, ExportRequest),
}

/// The size of each answer follows the screen, not the log.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Question {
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
pub(super) type Topic = usize;
pub(super) const TOPICS: usize = 13;

impl Question {
    pub(super) fn topic(&self) -> Topic {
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
pub(super) enum Answer {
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
    pub(super) fn is_picture(&self) -> bool {
        matches!(self, Self::Scene(_) | Self::Overview(_) | Self::Rows { .. } | Self::Table(_))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum ToPage {
    Progress {
        bytes_read: u64,
    },
    /// What has been read so far, drawn and counted.
    Preview(Scene, String),
    Opened(Box<Opened>),
    Failed(String),
    Answer(Topic, Answer),
    /// A search and the share of the log that it has been through, or `None` when it is over.
    Searching(Option<(u32, f32)>),
    /// It may come several times, with more each time, before the search is over.
    Searched(Found),
    Exported(u32, Result<String, String>),
    /// A query, and what is wrong with it.
    InvalidQuery(String, QueryError),
    FileChanged,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Opened {
    pub(super) log_overview: LogOverview,
    pub(super) found: Found,
    /// For each file, whether it gave any entry.
    pub(super) used: Vec<bool>,
    /// Why some file, or some part of one, was not read.
    pub(super) problem: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Found {
    /// The same for all results of one search.
    pub(super) search: u32,
    /// `None` when the search is empty.
    pub(super) matches: Option<u32>,
    /// The worst of those that match, each with its rank among all.
    pub(super) findings: Vec<(u32, FindingDetails)>,
    pub(super) total: usize,
}

impl Found {
    pub(super) fn new(store: &Store, search: u32, index: &Index) -> Self {
        const LISTED: usize = 60;
        let listed = index.bands.all().take(LISTED).map(|band| (band.rank, band.finding.details(store)));
        let matches = matches!(index.matches, Matches::Only(_)).then(|| index.matches.len(store));
        Self { search, matches, findings: listed.collect(), total: index.bands.all().len() }
    }
}

pub(super) fn encode(message: &impl Serialize) -> JsValue {
    let bytes = postcard::serialize_with_flavor(message, Bytes(Vec::new()));
    Uint8Array::from(&bytes.expect("plain data always serializes into memory")[..]).into()
}

/// Where postcard writes. Most pieces are a byte or two, and in wasm a copy costs as much as a call.
struct Bytes(Vec<u8>);

impl postcard::ser_flavors::Flavor for Bytes {
    type Output = Vec<u8>;

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        match *bytes {
            [only] => self.0.push(only),
            [a, b, c, d] => self.0.extend_from_slice(&[a, b, c, d]),
            _ if bytes.len() <= 10 => bytes.iter().for_each(|&byte| self.0.push(byte)),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}

pub(super) fn decode<T: DeserializeOwned>(data: &JsValue) -> Option<T> {
    postcard::from_bytes(&data.dyn_ref::<Uint8Array>()?.to_vec()).ok()
}
