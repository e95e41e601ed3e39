//! Entries that are not klog text, and Trace blocks of other shapes.

use serde_json::json;

use crate::harness::{block, line, read};

#[test]
fn a_json_entry_gives_its_header_and_fields() {
    let text = r#"{"ts":1709543702000.4172,"caller":"app/demo.go:42","msg":"Sync failed\n","v":0,"pod":{"name":"web"},"a\"b":3}
{"ts":1709543703000,"caller":"app/demo.go:43","msg":"Oops","err":"no \u00e9"}"#;
    let log = read(text);
    let first = json!({"time": "2024-03-04T09:15:02.000417Z", "severity": "info", "pid": null, "source": "app/demo.go:42",
        "component": "other", "message": "Sync failed", "fields": {"v": "0", "pod": "{\"name\":\"web\"}", "a\"b": "3"}});
    assert_eq!(
        (&log.entries[0], &log.entries[1]["severity"], &log.entries[1]["fields"]["err"]),
        (&first, &json!("error"), &json!("no é"))
    );
    assert!(log.notes.is_empty(), "{:?}", log.notes);
}

#[test]
fn a_trace_in_json_is_moved_from_its_local_clock_to_utc() {
    let text = block("\"Get\"", 600, &["---\"About to write a response\" 500ms (09:15:01.500)"]);
    let log = read(
        json!({"ts": 1_709_523_901_600_u64, "msg": text.split_once("] ").unwrap().1, "v": 0}).to_string(),
    );
    assert_eq!(
        (&log.traces()[0]["start"], log.outline()),
        (&json!("2024-03-04T03:45:01.000000Z"), vec!["About to write a response 0..500".to_owned()])
    );
}

#[test]
fn a_block_whose_header_was_replaced_or_stripped_is_whole() {
    let text = block("\"Reflector ListAndWatch\" name:a.go:1", 600, &[]);
    for prefix in ["", "[INFO] plugin/kubernetes: ", "2024/03/04 09:15:01 "] {
        let log = read(line("before") + prefix + text.split_once("] ").unwrap().1);
        assert_eq!(log.traces(), read(&text).traces(), "{prefix}");
        assert_eq!(log.column("time")[1], "2024-03-04T09:15:01.600000Z");
    }
}

#[test]
fn a_repeated_id_gives_a_trace_each_time() {
    let old = "I0304 09:15:02.000000       1 trace.go:76] Trace[7]: \"Get /api/v1/nodes/a\" (started: 2019-03-04 09:15:01 +0000 UTC) (total time: 1s):\n";
    let log = read([old, old, old.split_once("] ").unwrap().1].concat());
    assert_eq!(Vec::from_iter(log.traces().iter().map(|trace| trace["complete"] == true)), [true; 3]);
}

#[test]
fn etcd_gives_entries_and_traces_of_its_own() {
    let text = r#"2024-03-04 09:15:01.000001 W | wal: sync duration of 1.2s, expected less than 1s
raft2024/03/04 09:15:02 INFO: a became leader at term 3
{"level":"info","ts":"2024-03-04T09:15:03.5Z","caller":"traceutil/trace.go:171","msg":"trace[9] range","duration":"500ms","steps":["trace[9] 'agreement'  (duration: 300ms)","trace[9] 'range keys'  (duration: 150ms)"]}"#;
    let log = read(text);
    assert_eq!(
        (log.column("severity"), log.column("component")),
        (vec!["warning", "info", "info"], vec!["storage"; 3])
    );
    let trace = &log.entries[2]["etcd_trace"];
    assert_eq!(
        (&trace["id"], &trace["start"], &trace["duration_us"]),
        (&json!("9"), &json!("2024-03-04T09:15:03.000000Z"), &json!(500_000))
    );
    assert_eq!(
        (&trace["children"][1]["name"], &trace["children"][1]["start"]),
        (&json!("range keys"), &json!("2024-03-04T09:15:03.300000Z"))
    );
    assert!(log.traces().is_empty());
}

#[test]
fn an_audit_event_is_flattened_also_when_it_is_printed_over_many_lines() {
    let event = json!({"kind": "Event", "auditID": "a", "verb": "list", "requestURI": "/api/v1/pods", "user": {"username": "ci"},
        "annotations": {"x/y": "z"}, "stageTimestamp": "2024-03-04T09:15:02.000417Z"});
    for text in [event.to_string(), format!("{event:#}"), format!("{:#}", json!({"items": [event]}))] {
        let log = read(text);
        assert_eq!(
            (log.column("message"), log.column("time")),
            (vec!["list /api/v1/pods"], vec!["2024-03-04T09:15:02.000417Z"])
        );
        assert_eq!(
            (&log.entries[0]["fields"]["user.username"], &log.entries[0]["fields"]["x/y"]),
            (&json!("ci"), &json!("z"))
        );
    }
}

#[test]
fn a_goroutine_dump_is_one_entry() {
    let dump = "goroutine 5 [running]:\nmain.f()\n\t/src/a.go:3 +0x1\n\ngoroutine 6 [select, 2 minutes]:\nmain.g()\n\t/src/a.go:9";
    let json = "{\"ts\":1709543702000,\"msg\":\"lost\"}\n";
    assert_eq!(read(format!("{json}{dump}\n{json}")).column("message"), ["lost", dump, "lost"]);
    assert_eq!(read(line(&format!("lost\n{dump}"))).entries.len(), 1);
    assert_eq!(read(format!("{}panic: oh\n\n{dump}", line("x"))).column("severity"), ["info", "fatal"]);
}

#[test]
fn logrus_and_the_etcd_client_end_a_message_and_date_the_log() {
    let client = r#"{"level":"warn","ts":"2021-03-04T09:15:03.000+0530","logger":"etcd-client","caller":"v3/retry_interceptor.go:62","msg":"retrying"}"#;
    let log = read(format!(
        "{}{client}\ntime=\"2021-03-04T03:45:04Z\" level=info msg=\"Slow SQL\" took=2s\n",
        line("x")
    ));
    assert_eq!(
        log.column("time"),
        ["2021-03-04T03:45:02.000417Z", "2021-03-04T03:45:03.000000Z", "2021-03-04T03:45:04.000000Z"]
    );
    assert_eq!((log.column("message")[2], &log.entries[2]["fields"]), ("Slow SQL", &json!({"took": "2s"})));
}
