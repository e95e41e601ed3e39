//! OTLP's JSON encoding of an `ExportTraceServiceRequest`.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::selection::Selection;
use super::span_tree::{service, span_id, span_tree, trace_id, write_list};

const INTERNAL: u8 = 1;
const SERVER: u8 = 2;
const ERROR: u8 = 2;

fn attribute(key: &str, value: &str) -> Value {
    json!({"key": key, "value": {"stringValue": value}})
}

pub(super) fn write(selection: &Selection<'_>, out: &mut dyn Write) -> io::Result<()> {
    let store = selection.store;
    let resource = |span| {
        let encode = |(at, item): (usize, super::span_tree::TreeSpan)| {
            json!({
                "traceId": trace_id(store, span),
                "spanId": span_id(span, at),
                "parentSpanId": item.parent.map(|parent| span_id(span, parent)).unwrap_or_default(),
                "name": item.name,
                "kind": if at == 0 && store.spans.is_request(span) { SERVER } else { INTERNAL },
                "startTimeUnixNano": format!("{}000", item.start.max(1)),
                "endTimeUnixNano": format!("{}000", item.end.max(1)),
                "attributes": Vec::from_iter(item.tags.iter().map(|(key, value)| attribute(key, value))),
                "status": {"code": if at == 0 && store.spans.attributes(span).has_failed() { ERROR } else { 0 }},
            })
        };
        json!({
            "resource": {"attributes": [attribute("service.name", service(store, span))]},
            "scopeSpans": [{"scope": {"name": "klogscope"}, "spans": Vec::from_iter(span_tree(store, span).into_iter().enumerate().map(encode))}],
        })
    };
    write_list(out, r#"{"resourceSpans":"#, selection.work().map(resource), "}")
}
