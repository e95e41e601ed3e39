//! The JSON that Jaeger's page takes as an upload.

use std::io::{self, Write};

use serde_json::json;

use super::selection::Selection;
use super::span_tree::{TreeSpan, service, span_id, span_tree, trace_id, write_list};

pub(super) fn write(selection: &Selection<'_>, out: &mut dyn Write) -> io::Result<()> {
    let store = selection.store;
    let trace = |span| {
        let id = trace_id(store, span);
        let encode = |(at, item): (usize, TreeSpan)| {
            let tags =
                item.tags.iter().map(|(key, value)| json!({"key": key, "type": "string", "value": value}));
            let error = (at == 0 && store.spans.attributes(span).has_failed())
                .then(|| json!({"key": "error", "type": "bool", "value": true}));
            json!({
                "traceID": id,
                "spanID": span_id(span, at),
                "operationName": item.name,
                "references": Vec::from_iter(item.parent.map(|parent| json!({"refType": "CHILD_OF", "traceID": id, "spanID": span_id(span, parent)}))),
                "startTime": item.start,
                "duration": item.end - item.start,
                "tags": Vec::from_iter(tags.chain(error)),
                "logs": [],
                "processID": "p1",
            })
        };
        let span_tree = Vec::from_iter(span_tree(store, span).into_iter().enumerate().map(encode));
        json!({"traceID": id, "spans": span_tree, "processes": {"p1": {"serviceName": service(store, span), "tags": []}}})
    };
    write_list(out, r#"{"data":"#, selection.work().map(trace), "}")
}
