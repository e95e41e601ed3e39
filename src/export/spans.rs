//! A request as a tree of spans, which the tracing formats share.

use std::io::{self, Write};

use serde::Serialize;

use crate::extract::call::Seen;
use crate::extract::json::write_serialized;
use crate::extract::segments::Spent;
use crate::model::{BarId, Node, Store};

/// It lies within its parent, and lasts at least a microsecond, or readers would drop it.
#[derive(Debug)]
pub(super) struct Span {
    pub(super) name: String,
    pub(super) start: i64,
    pub(super) end: i64,
    pub(super) parent: Option<usize>,
    pub(super) tags: Vec<(&'static str, String)>,
}

/// The request first, and each parent before its children.
pub(super) fn spans(store: &Store, bar: BarId) -> Vec<Span> {
    let (about, time) = (store.bars.about.get(bar), store.bars.time(bar));
    let tags = [
        ("client", Some(store.caller(bar).to_owned())),
        ("user_agent.original", store.text(about.agent).map(str::to_owned)),
        ("k8s.namespace.name", store.text(about.namespace).map(str::to_owned)),
        ("audit_id", about.audit_id.text(&store.names)),
        ("status", about.status().map(|status| status.to_string())),
        ("time_went_to", Some(store.bars.look.get(bar).mostly.name().to_owned())),
    ];
    let tags = tags.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    let mut spans = vec![Span {
        name: store.label(bar).to_string(),
        start: time.start,
        end: time.end.max(time.start + 1),
        parent: None,
        tags,
    }];
    let mut add = |name: String, start: i64, end: i64, parent: usize, tags| {
        let start = (time.start + start).clamp(spans[parent].start, spans[parent].end - 1);
        spans.push(Span {
            name,
            start,
            end: (time.start + end).clamp(start + 1, spans[parent].end),
            parent: Some(parent),
            tags,
        });
    };
    let nodes = Vec::from_iter(store.bars.nodes(bar));
    for (node, parent) in nodes.iter().zip(Node::parents(&nodes)) {
        let tags = Vec::from_iter(node.end_estimated.then(|| ("end_estimated", "true".to_owned())));
        add(
            store.names.text(node.name).to_owned(),
            node.start,
            node.end,
            parent.map_or(0, |parent| parent + 1),
            tags,
        );
    }
    let is_traced = about.sources.has(Seen::Trace) || !store.bars.is_request(bar);
    for part in store
        .bars
        .segments(bar)
        .filter(|part| part.spent == Spent::Queue || (!is_traced && part.spent != Spent::Unaccounted))
    {
        add(
            format!("({})", part.spent.name()),
            part.start,
            part.end,
            0,
            vec![("position_estimated", "true".to_owned())],
        );
    }
    spans
}

/// 32 hexadecimal digits, unique within an export.
pub(super) fn trace_id(store: &Store, bar: BarId) -> String {
    format!("{:016x}{:016x}", store.bars.start.get(bar), u64::from(bar) + 1)
}

/// 16 hexadecimal digits, unique within an export.
pub(super) fn span_id(bar: BarId, span: usize) -> String {
    format!("{bar:08x}{:08x}", span + 1)
}

pub(super) fn service(store: &Store, bar: BarId) -> &str {
    Some(store.process_name(store.process_of(bar)))
        .filter(|name| !name.is_empty() && !store.bars.is_request(bar))
        .unwrap_or("kube-apiserver")
}

/// Writes a JSON list an item at a time, between `opening` and `closing`.
pub(super) fn write_list(
    out: &mut dyn Write,
    opening: &str,
    items: impl Iterator<Item = impl Serialize>,
    closing: &str,
) -> io::Result<()> {
    write!(out, "{opening}[")?;
    let mut line = Vec::new();
    for (at, item) in items.enumerate() {
        line.clear();
        line.extend_from_slice(if at == 0 { b"\n" } else { b",\n" });
        write_serialized(&mut line, &item);
        out.write_all(&line)?;
    }
    writeln!(out, "\n]{closing}")
}
