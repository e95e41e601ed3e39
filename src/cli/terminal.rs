//! Standard error: warnings and the progress bar.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressStyle};

/// Log text and file names can hold escape codes; this spells them out.
pub(super) fn printable(text: &str) -> String {
    let reorders_text = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || reorders_text(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

pub(super) fn warn(message: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "klogscope: {}", printable(message));
}

/// Draws only when standard error is a terminal.
pub(super) fn progress_bar(name: &str, len: Option<u64>) -> ProgressBar {
    let (bar, template) = match len {
        Some(len) => (ProgressBar::new(len), "{msg} {wide_bar} {decimal_bytes}/{decimal_total_bytes} {eta}"),
        None => (ProgressBar::new_spinner(), "{spinner} {msg} {decimal_bytes}"),
    };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.with_style(style).with_message(printable(name))
}

/// Appends `value` as JSON that is safe on a terminal, as entries and traces are.
pub(super) fn write_json(out: &mut Vec<u8>, value: &impl serde::Serialize) {
    let start = out.len();
    serde_json::to_writer(&mut *out, value).expect("plain data always serializes into memory");
    escape_controls(out, start);
}

/// Escapes the control characters that JSON lets stand in a string, in `json[start..]`.
pub(super) fn escape_controls(json: &mut Vec<u8>, start: usize) {
    if memchr::memchr2(0x7f, 0xc2, &json[start..]).is_none() {
        return;
    }
    for character in String::from_utf8_lossy(&json.split_off(start)).chars() {
        match character {
            '\u{7f}'..='\u{9f}' => {
                json.extend_from_slice(format!("\\u{:04x}", u32::from(character)).as_bytes())
            }
            _ => json.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
}
