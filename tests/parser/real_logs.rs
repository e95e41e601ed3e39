//! Logs that are not ours to ship, checked when they are at hand.

use crate::harness::{Log, flatten, options, read_chunks};
use crate::properties::assert_consistent;
use crate::support::outside_log;

fn read(bytes: &[u8]) -> Log {
    read_chunks(bytes.chunks(4099), options()).unwrap()
}

#[test]
fn cluster_logs_give_their_known_values() {
    let known = [
        ("may-20-flat.log", [291, 254, 33, 4, 121, 86, 65], "1983474489", 2_574_838),
        ("jun-11.log", [198, 163, 33, 2, 30, 34, 17], "413444136", 1_214_022),
        ("apr-20-flat.log", [174, 139, 33, 2, 6, 4, 2], "1078080930", 607_358),
        ("oct-14-flat.log", [174, 138, 33, 3, 4, 6, 3], "131828683", 949_617),
        ("mar-20.log", [166, 133, 31, 2, 28, 28, 14], "315959415", 1_861_929),
    ];
    let Some(folder) = outside_log("clusters") else { return };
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

#[test]
fn every_trace_in_the_text_recordings_is_complete() {
    let Some(folder) = outside_log("recorded") else { return };
    for run in std::fs::read_dir(folder).unwrap().map(|run| run.unwrap().path()) {
        if !run.to_string_lossy().ends_with("json") {
            let text = std::fs::read_to_string(run.join("apiserver.log")).unwrap();
            let log = read(text.as_bytes());
            let complete = log.traces().into_iter().filter(|trace| trace["complete"] == true).count();
            assert_eq!(complete, text.matches("(total time: ").count(), "{run:?}");
            assert_consistent(&log);
        }
    }
}
