//! Undoes what terminals, chats and issue trackers do to a pasted log.

use super::{Unwrapped, without_line_break};

/// Removes ANSI escape sequences from anywhere in the line.
pub(super) fn colours(line: &[u8]) -> Option<Unwrapped<'_>> {
    let mut pieces = memchr::memchr(0x1b, line).map(|_| line.split(|&byte| byte == 0x1b))?;
    let mut text = pieces.next()?.to_vec();
    for piece in pieces {
        let parameters = piece.iter().skip(1).take_while(|byte| matches!(byte, b'0'..=b'?')).count();
        match (piece.first(), piece.get(parameters + 1)) {
            (Some(b'['), Some(b'@'..=b'~')) => text.extend_from_slice(&piece[parameters + 2..]),
            _ => text.extend([&[0x1b], piece].concat()),
        }
    }
    (text.len() < line.len()).then(|| Unwrapped::from_text(text))
}

/// Restores plain spaces, since browsers keep a run of spaces by making them no-break spaces.
pub(super) fn odd_spaces(line: &[u8]) -> Option<Unwrapped<'_>> {
    let text = memchr::memchr3(0xa0, 0xaf, 0x8b, line).and_then(|_| str::from_utf8(line).ok())?;
    let plain = text.replace(['\u{a0}', '\u{202f}'], " ").replace('\u{200b}', "");
    (plain.len() < line.len()).then(|| Unwrapped::from_text(plain.into_bytes()))
}

/// `> text`
pub(super) fn quotation(line: &[u8]) -> Option<Unwrapped<'_>> {
    let text = line.strip_prefix(b">")?;
    Some(Unwrapped::from_text(text.strip_prefix(b" ").unwrap_or(text)))
}

/// Removes backticks that stand on the same line as the text.
pub(super) fn code(line: &[u8]) -> Option<Unwrapped<'_>> {
    let mut text = without_line_break(line).strip_prefix(b"`")?;
    while let [b'`', rest @ ..] | [rest @ .., b'`'] = text {
        text = rest;
    }
    Some(Unwrapped::from_text(text))
}

/// `* text`, as older minikubes print.
pub(super) fn bullet(line: &[u8]) -> Option<Unwrapped<'_>> {
    line.strip_prefix(b"* ").map(Unwrapped::from_text)
}

/// Removes one level of indentation: a tab, or up to four spaces.
pub(super) fn indentation(line: &[u8]) -> Option<Unwrapped<'_>> {
    let len = if line.starts_with(b"\t") {
        1
    } else {
        line.iter().take(4).take_while(|&&byte| byte == b' ').count()
    };
    (len > 0).then(|| Unwrapped::from_text(&line[len..]))
}
