//! One row for each request.

use std::io::{self, Write};

use super::selection::Selection;
use crate::wording::printable;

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

/// Quoting every text keeps a semicolon in one from starting a cell where that is the separator. The `csv`
/// crate can do that too, but by parsing floats, which adds 20 kB to the site.
fn write_row(cells: impl IntoIterator<Item = String>, out: &mut dyn Write) -> io::Result<()> {
    let quoted = |cell: String| {
        if cell.parse::<i64>().is_ok() { cell } else { format!("\"{}\"", cell.replace('"', "\"\"")) }
    };
    writeln!(out, "{}", Vec::from_iter(cells.into_iter().map(quoted)).join(","))
}

pub(super) fn write(selection: &Selection<'_>, out: &mut dyn Write) -> io::Result<()> {
    let store = selection.store;
    write_row(COLUMNS.map(str::to_owned), out)?;
    for bar in selection.requests() {
        let (request, about) = (store.request(bar), store.bars.about.get(bar));
        let names = [
            request.verb.as_deref(),
            request.resource.as_deref(),
            store.text(about.namespace),
            store.text(about.object),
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
        write_row(row.chain([inert(request.audit_id.as_deref()), request.sources.join(" ")]), out)?;
    }
    Ok(())
}
