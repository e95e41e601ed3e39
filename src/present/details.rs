//! One entry, briefly for a tooltip and in full for the details pane.

use serde::{Deserialize, Serialize};

use super::reread;
use crate::analysis::attribution::Segment;
use crate::analysis::breakdown::Breakdown;
use crate::store::{EntryId, Store};
use crate::wording::shortened;
use crate::{ChildKind, Entry, Field, Severity, Trace};

/// More would freeze the page, and nobody reads it there.
const MOST_TEXT: usize = 512 << 10;
const MOST_LINES: usize = 500;
const LONGEST_TITLE: usize = 160;
const LONGEST_VALUE: usize = 8 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Brief {
    pub(crate) entry: EntryId,
    pub(crate) title: String,
    /// The caller of a trace, or the component that wrote any other entry.
    pub(crate) who: String,
    pub(crate) severity: Option<Severity>,
    pub(crate) interval: (i64, i64),
    /// `false` for text without a time of its own.
    pub(crate) has_time: bool,
    /// What a trace's failing step reports.
    pub(crate) error: Option<String>,
    /// `None` unless it is a trace.
    pub(crate) breakdown: Option<Breakdown>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Details {
    pub(crate) brief: Brief,
    pub(crate) trace_id: Option<String>,
    pub(crate) is_incomplete: bool,
    pub(crate) source: Option<String>,
    pub(crate) fields: Vec<(String, String)>,
    pub(crate) steps: Vec<StepLine>,
    pub(crate) text: String,
    /// Whether the entry is too large to be shown whole.
    pub(crate) is_abridged: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StepLine {
    pub(crate) depth: usize,
    pub(crate) is_span: bool,
    pub(crate) name: String,
    pub(crate) fields: Vec<(String, String)>,
    /// Since the trace began.
    pub(crate) start: i64,
    pub(crate) duration: i64,
    pub(crate) printed: i64,
    pub(crate) end_estimated: bool,
    pub(crate) breakdown: Breakdown,
}

impl Brief {
    pub(crate) fn new(store: &Store, id: EntryId, bytes: &[u8]) -> Self {
        reread(bytes, store.time(id), |entry| Self::of(store, id, entry))
    }

    fn of(store: &Store, id: EntryId, entry: &Entry<'_>) -> Self {
        let trace = store.trace_of(id);
        let message = || {
            shortened(entry.message_and_fields().0.lines().next().unwrap_or_default(), LONGEST_TITLE)
                .into_owned()
        };
        Self {
            entry: id,
            title: trace.map_or_else(message, |bar| store.label(bar).to_string()),
            who: trace.map_or(store.entries.component.get(id).name(), |bar| store.caller(bar)).to_owned(),
            severity: entry.severity(),
            interval: store.interval(id),
            has_time: entry.time().is_some() || trace.is_some(),
            error: entry
                .trace()
                .and_then(Trace::error)
                .map(|error| shortened(error, LONGEST_TITLE).into_owned()),
            breakdown: trace.map(|bar| store.bars.segments(bar).collect()),
        }
    }
}

impl Details {
    pub(crate) fn new(store: &Store, id: EntryId, bytes: &[u8]) -> Self {
        reread(bytes, store.time(id), |entry| {
            let trace = entry.trace();
            let fields = trace.map_or_else(|| entry.message_and_fields().1, Trace::fields);
            let segments: Vec<Segment> =
                store.bars.of_entry(id).into_iter().flat_map(|bar| store.bars.segments(bar)).collect();
            let steps = trace.map(|trace| step_lines(trace, &segments)).unwrap_or_default();
            Self {
                brief: Brief::of(store, id, entry),
                trace_id: trace.map(|trace| trace.id().to_owned()),
                is_incomplete: trace.is_some_and(|trace| !trace.is_complete()),
                source: entry.source().map(str::to_owned),
                is_abridged: entry.text().len() > MOST_TEXT || fields.len().max(steps.len()) >= MOST_LINES,
                fields: owned(&fields),
                steps,
                text: shortened(entry.text(), MOST_TEXT).into_owned(),
            }
        })
    }
}

fn owned(fields: &[Field<'_>]) -> Vec<(String, String)> {
    fields
        .iter()
        .take(MOST_LINES)
        .map(|field| (field.key.to_string(), shortened(&field.value, LONGEST_VALUE).into_owned()))
        .collect()
}

fn step_lines(trace: &Trace<'_>, segments: &[Segment]) -> Vec<StepLine> {
    let origin = trace.start().map_or(0, |start| start.0);
    let repeats_the_trace = |field: &Field<'_>| field.key == "audit-id" || field.value.is_empty();
    let mut lines = Vec::new();
    trace.walk(&mut |child, depth| {
        if lines.len() == MOST_LINES {
            return;
        }
        let start = child.start().0 - origin;
        let end = start + child.duration_us();
        let overlap = |part: &Segment| Segment {
            start: part.start.clamp(start, end),
            end: part.end.clamp(start, end),
            ..*part
        };
        let mut fields = child.fields();
        fields.retain(|field| !repeats_the_trace(field));
        lines.push(StepLine {
            depth,
            is_span: child.kind() == ChildKind::Span,
            name: shortened(child.name(), LONGEST_TITLE).into_owned(),
            fields: owned(&fields),
            start,
            duration: child.duration_us(),
            printed: child.printed_us(),
            end_estimated: child.is_end_estimated(),
            breakdown: segments.iter().map(overlap).collect(),
        });
    });
    lines
}
