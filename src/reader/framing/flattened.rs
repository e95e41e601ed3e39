//! Detects a flattened line, which holds many entries because its line breaks were lost, and tells it from an
//! entry that only quotes a header.

use crate::syntax::header::{LONGEST_HEADER, Padding, header};

/// A headerless line shorter than this is not searched for embedded headers, to keep intact logs fast.
pub(super) const SUSPICIOUS_LEN: usize = 4096;
/// How etcd's client starts the JSON lines that it writes between klog's.
const ETCD_CLIENT_LINE: &[u8] = b"{\"level\":\"";

/// Whether a line has swallowed the lines after it. `alone` says that no other line near the
/// start of the input holds a header.
pub(super) fn is_flattened(line: &[u8], alone: bool) -> bool {
    let leading = leading_padding(line);
    let suspicious = match leading {
        Some(padding) => padding == Padding::Collapsed,
        None => line.len() >= SUSPICIOUS_LEN,
    };
    if !suspicious && !alone {
        return false;
    }
    let mut headers = leading.into_iter().chain(embedded_paddings(line));
    let further_needed = match (headers.next(), alone) {
        (Some(Padding::Collapsed), true) => 1,
        (Some(Padding::Collapsed), false) | (Some(Padding::Unknown), true) => 2,
        (Some(Padding::Kept), true) => 3,
        _ => return false,
    };
    headers.take(further_needed).count() == further_needed
}

pub(crate) fn holds_header(line: &[u8]) -> bool {
    leading_padding(line).or_else(|| embedded_paddings(line).next()).is_some()
}

/// Whether an entry starts right here in a flattened line.
pub(super) fn starts_entry(text: &[u8]) -> bool {
    leading_padding(text).is_some() || text.starts_with(ETCD_CLIENT_LINE)
}

fn leading_padding(text: &[u8]) -> Option<Padding> {
    header(&text[..text.len().min(LONGEST_HEADER)]).map(|header| header.padding)
}

fn embedded_paddings(line: &[u8]) -> impl Iterator<Item = Padding> {
    memchr::memchr2_iter(b' ', b'\r', line).filter_map(|at| leading_padding(&line[at + 1..]))
}
