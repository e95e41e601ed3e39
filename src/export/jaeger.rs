//! The JSON that Jaeger's page takes as an upload.

use std::io::{self, Write};

use serde_json::json;

use super::selection::Selection;
use super::spans::{Span, service, span_id, spans, trace_id, write_list};

pub(super) fn write(selection: &Selection<'_>, out: &mut dyn Write) -> io::Result<()> {
    let store = selection.store;
    let trace = |bar| {
        let id = trace_id(store, bar);
        let encode = |(at, span): (usize, Span)| {
            let tags =
                span.tags.iter().map(|(key, value)| json!({"key": key, "type": "string", "value": value}));
            let error = (at == 0 && store.bars.about.get(bar).has_failed())
                .then(|| json!({"key": "error", "type": "bool", "value": true}));
            json!({
                "traceID": id,
                "spanID": span_id(bar, at),
                "operationName": span.name,
                "references": Vec::from_iter(span.parent.map(|parent| json!({"refType": "CHILD_OF", "traceID": id, "spanID": span_id(bar, parent)}))),
                "startTime": span.start,
                "duration": span.end - span.start,
                "tags": Vec::from_iter(tags.chain(error)),
                "logs": [],
                "processID": "p1",
            })
        };
        let spans = Vec::from_iter(spans(store, bar).into_iter().enumerate().map(encode));
        json!({"traceID": id, "spans": spans, "processes": {"p1": {"serviceName": service(store, bar), "tags": []}}})
    };
    write_list(out, r#"{"data":"#, selection.work().map(trace), "}")
}
