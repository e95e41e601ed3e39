//! OTLP's JSON encoding of an `ExportTraceServiceRequest`.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::selection::Selection;
use super::spans::{service, span_id, spans, trace_id, write_list};

const INTERNAL: u8 = 1;
const SERVER: u8 = 2;
const ERROR: u8 = 2;

fn attribute(key: &str, value: &str) -> Value {
    json!({"key": key, "value": {"stringValue": value}})
}

pub(super) fn write(selection: &Selection<'_>, out: &mut dyn Write) -> io::Result<()> {
    let store = selection.store;
    let resource = |bar| {
        let encode = |(at, span): (usize, super::spans::Span)| {
            json!({
                "traceId": trace_id(store, bar),
                "spanId": span_id(bar, at),
                "parentSpanId": span.parent.map(|parent| span_id(bar, parent)).unwrap_or_default(),
                "name": span.name,
                "kind": if at == 0 && store.bars.is_request(bar) { SERVER } else { INTERNAL },
                "startTimeUnixNano": format!("{}000", span.start.max(1)),
                "endTimeUnixNano": format!("{}000", span.end.max(1)),
                "attributes": Vec::from_iter(span.tags.iter().map(|(key, value)| attribute(key, value))),
                "status": {"code": if at == 0 && store.bars.about.get(bar).has_failed() { ERROR } else { 0 }},
            })
        };
        json!({
            "resource": {"attributes": [attribute("service.name", service(store, bar))]},
            "scopeSpans": [{"scope": {"name": "klogscope"}, "spans": Vec::from_iter(spans(store, bar).into_iter().enumerate().map(encode))}],
        })
    };
    write_list(out, r#"{"resourceSpans":"#, selection.work().map(resource), "}")
}
