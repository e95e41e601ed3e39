//! One row for each request.

use std::io::{self, Write};

use csv::{QuoteStyle, WriterBuilder};

use super::selection::Selection;
use crate::base::wording::printable;
use crate::extract::{Dimension, Request};

/// These dimensions are columns near the front. Any other comes last, so that adding one moves no column.
const LEADING: [Dimension; 5] =
    [Dimension::Verb, Dimension::Resource, Dimension::Namespace, Dimension::Object, Dimension::Client];
const FIGURES: [&str; 8] =
    ["status", "storage_us", "webhook_us", "queue_us", "response_us", "other_us", "audit_id", "sources"];

/// Makes text safe for a cell: a spreadsheet would run one that starts like a formula.
fn inert(text: Option<&str>) -> String {
    let text = printable(text.unwrap_or_default());
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into_owned() }
}

/// Unwraps an I/O error. The `csv` crate's own conversion loses its kind, by which a closed pipe is
/// recognised.
fn cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

pub(super) fn write(selection: &Selection<'_>, out: &mut dyn Write) -> io::Result<()> {
    let store = selection.store;
    // All text is quoted, so that a semicolon cannot start a new cell in locales where it is the separator.
    let mut out = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(out);
    let trailing = Vec::from_iter(
        Dimension::all().filter(|dimension| dimension.spec().is_in_csv && !LEADING.contains(dimension)),
    );
    let names = ["start", "duration_us"].into_iter().chain(LEADING.map(Dimension::name)).chain(FIGURES);
    out.write_record(names.chain(trailing.iter().map(|dimension| dimension.name())))?;
    for span in selection.requests() {
        let Request { start, duration_us, status, time_us: time, audit_id, sources, .. } =
            store.request(span);
        let cell = |dimension| inert(store.text(store.spans.value(span, dimension)));
        let row = [start.map(|start| start.to_string()).unwrap_or_default(), duration_us.to_string()]
            .into_iter()
            .chain(LEADING.map(cell))
            .chain([status.map(|status| status.to_string()).unwrap_or_default()])
            .chain(
                [time.storage, time.webhook, time.queue, time.response, time.other]
                    .map(|micros| micros.to_string()),
            )
            .chain([inert(audit_id.as_deref()), sources.join(" ")]);
        out.write_record(row.chain(trailing.iter().copied().map(cell))).map_err(cause)?;
    }
    out.flush()
}
