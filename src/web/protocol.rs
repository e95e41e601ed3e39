//! What the page and the worker say to each other. The files are posted as an array of `Blob`s
//! after an [`Opening`], and the worker's own copies come back as one.

use js_sys::Uint8Array;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue};

use crate::present::{Brief, Details, MomentCard, Overall, Row};
use crate::scene::{Scene, Viewport};
use crate::store::EntryId;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Opening {
    pub(super) names: Vec<String>,
    pub(super) zone: Option<String>,
    pub(super) year: Option<i16>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum ToWorker {
    Ask(Question),
    /// Abandons any search that is running.
    Search(String),
}

/// The size of each answer follows the screen, not the log.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Question {
    Scene(Viewport),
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
    Brief(EntryId),
    /// The matching entry this many rows away, or the first when there is no start.
    Neighbour {
        from: Option<EntryId>,
        rows: i32,
    },
}

/// A later question supersedes an earlier one on the same topic.
pub(super) type Topic = usize;
pub(super) const TOPICS: usize = 7;

impl Question {
    pub(super) fn topic(&self) -> Topic {
        match self {
            Self::Scene(_) => 0,
            Self::Overview { .. } => 1,
            Self::Rows { .. } => 2,
            Self::Details(_) => 3,
            Self::Brief(_) => 4,
            Self::Neighbour { .. } => 5,
            Self::RowAt(_) => 6,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Answer {
    Scene(Scene),
    Overview(Scene),
    Rows {
        first: u32,
        rows: Vec<Row>,
    },
    /// With the entry's row in the log list, if it matches the search.
    Details(Box<Details>, Option<u32>),
    RowAt(u32),
    Brief(Brief),
    Neighbour(Option<EntryId>),
    FileChanged,
}

impl Answer {
    /// A superseded picture is still newer than the one on screen, and during a drag or a
    /// scroll every picture is superseded.
    pub(super) fn is_picture(&self) -> bool {
        matches!(self, Self::Scene(_) | Self::Overview(_) | Self::Rows { .. })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum ToPage {
    Ready,
    Progress {
        bytes_read: u64,
    },
    Opened(Box<Opened>),
    Failed(String),
    Answer(Topic, Answer),
    /// The share of the log that has been searched.
    Searching(f32),
    Searched(Found),
    FileChanged,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Opened {
    pub(super) overall: Overall,
    pub(super) moments: Vec<MomentCard>,
    /// For each file, whether it gave any entry.
    pub(super) used: Vec<bool>,
    /// Why some file, or some part of one, was not read.
    pub(super) problem: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Found {
    /// `None` when the search is empty.
    pub(super) matches: Option<u32>,
    pub(super) moments: Vec<MomentCard>,
}

pub(super) fn encode(message: &impl Serialize) -> JsValue {
    Uint8Array::from(&postcard::to_allocvec(message).expect("plain data always serializes into memory")[..])
        .into()
}

pub(super) fn decode<T: DeserializeOwned>(data: &JsValue) -> Option<T> {
    postcard::from_bytes(&data.dyn_ref::<Uint8Array>()?.to_vec()).ok()
}
