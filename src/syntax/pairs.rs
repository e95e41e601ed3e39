//! Structured messages: `"Sync failed" pod="shop/web" tries=3`.

use std::borrow::Cow;

use nom::Parser;
use nom::bytes::complete::take_while_m_n;
use nom::sequence::delimited;

use super::fields::{Field, number_repeats};
use super::quoted::{closing_quote, quoted};
use super::scalar::byte;
use crate::base::scan;

const USUAL_COUNT: usize = 16;

/// Splits a structured message from its pairs. Returns `None` for free text, which can also
/// start with a quote. Lines that follow the last pair stay in the message.
pub(crate) fn structured(body: &str) -> Option<(Cow<'_, str>, Vec<Field<'_>>)> {
    // Kubernetes 1.18 prints httplog's pairs with no message before them, and a colon after.
    if matches!(body.as_bytes(), [b'v', rest @ ..] if rest.starts_with(b"erb=\"")) {
        let (fields, rest) = pairs_without_message(body);
        return Some((
            Cow::Owned(format!("HTTP{}", rest.strip_prefix(':').unwrap_or(rest).trim_start_matches(' '))),
            fields,
        ));
    }
    let (mut message, rest) = quoted(body)?;
    let (fields, rest) = pairs(rest, key(rest));
    let rest = rest.trim_start_matches(' ');
    if rest.starts_with('\n') {
        message.to_mut().push_str(rest);
    } else if !rest.is_empty() {
        return None;
    }
    Some((message, fields))
}

/// Reads pairs that have no message before them. Also returns the text after the last pair.
pub(super) fn pairs_without_message(text: &str) -> (Vec<Field<'_>>, &str) {
    pairs(text, text.split_once('='))
}

/// Reads pairs until none follows. `next` is the first key, and the text from its value on.
fn pairs<'a>(mut rest: &'a str, mut next: Option<(&'a str, &'a str)>) -> (Vec<Field<'a>>, &'a str) {
    let mut fields = Vec::with_capacity(if next.is_some() { USUAL_COUNT } else { 0 });
    while let Some((name, at_value)) = next {
        let (value, after) = value(at_value);
        fields.push(Field::new(name, value));
        (rest, next) = (after, key(after));
    }
    number_repeats(&mut fields);
    (fields, rest)
}

/// Reads ` key=`.
fn key(text: &str) -> Option<(&str, &str)> {
    static IN_KEY: [bool; 256] = scan::alphanumeric_and(b"_-./");
    let key_byte = |byte: u8| IN_KEY[usize::from(byte)];
    let (_, key) =
        delimited(byte(b' '), take_while_m_n(1, 128, key_byte), byte(b'=')).parse(text.as_bytes()).ok()?;
    Some((&text[1..=key.len()], &text[key.len() + 2..]))
}

fn value(text: &str) -> (Cow<'_, str>, &str) {
    if text.starts_with('"') {
        // A string that was cut short takes all that is left.
        return quoted(text).unwrap_or((Cow::Borrowed(text), ""));
    }
    if let Some(lines) = text.strip_prefix("<\n") {
        return indented(lines);
    }
    if let Some(flat) = text.strip_prefix('<').filter(|rest| rest.starts_with(' ')) {
        return flattened(flat);
    }
    let (value, rest) = text.split_at(unquoted_len(text));
    (Cow::Borrowed(value), rest)
}

/// Reads klog's multi-line value: tab-indented lines up to ` >`.
fn indented(mut rest: &str) -> (Cow<'_, str>, &str) {
    let mut lines = Vec::new();
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix(" >") {
            rest = after;
            break;
        }
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        lines.push(line.strip_prefix('\t').unwrap_or(line));
        rest = after;
    }
    (Cow::Owned(lines.join("\n")), rest)
}

/// Reads klog's multi-line value (`< … >`) in a log that has lost its line breaks.
fn flattened(text: &str) -> (Cow<'_, str>, &str) {
    let closes = |&at: &usize| at + 2 == text.len() || key(&text[at + 2..]).is_some();
    match memchr::memmem::find_iter(text.as_bytes(), " >").find(closes) {
        Some(at) => (Cow::Borrowed(text[..at].trim_ascii_start()), &text[at + 2..]),
        None => (Cow::Borrowed(text.trim_ascii_start()), ""),
    }
}

/// The length of an unquoted value: a number, JSON or Go's `%+v`, which may hold spaces. It runs to the next
/// key outside brackets, or to the end of the line.
fn unquoted_len(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut depth = 0_usize;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'{' | b'[' | b'(' => depth += 1,
            b'}' | b']' | b')' => depth = depth.saturating_sub(1),
            b'"' if depth > 0 => match closing_quote(&bytes[at + 1..]) {
                Some((len, _)) => at += len + 1,
                None => return bytes.len(),
            },
            b'\n' if depth == 0 => return at,
            b' ' if depth == 0 && key(&text[at..]).is_some() => return at,
            _ => {}
        }
        at += 1;
    }
    bytes.len()
}
