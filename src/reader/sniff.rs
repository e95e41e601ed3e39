//! Names what an input seems to be when it is not a log.

use super::framing::flattened::holds_header;

/// How many leading bytes are kept to describe an input that is not a log.
pub(crate) const SNIFFED_LEN: usize = 4096;

const SIGNATURES: [(usize, &[u8], &str); 12] = [
    (0, b"\xfd7zXZ\0", "xz data. Unpack it first"),
    (4, b"1AY&SY", "bzip2 data. Unpack it first"),
    (0, b"7z\xbc\xaf", "a 7z archive. Unpack it first"),
    (0, b"\xff\xfe\0\0", "UTF-32 text. Save it as UTF-8 first"),
    (0, b"\0\0\xfe\xff", "UTF-32 text. Save it as UTF-8 first"),
    (0, b"{\\rtf", "rich text. Save it as plain text first"),
    (0, b"LPKSHHRH", "a binary journal. Print it with journalctl --file first"),
    (0, b"\x89PNG", "a PNG image"),
    (0, b"\xff\xd8\xff", "a JPEG image"),
    (0, b"%PDF-", "a PDF document"),
    (0, b"\x7fELF", "a program"),
    (0, b"SQLite format 3\0", "an SQLite database"),
];

/// The input holds nothing that klogscope recognises, or more than its limits allow. The message
/// says which, and names what the input seems to be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotALog(String);

impl NotALog {
    pub(crate) fn over_limit(what: &str) -> Self {
        Self(format!(
            "Reading stopped: the input holds {what}, which is the limit. Unpack the part that you need."
        ))
    }

    pub(crate) fn unpacked_without_entry() -> Self {
        Self::over_limit("a packed file with no entry in its first 256 MiB")
    }

    pub(crate) fn seems(what: &str) -> Self {
        Self(format!("No log entries found: this looks like {what}."))
    }
}

/// Refuses a format whose signature rules out a log, so that the rest need not be read.
pub(crate) fn check_signature(start: &[u8]) -> Result<(), NotALog> {
    signature(start).map_or(Ok(()), |what| Err(NotALog::seems(what)))
}

fn signature(start: &[u8]) -> Option<&'static str> {
    let signed = |(at, signature, _): &(usize, &[u8], &str)| {
        start.get(*at..).is_some_and(|rest| rest.starts_with(signature))
    };
    SIGNATURES.into_iter().find(signed).map(|(.., what)| what)
}

/// Whether a file that starts like this may be a log that has to be unpacked or converted first.
pub(crate) fn may_hold_log(start: &[u8]) -> bool {
    signature(start).is_some_and(|what| what.ends_with(" first")) || holds_header(start)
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
        Some(b'{' | b'[') if contains("\":") => "JSON without log entries",
        _ if holds_header(text) => "klog lines behind an unknown prefix. Remove the prefixes first",
        _ if contains("\":") && (contains("\n[") || contains("\n{")) => {
            "JSON after other text. Remove that text first"
        }
        Some(b'<') => "HTML or XML",
        _ if contains("apiVersion:") => "a Kubernetes manifest",
        _ => "text without klog lines, which start like \"I0304 09:15:02.000417  1 demo.go:42]\"",
    })
}
