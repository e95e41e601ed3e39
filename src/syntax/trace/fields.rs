//! Trace fields: `key:value` pairs joined by commas, with nothing escaped.

use crate::base::scan;
use crate::syntax::fields::{Field, number_repeats};

/// The key given to leading text that has no key of its own.
const KEYLESS: &str = "text";
const USUAL_COUNT: usize = 16;
const USUAL_KEY: usize = 12;
const LONGEST_KEY: usize = 40;
static IN_KEY: [bool; 256] = scan::alphanumeric_and(b"-_");

pub(crate) fn collect(text: &str) -> Vec<Field<'_>> {
    let mut fields = Vec::with_capacity(if text.is_empty() { 0 } else { USUAL_COUNT });
    fields.extend(pairs(text).map(|(key, value)| Field::new(key, value)));
    number_repeats(&mut fields);
    fields
}

#[inline]
pub(crate) fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    Pairs { rest: text, next_key: key_len(text.as_bytes()), agent_ends_at_verb: text.starts_with("accept:") }
}

struct Pairs<'a> {
    rest: &'a str,
    next_key: Option<usize>,
    /// From Kubernetes 1.26 a request's fields open with `accept` and close with `user-agent` and `verb`.
    /// Ending the agent at the last `verb` stops a client from forging fields through its user agent.
    agent_ends_at_verb: bool,
}

impl<'a> Iterator for Pairs<'a> {
    type Item = (&'a str, &'a str);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (key, tail) = match self.next_key {
            Some(len) => (&self.rest[..len], &self.rest[len + 1..]),
            None if self.rest.is_empty() => return None,
            None => (KEYLESS, self.rest),
        };
        let is_agent = key == "user-agent" && std::mem::take(&mut self.agent_ends_at_verb);
        let end = match is_agent.then(|| last_verb(tail.as_bytes())).flatten() {
            None => value_end(key, tail),
            end => end,
        };
        let value;
        (value, self.rest, self.next_key) = match end {
            Some((comma, key_len)) => (&tail[..comma], &tail[comma + 1..], Some(key_len)),
            None => (tail, "", None),
        };
        Some((key, value))
    }
}

/// Splits an unquoted step name from the fields after it.
pub(super) fn split_from_name(text: &str) -> (&str, &str) {
    let starts_field = |rest: &str| key_len(rest.as_bytes()).is_some_and(|len| is_known(&rest[..len]));
    let space =
        scan::find_map(b' ', text.as_bytes(), |space| starts_field(&text[space + 1..]).then_some(space));
    space.map_or((text, ""), |space| (&text[..space], &text[space + 1..]))
}

fn last_verb(text: &[u8]) -> Option<(usize, usize)> {
    let mut comma = scan::rfind(b',', text)?;
    while !text[comma..].starts_with(b",verb:") {
        comma = scan::rfind(b',', &text[..comma])?;
    }
    Some((comma, "verb".len()))
}

/// The length of the key in `key:…`.
#[inline(always)]
fn key_len(text: &[u8]) -> Option<usize> {
    let ends_key = |byte: &u8| !IN_KEY[usize::from(*byte)];
    // Over a fixed length the loop is unrolled, which halves its cost in an interpreter.
    let usual = match scan::word_len(text) {
        Some(len) => Some(len).filter(|&len| len < 16),
        None => text.first_chunk::<USUAL_KEY>().and_then(|start| start.iter().position(ends_key)),
    };
    let len = match usual {
        Some(len) => len,
        None => text.iter().take(LONGEST_KEY).position(ends_key)?,
    };
    (text[len] == b':' && text[0].is_ascii_alphabetic()).then_some(len)
}

/// Finds the comma that ends a value, and the length of the key after it. A free-text value may hold commas,
/// so only a known key ends it.
#[inline(always)]
fn value_end(key: &str, text: &str) -> Option<(usize, usize)> {
    scan::find_map(
        b',',
        text.as_bytes(),
        #[inline(always)]
        |comma| {
            let len = key_len(&text.as_bytes()[comma + 1..])?;
            (!holds_free_text(key) || is_known(&text[comma + 1..][..len])).then_some((comma, len))
        },
    )
}

#[inline(always)]
fn holds_free_text(key: &str) -> bool {
    matches!(key, "accept" | "user-agent" | "url" | "key" | "name" | "err" | "error")
}

fn is_known(key: &str) -> bool {
    matches!(
        key,
        "accept"
            | "api-group"
            | "api-version"
            | "audit-id"
            | "client"
            | "configuration"
            | "continue"
            | "count"
            | "encoder"
            | "err"
            | "error"
            | "group"
            | "key"
            | "len"
            | "limit"
            | "mediaType"
            | "method"
            | "name"
            | "namespace"
            | "operation"
            | "protocol"
            | "resource"
            | "resource-version"
            | "resourceVersion"
            | "resourceVersionMatch"
            | "scope"
            | "size"
            | "subresource"
            | "type"
            | "UID"
            | "url"
            | "user-agent"
            | "verb"
            | "webhook"
    )
}
