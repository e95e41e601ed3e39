//! Chrome trace JSON. Each client is a process. Slices on one thread must nest strictly, so a span that
//! overlaps another goes to another thread.

use std::collections::HashMap;
use std::io::{self, Write};

use serde_json::{Map, Value, json};

use super::selection::Selection;
use super::span_tree::{TreeSpan, span_tree, write_list};
use crate::base::time::MILLISECOND;

/// Siblings can overlap by this much through rounding alone, and are then trimmed instead of moved.
const ROUNDING: i64 = 2 * MILLISECOND;
/// Bounds the search for a free thread.
const THREADS_SEARCHED: usize = 512;

pub(super) fn write(selection: &Selection<'_>, out: &mut dyn Write) -> io::Result<()> {
    // For each client: its process id, and until when each of its threads is busy.
    let mut processes: HashMap<&str, (usize, Vec<i64>)> = HashMap::new();
    let events = selection.work().flat_map(|span| {
        let (client, next, mut events) = (selection.store.caller(span), processes.len() + 1, Vec::new());
        let (pid, threads) = processes.entry(client).or_insert((next, Vec::new()));
        if threads.is_empty() {
            events.push(json!({"ph": "M", "name": "process_name", "pid": pid, "tid": 0, "ts": 0, "cat": "__metadata", "args": {"name": client}}));
        }
        place(span_tree(selection.store, span), *pid, threads, &mut events);
        events
    });
    write_list(out, r#"{"displayTimeUnit":"ms","traceEvents":"#, events, "}")
}

fn place(span_tree: Vec<TreeSpan>, pid: usize, threads: &mut Vec<i64>, events: &mut Vec<Value>) {
    // For each span: its thread, and how far its children on that thread reach.
    let mut placed: Vec<(usize, i64)> = Vec::new();
    for TreeSpan { name, mut start, end, parent, tags } in span_tree {
        let beneath_parent =
            parent.filter(|&parent| placed[parent].1 <= start + ROUNDING && placed[parent].1 < end);
        let thread = match beneath_parent {
            Some(parent) => {
                start = start.max(std::mem::replace(&mut placed[parent].1, end));
                placed[parent].0
            }
            None => {
                let first = threads.len().saturating_sub(THREADS_SEARCHED);
                let free =
                    (first..threads.len()).find(|&thread| threads[thread] < start).unwrap_or(threads.len());
                if free == threads.len() {
                    threads.push(0);
                    events.push(json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": free + 1, "ts": 0, "cat": "__metadata", "args": {"name": format!("lane {}", free + 1)}}));
                }
                threads[free] = end;
                free
            }
        };
        placed.push((thread, start));
        let args = Map::from_iter(tags.iter().map(|(key, value)| ((*key).to_owned(), value.as_str().into())));
        events.push(json!({"ph": "X", "cat": "klogscope", "name": name, "pid": pid, "tid": thread + 1, "ts": start, "dur": end - start, "args": args}));
    }
}
