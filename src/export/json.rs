//! Entries and traces as JSON.
//!
//! Written directly, not through `serde`: this runs once per record inside a log shipper's wasm
//! interpreter, where text must be copied in bulk.

use crate::parse::Field;
use crate::parse::entry::Entry;
use crate::parse::trace::{Child, ChildKind, Trace};
use crate::time::Timestamp;

impl Entry<'_> {
    /// Appends the entry to `out` as one JSON object on one line, as `klogscope entries` prints it.
    pub fn write_json(&self, out: &mut Vec<u8>) {
        let (message, fields) = self.message_and_fields();
        raw(out, "{\"time\":");
        or_null(out, self.time(), time);
        raw(out, ",\"severity\":");
        or_null(out, self.severity(), |out, severity| word(out, severity.name()));
        raw(out, ",\"pid\":");
        or_null(out, self.pid(), |out, pid| integer(out, pid as i64));
        raw(out, ",\"source\":");
        or_null(out, self.source(), string);
        raw(out, ",\"component\":");
        word(out, self.component().name());
        raw(out, ",\"message\":");
        string(out, &message);
        raw(out, ",\"fields\":");
        object(out, &fields);
        if let Some(trace) = self.trace() {
            raw(out, ",\"trace\":");
            trace.write_json(out);
        }
        out.push(b'}');
    }
}

impl Trace<'_> {
    /// Appends the trace to `out` as one JSON object on one line, as `klogscope traces` prints it.
    pub fn write_json(&self, out: &mut Vec<u8>) {
        raw(out, "{\"id\":");
        word(out, self.id());
        raw(out, ",\"name\":");
        string(out, self.name());
        raw(out, ",\"start\":");
        or_null(out, self.start(), time);
        raw(out, ",\"duration_us\":");
        integer(out, self.duration_us());
        raw(
            out,
            if self.is_complete() {
                ",\"complete\":true,\"fields\":"
            } else {
                ",\"complete\":false,\"fields\":"
            },
        );
        object(out, &self.fields());
        raw(out, ",\"children\":");
        array(out, self.children(), child);
        if !self.unread().is_empty() {
            raw(out, ",\"unread\":");
            array(out, self.unread(), |out, text| string(out, text));
        }
        out.push(b'}');
    }
}

fn child(out: &mut Vec<u8>, item: &Child<'_>) {
    let is_span = item.kind() == ChildKind::Span;
    raw(out, if is_span { "{\"kind\":\"span\",\"name\":" } else { "{\"kind\":\"step\",\"name\":" });
    string(out, item.name());
    raw(out, ",\"start\":");
    time(out, item.start());
    raw(out, ",\"duration_us\":");
    integer(out, item.duration_us());
    raw(out, ",\"printed_us\":");
    integer(out, item.printed_us());
    raw(out, ",\"fields\":");
    object(out, &item.fields());
    if is_span {
        raw(
            out,
            if item.is_end_estimated() { ",\"end_estimated\":true" } else { ",\"end_estimated\":false" },
        );
        raw(out, ",\"children\":");
        array(out, item.children(), child);
    }
    out.push(b'}');
}

#[inline]
fn raw(out: &mut Vec<u8>, json: &str) {
    out.extend_from_slice(json.as_bytes());
}

/// A string known to need no escaping.
fn word(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    raw(out, text);
    out.push(b'"');
}

fn or_null<T>(out: &mut Vec<u8>, value: Option<T>, write: impl FnOnce(&mut Vec<u8>, T)) {
    match value {
        Some(value) => write(out, value),
        None => raw(out, "null"),
    }
}

fn time(out: &mut Vec<u8>, time: Timestamp) {
    out.push(b'"');
    out.extend_from_slice(&time.rfc3339());
    out.push(b'"');
}

fn integer(out: &mut Vec<u8>, number: i64) {
    raw(out, itoa::Buffer::new().format(number));
}

fn array<T>(out: &mut Vec<u8>, items: &[T], write: impl Fn(&mut Vec<u8>, &T)) {
    out.push(b'[');
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(out, item);
    }
    out.push(b']');
}

fn object(out: &mut Vec<u8>, fields: &[Field<'_>]) {
    out.push(b'{');
    for (index, field) in fields.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        // The grammars allow no character in a key that would need escaping.
        word(out, &field.key);
        out.push(b':');
        string(out, &field.value);
    }
    out.push(b'}');
}

/// Escapes every control character, not only those that JSON demands, so that the output is
/// safe on a terminal.
pub(crate) fn string(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    let mut rest = text.as_bytes();
    loop {
        let (plain, special) = rest.split_at(plain_len(rest));
        out.extend_from_slice(plain);
        rest = match special {
            [] => break,
            [0xc2, control @ 0x80..=0x9f, rest @ ..] | [control @ ..=0x7f, rest @ ..] => {
                escape(out, *control);
                rest
            }
            [non_ascii, rest @ ..] => {
                out.push(*non_ascii);
                rest
            }
        };
    }
    out.push(b'"');
}

/// How many leading bytes are printable ASCII other than `"` and `\`, tested eight at a time.
fn plain_len(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let equal_to = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
        let flagged = (word.wrapping_sub(ONES * 0x20)
            | word.wrapping_add(ONES)
            | word
            | equal_to(b'"')
            | equal_to(b'\\'))
            & (ONES << 7);
        if flagged != 0 {
            return index * 8 + flagged.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8
        + tail.iter().take_while(|&&b| matches!(b, b' '..=b'~') && b != b'"' && b != b'\\').count()
}

fn escape(out: &mut Vec<u8>, byte: u8) {
    const HEX: &[u8; 16] = b"0123456789abcdef";
    match byte {
        b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
        b'\n' => raw(out, "\\n"),
        b'\t' => raw(out, "\\t"),
        _ => out.extend_from_slice(&[
            b'\\',
            b'u',
            b'0',
            b'0',
            HEX[usize::from(byte >> 4)],
            HEX[usize::from(byte & 15)],
        ]),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn strings_round_trip_without_control_characters(text in "(?s)([ -~]{0,12}[\\x00-\\xff\"\\\\😀])*") {
            let mut out = Vec::new();
            super::string(&mut out, &text);
            let json = String::from_utf8(out).unwrap();
            prop_assert!(!json.chars().any(char::is_control));
            prop_assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
        }
    }
}
