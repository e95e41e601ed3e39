//! Names what an input seems to be when it is not a log.

use super::flattened::holds_header;

/// How much of the input's start is enough to tell.
pub(crate) const SNIFFED_LEN: usize = 4096;

const SIGNATURES: [(usize, &[u8], &str); 14] = [
    (0, b"\x1f\x8b", "gzip data. Unpack it first"),
    (0, b"\x28\xb5\x2f\xfd", "zstd data. Unpack it first"),
    (0, b"\xfd7zXZ\0", "xz data. Unpack it first"),
    (4, b"1AY&SY", "bzip2 data. Unpack it first"),
    (0, b"PK\x03\x04", "a zip archive. Unpack it first"),
    (257, b"ustar\0", "a tar archive. Unpack it first"),
    (257, b"ustar  \0", "a tar archive. Unpack it first"),
    (0, b"\xff\xfe", "UTF-16 text. Save it as UTF-8 first"),
    (0, b"\xfe\xff", "UTF-16 text. Save it as UTF-8 first"),
    (0, b"\x89PNG", "a PNG image"),
    (0, b"\xff\xd8\xff", "a JPEG image"),
    (0, b"%PDF-", "a PDF document"),
    (0, b"\x7fELF", "a program"),
    (0, b"SQLite format 3\0", "an SQLite database"),
];

/// The input holds nothing that klogscope recognises. The message names what it seems to be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotALog(String);

impl NotALog {
    fn seems(what: &str) -> Self {
        Self(format!("No log entries found: this looks like {what}."))
    }
}

/// Refuses a format whose signature rules out a log, so that the rest need not be read.
pub(crate) fn check_signature(start: &[u8]) -> Result<(), NotALog> {
    let signed = |(at, signature, _): &&(usize, &[u8], &str)| {
        start.get(*at..).is_some_and(|rest| rest.starts_with(signature))
    };
    SIGNATURES.iter().find(signed).map_or(Ok(()), |(.., what)| Err(NotALog::seems(what)))
}

/// Describes an input that was read to its end without a recognised entry.
pub(crate) fn describe(start: &[u8]) -> NotALog {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii();
    let contains = |needle: &str| memchr::memmem::find(text, needle.as_bytes()).is_some();
    let control_bytes =
        text.iter().filter(|b| b.is_ascii_control() && !b.is_ascii_whitespace() && **b != 0x1b).count();
    NotALog::seems(match text.first() {
        None => return NotALog("No log entries found: it is empty.".to_owned()),
        _ if control_bytes * 50 > text.len() => "binary data",
        Some(b'{' | b'[') if contains("\"auditID\":") => "an audit log. Open the kube-apiserver's own log",
        Some(b'{' | b'[') if contains("\":") => "JSON, not klog text",
        _ if holds_header(text) => "klog lines with a prefix on each. Remove the prefixes first",
        Some(b'<') => "HTML or XML",
        _ if contains("apiVersion:") => "a Kubernetes manifest",
        _ => "text without klog lines, which start like \"I0304 09:15:02.000417  1 demo.go:42]\"",
    })
}
