//! How the kubelet, logrotate and their like name a log's files.

use std::path::Path;

const COMPRESSED: [&str; 4] = [".gz", ".zst", ".xz", ".bz2"];
/// A number with this many digits is a date, and a shorter one a count.
const DATE_DIGITS: usize = 8;

/// A container's restart count, from the kubelet's name for its log: 1 for `1.log`.
pub(super) fn restart_count(path: &Path) -> Option<u32> {
    path.file_name()?.to_str()?.strip_suffix(".log")?.parse().ok()
}

pub(super) fn uncompressed_name(name: &str) -> &str {
    COMPRESSED.iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

/// `Some` if `name` is that of a rotated file of `log`: `api.log.1.gz`, `api.log-20240304` or
/// `api-2024-03-04t09-15-02.000.log`, but not `api-2.log`, which may be another server's. A newer
/// file has a higher number.
pub(super) fn rotation_number(name: &str, log: &str) -> Option<i128> {
    let number = |text: &str, fewest_digits: usize| {
        let digits = String::from_iter(text.chars().filter(char::is_ascii_digit));
        let fits = text.starts_with(['.', '-', '_'])
            && text.bytes().all(|byte| byte.is_ascii_digit() || b".-_T".contains(&byte))
            && digits.len() >= fewest_digits;
        let number: i128 = digits.parse().ok().filter(|_| fits)?;
        Some(if digits.len() < DATE_DIGITS { -number } else { number })
    };
    let (name, (stem, extension)) =
        (uncompressed_name(name), log.split_at(log.rfind('.').unwrap_or(log.len())));
    let suffixed = name.strip_prefix(log).and_then(|suffix| number(suffix, 1));
    suffixed.or_else(|| number(name.strip_prefix(stem)?.strip_suffix(extension)?, DATE_DIGITS))
}

/// The name that a file had before it was rotated, if it seems to have been.
pub(super) fn live_name(name: &str) -> Option<String> {
    let name = uncompressed_name(name);
    let extension = &name[name.rfind('.').unwrap_or(name.len())..];
    let stems = || name.match_indices(['.', '-', '_']).map(|(at, _)| &name[..at]);
    let candidates = stems().map(str::to_owned).chain(stems().map(|stem| format!("{stem}{extension}")));
    // In `api-1-20240304.log`, the 1 belongs to the server and the year starts the date.
    let starts_well = |live: &String| {
        let own = live.bytes().zip(name.bytes()).take_while(|(a, b)| a == b).count();
        let rest = &name[name.floor_char_boundary(own)..];
        rest.len() < DATE_DIGITS
            || rest.trim_start_matches(['.', '-', '_']).bytes().take(4).all(|byte| byte.is_ascii_digit())
    };
    candidates.filter(starts_well).find(|live| rotation_number(name, live).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_rotated_logs_from_other_neighbours() {
        for (name, live) in [
            ("api.log.1", Some("api.log")),
            ("api.log.12.gz", Some("api.log")),
            ("api.log-20240304", Some("api.log")),
            ("0.log.20240304-091502.gz", Some("0.log")),
            ("api-2024-03-04T09-15-02.000.log.gz", Some("api.log")),
            ("api-1-20240304.log", Some("api-1.log")),
            ("api-2.log", None),
            ("api.log.state", None),
        ] {
            assert_eq!(live_name(name).as_deref(), live, "{name}");
        }
    }

    #[test]
    fn counts_run_backwards_and_dates_forwards() {
        let number = |name| rotation_number(name, "api.log").unwrap();
        assert!(number("api.log.10.gz") < number("api.log.9"));
        assert!(number("api.log-20231231") < number("api.log-20240101.gz"));
    }
}
