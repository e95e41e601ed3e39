//! Numbers and times as people read them, the same on the page and in a terminal.

use std::borrow::Cow;

use crate::time::{HOUR, MILLISECOND, MINUTE, MONTH_NAMES, SECOND, Timestamp, date_of};

pub(crate) const NO_REQUESTS: &str = "This log shows no requests, which does not mean that the server was fast. \
    Only calls over 500 ms print a Trace block, and from Kubernetes 1.31 only at -v=2 or above. At -v=3 every \
    request prints a line, and an audit log has them all too.";

/// Needs the right to update the path, and lasts until the server restarts.
pub(crate) const RAISE_VERBOSITY: &str = "printf 2 | kubectl replace --raw /debug/flags/v -f -";

/// `1,198`
pub(crate) fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 entry`, `1,198 entries`
pub(crate) fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// `1,198 entries · 30 traces`
pub(crate) fn headline(entries: u64, traces: u64) -> String {
    format!("{} · {}", counted(entries, "entry", "entries"), counted(traces, "trace", "traces"))
}

/// `1,024 MB`
pub(crate) fn megabytes(bytes: u64) -> String {
    format!("{} MB", grouped(bytes / 1_000_000))
}

/// About three digits, truncated as the log truncates them: `598 ms`, `2.57 s`, `2 min 55 s`.
pub(crate) fn duration(micros: i64) -> String {
    match micros {
        ..0 => format!("−{}", duration(micros.saturating_neg())),
        0 => "0 ms".to_owned(),
        1..MILLISECOND => format!("{micros} µs"),
        MILLISECOND..SECOND => format!("{} ms", micros / MILLISECOND),
        SECOND..MINUTE => format!("{}.{:02} s", micros / SECOND, micros % SECOND / 10_000),
        MINUTE..HOUR => format!("{} min {} s", micros / MINUTE, micros % MINUTE / SECOND),
        _ => format!("{} h {} min", micros / HOUR, micros % HOUR / MINUTE),
    }
}

/// `2.574838 s`
pub(crate) fn exact_duration(micros: i64) -> String {
    format!("{}.{:06} s", micros / SECOND, micros % SECOND)
}

/// `06:02:10.48`, with up to six decimals.
pub(crate) fn clock(time: i64, decimals: usize) -> String {
    let end = if decimals == 0 { 19 } else { 20 + decimals.min(6) };
    Timestamp(time).to_string()[11..end].to_owned()
}

/// `20 May 2026`
pub(crate) fn date(time: i64) -> String {
    let date = date_of(time);
    format!("{} {} {}", date.day(), MONTH_NAMES[date.month() as usize - 1], date.year())
}

/// At most `limit` bytes of `text`, with `…` when some are missing.
pub(crate) fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}…", &text[..text.floor_char_boundary(limit)]))
}

/// Log text and file names can hold escape codes; this spells them out.
pub(crate) fn printable(text: &str) -> String {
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

/// `97%`. Only nothing is `0%`, and only everything is `100%`.
pub(crate) fn percent(part: i64, whole: i64) -> String {
    match (part as f64 * 100.0 / whole.max(1) as f64).round() as i64 {
        0 if part > 0 => "<1%".to_owned(),
        100 if part < whole => ">99%".to_owned(),
        percent => format!("{percent}%"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_numbers() {
        assert_eq!(headline(1_001_198, 1), "1,001,198 entries · 1 trace");
        assert_eq!(
            [80, 598_280, 2_574_838, 175_000_000, -3_000].map(duration),
            ["80 µs", "598 ms", "2.57 s", "2 min 55 s", "−3 ms"]
        );
        assert_eq!(
            [0, 1, 500, 999, 1000].map(|part| percent(part, 1000)),
            ["0%", "<1%", "50%", ">99%", "100%"]
        );
    }
}
