//! An API request, as the commands and the packages give it.

use serde::Serialize;

use super::call::Call;
use super::segments::{TimeSplit, segments_alone, split};
use crate::base::time::Timestamp;
use crate::reader::trace::Trace;

/// One call to the API. A field is `None` when the log does not give it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Request {
    /// The id that the audit log has for it.
    pub audit_id: Option<String>,
    /// When it arrived or, where only a trace tells, when its handler began.
    pub start: Option<Timestamp>,
    /// How long it took.
    pub duration_us: i64,
    /// Such as `GET`, `LIST` or `PUT`.
    pub verb: Option<String>,
    /// Such as `pods`.
    pub resource: Option<String>,
    /// The program that called, from its user agent: `kubelet`.
    pub client: Option<String>,
    /// The HTTP status of the reply.
    pub status: Option<u16>,
    /// Where the time went.
    pub time_us: TimeSplit,
    /// A watch, an exec session or a stream: long by nature, and not slow.
    pub long_running: bool,
    /// `false` when the log does not show all of it, so it may have taken longer.
    pub complete: bool,
    /// Which of `trace`, `httplog` and `audit` tell of it.
    pub sources: Vec<&'static str>,
}

impl Request {
    /// The request as one trace alone tells it. `None` for the server's own work, such as a
    /// storage trace with no request around it.
    pub(crate) fn of_trace(trace: &Trace<'_>) -> Option<Self> {
        let call = Call::of_trace(trace)?;
        Some(Self {
            audit_id: call.audit_id.as_deref().filter(|id| !id.is_empty()).map(str::to_owned),
            start: trace.start(),
            duration_us: trace.duration_us(),
            verb: Some(call.verb.to_string()),
            resource: call.target().resource.map(str::to_owned),
            client: call.client().map(str::to_owned),
            status: None,
            time_us: split(segments_alone(trace)),
            long_running: call.is_long_running(),
            complete: trace.is_complete(),
            sources: vec!["trace"],
        })
    }
}
