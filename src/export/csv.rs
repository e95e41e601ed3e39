//! One row for each request.

use std::io::{self, Write};

use csv::{QuoteStyle, WriterBuilder};

use super::selection::Selection;
use crate::base::wording::printable;

const COLUMNS: [&str; 15] = [
    "start",
    "duration_us",
    "verb",
    "resource",
    "namespace",
    "name",
    "client",
    "status",
    "storage_us",
    "webhook_us",
    "queue_us",
    "response_us",
    "other_us",
    "audit_id",
    "sources",
];

/// A spreadsheet would run a cell that starts like a formula.
fn inert(text: Option<&str>) -> String {
    let text = printable(text.unwrap_or_default());
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into_owned() }
}

/// A closed pipe must stay recognisable, which the crate's own conversion does not see to.
fn cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

pub(super) fn write(selection: &Selection<'_>, out: &mut dyn Write) -> io::Result<()> {
    let store = selection.store;
    // Quoting every text keeps a semicolon in one from starting a cell where that is the separator.
    let mut out = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(out);
    out.write_record(COLUMNS)?;
    for span in selection.requests() {
        let (request, attributes) = (store.request(span), store.spans.attributes.get(span));
        let names = [
            request.verb.as_deref(),
            request.resource.as_deref(),
            store.text(attributes.namespace),
            store.text(attributes.object),
            request.client.as_deref(),
        ];
        let time = request.time_us;
        let row = [
            request.start.map(|start| start.to_string()).unwrap_or_default(),
            request.duration_us.to_string(),
        ]
        .into_iter()
        .chain(names.map(inert));
        let row = row.chain([request.status.map(|status| status.to_string()).unwrap_or_default()]);
        let row = row.chain(
            [time.storage, time.webhook, time.queue, time.response, time.other]
                .map(|micros| micros.to_string()),
        );
        out.write_record(row.chain([inert(request.audit_id.as_deref()), request.sources.join(" ")]))
            .map_err(cause)?;
    }
    out.flush()
}
