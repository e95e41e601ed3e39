//! Trace fields: `key:value` pairs joined by commas, with nothing escaped.

use crate::parse::fields::{Field, number_repeats};

/// The key given to text that does not start with one.
const KEYLESS: &str = "text";
const LONGEST_KEY: usize = 40;

pub(super) fn collect(text: &str) -> Vec<Field<'_>> {
    let mut fields: Vec<_> = pairs(text).map(|(key, value)| Field::new(key, value)).collect();
    number_repeats(&mut fields);
    fields
}

pub(super) fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    // From 1.26 a request's fields open with `accept` and close with `user-agent` and `verb`.
    // Ending the agent at the last `verb` stops a client from forging fields with its name.
    let mut agent_ends_at_verb = text.starts_with("accept:");
    let mut rest = text;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (key, tail) = match key_len(rest.as_bytes()) {
            Some(len) => (&rest[..len], &rest[len + 1..]),
            None => (KEYLESS, rest),
        };
        let last_verb = (key == "user-agent" && std::mem::take(&mut agent_ends_at_verb))
            .then(|| last_verb(tail.as_bytes()))
            .flatten();
        let (value, after) = match last_verb.or_else(|| value_len(key, tail)) {
            Some(len) => (&tail[..len], &tail[len + 1..]),
            None => (tail, ""),
        };
        rest = after;
        Some((key, value))
    })
}

fn last_verb(text: &[u8]) -> Option<usize> {
    memchr::memrchr_iter(b',', text).find(|&comma| text[comma..].starts_with(b",verb:"))
}

/// The length of the key in `key:…`.
fn key_len(text: &[u8]) -> Option<usize> {
    let in_key = |b: &u8| b.is_ascii_alphanumeric() || matches!(b, b'-' | b'_');
    let len = text.iter().take(LONGEST_KEY).take_while(|b| in_key(b)).count();
    (text.get(len) == Some(&b':') && text[0].is_ascii_alphabetic()).then_some(len)
}

/// A value ends at a comma that a key follows. After free text, only a known key counts.
fn value_len(key: &str, text: &str) -> Option<usize> {
    memchr::memchr_iter(b',', text.as_bytes()).find(|&comma| {
        let after = &text[comma + 1..];
        key_len(after.as_bytes()).is_some_and(|len| !holds_free_text(key) || is_known(&after[..len]))
    })
}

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
