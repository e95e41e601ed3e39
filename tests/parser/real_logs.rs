//! The logs of real servers: our own recordings, and other people's where they are at hand.

use std::path::{Path, PathBuf};

use crate::harness::{Log, flatten, options, read_chunks};
use crate::properties::assert_consistent;
use crate::support::{RECORDINGS, outside_log, recording};

fn read(bytes: &[u8]) -> Log {
    read_chunks(bytes.chunks(4099), options()).unwrap()
}

#[test]
#[ignore = "needs the logs in ../shared"]
fn outside_cluster_logs_give_their_known_values() {
    let known = [
        ("may-20-flat.log", [291, 254, 33, 4, 121, 86, 65], "1983474489", 2_574_838),
        ("jun-11.log", [198, 163, 33, 2, 30, 34, 17], "413444136", 1_214_022),
        ("apr-20-flat.log", [174, 139, 33, 2, 6, 4, 2], "1078080930", 607_358),
        ("oct-14-flat.log", [174, 138, 33, 3, 4, 6, 3], "131828683", 949_617),
        ("mar-20.log", [166, 133, 31, 2, 28, 28, 14], "315959415", 1_861_929),
    ];
    let folder = outside_log("clusters");
    for (name, counts, slowest_id, slowest_us) in known {
        let text = std::fs::read_to_string(folder.join(name)).unwrap();
        let log = read(text.as_bytes());
        let count = |key, value| log.column(key).iter().filter(|found| **found == value).count();
        let kinds = |kind| {
            serde_json::to_string(&log.entries).unwrap().matches(&format!("\"kind\":\"{kind}\"")).count()
        };
        let severities = ["info", "warning", "error"].map(|severity| count("severity", severity));
        let found =
            [&[log.entries.len()][..], &severities, &[log.traces().len(), kinds("step"), kinds("span")]]
                .concat();
        assert_eq!(found, counts, "{name}");

        let slowest = log.traces().into_iter().max_by_key(|trace| trace["duration_us"].as_i64()).unwrap();
        assert_eq!(
            (slowest["id"].as_str(), slowest["duration_us"].as_i64()),
            (Some(slowest_id), Some(slowest_us))
        );
        assert!(count("component", "other") * 20 <= log.entries.len(), "{name}");
        assert_eq!(read(flatten(&text).as_bytes()).traces(), log.traces(), "{name}");
        assert_consistent(&log);
    }
}

/// The id and the total of each Trace header, found by a plain search of the decoded text.
fn headers(bytes: &[u8]) -> Vec<(String, f64)> {
    let text = match bytes.strip_prefix(b"\xff\xfe") {
        Some(rest) => String::from_utf16_lossy(&Vec::from_iter(
            rest.as_chunks().0.iter().copied().map(u16::from_le_bytes),
        )),
        None => String::from_utf8_lossy(bytes).into_owned(),
    };
    let header = |line: &str| {
        let (start, total) = line.split_once("(total time: ")?;
        let total: jiff::SignedDuration = total.split_once(')')?.0.parse().ok()?;
        Some((start.split_once("Trace[")?.1.split_once(']')?.0.to_owned(), total.as_secs_f64() * 1e6))
    };
    text.lines().filter_map(header).collect()
}

#[test]
fn in_the_recordings_every_trace_header_becomes_one_trace_with_its_total() {
    let name = |packed: PathBuf| packed.file_name().unwrap().to_str().unwrap().replace(".tar.gz", "");
    let checked = files_in(RECORDINGS.as_ref()).map(|packed| check_traces(&recording(&name(packed)).path));
    assert!(checked.sum::<usize>() > 500);
}

#[test]
#[ignore = "needs the logs in ../shared"]
fn outside_public_logs_give_one_trace_for_each_header() {
    assert!(check_traces(&outside_log("public")) > 100);
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).unwrap().map(|item| item.unwrap().path())
}

/// Returns how many traces the folder's logs hold.
fn check_traces(folder: &Path) -> usize {
    let mut checked = 0;
    for path in files_in(folder).filter(|path| path.extension().is_some_and(|extension| extension == "log")) {
        let bytes = std::fs::read(&path).unwrap();
        let (log, mut expected) = (read(&bytes), headers(&bytes));
        let whole = log.traces().into_iter().filter(|trace| trace["name"] != "");
        let mut found =
            Vec::from_iter(whole.map(|trace| {
                (trace["id"].as_str().unwrap().to_owned(), trace["duration_us"].as_f64().unwrap())
            }));
        [&mut found, &mut expected]
            .into_iter()
            .for_each(|traces| traces.sort_by(|a, b| a.partial_cmp(b).unwrap()));
        assert_eq!(found.len(), expected.len(), "{path:?}");
        for (found, expected) in found.iter().zip(&expected) {
            // The header truncates to milliseconds what the END line gives exactly.
            assert!(
                found.0 == expected.0 && (-1.0..1000.0).contains(&(found.1 - expected.1)),
                "{path:?}: {found:?} for {expected:?}"
            );
        }
        assert!(
            log.traces().iter().all(|trace| trace["name"] == "" || trace["complete"] == true),
            "{path:?}"
        );
        assert_consistent(&log);
        checked += found.len();
    }
    checked
}
