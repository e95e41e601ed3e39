//! Inputs with very many of something. Each gives the right result, or a note that names a limit.

use serde_json::Value;

use crate::exports::export;
use crate::harness::{POD, STORAGE, clock, httplog, line, object, run, start, trace};

/// A block as 1.25 and earlier print it, whose one step takes all its time.
fn old_block(heading: &str, step: &str, start: f64, end: f64) -> String {
    let ms = ((end - start) * 1000.0).round();
    let head = format!("Trace[1]: {heading} (04-Mar-2024 {}) (total time: {ms}ms):", clock(start));
    line('I', end, "trace", &head)
        + &format!("Trace[1]: ---\"{step}\" {ms}ms ({})\nTrace[1]: [{ms}ms] [{ms}ms] END\n", clock(end))
}

fn titles(log: &str) -> Vec<String> {
    let found = object(&["findings", "--json"], log);
    found["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["title"].as_str().unwrap().to_owned())
        .collect()
}

fn limit_notes(summary: &Value) -> Vec<&str> {
    let notes = summary["notes"].as_array().unwrap().iter().filter(|note| note["name"] == "limit_reached");
    notes.map(|note| note["message"].as_str().unwrap()).collect()
}

#[test]
fn every_storage_call_of_one_request_counts() {
    let call = |n: u32| {
        let heading = format!("\"GuaranteedUpdate etcd3\" audit-id:a,key:/pods/shop/p{n}");
        old_block(&heading, "Txn call completed", f64::from(n) / 2.0, f64::from(n + 1) / 2.0)
    };
    let log = String::from_iter((0..5000).map(call))
        + &old_block("\"Delete\" url:/api/v1/namespaces/shop/pods,audit-id:a", "x", 0.0, 2500.0)
        + &httplog(0.0, 2500.0, "DELETE /api/v1/namespaces/shop/pods", "kubectl", "audit-ID=\"a\" resp=504");
    let [request] = &run(&["requests"], &log).lines()[..] else { panic!("not one request") };
    assert_eq!(
        (&request["status"], &request["time_us"]["storage"]),
        (&504.into(), &2_500_000_000_i64.into())
    );
    assert_eq!(
        export("export --format folded", &log),
        "DELETE pods;GuaranteedUpdate etcd3;Txn call completed 2500000000\n"
    );
}

#[test]
fn like_requests_without_ids_are_each_joined_once() {
    let crowd = |count| {
        [
            old_block(
                "\"Call mutating webhook\" webhook:w,resource:/v1, Resource=pods,operation:UPDATE",
                "x",
                0.0,
                1.9,
            ),
            old_block(
                &format!("\"Update\" url:{POD},user-agent:a/v1"),
                "Object stored in database",
                0.0,
                2.0,
            ),
            httplog(0.0, 2.0, &format!("PUT {POD}"), "a", "resp=200"),
        ]
        .map(|text| text.repeat(count))
        .concat()
    };
    let summary = object(&["summary", "--json"], &crowd(300));
    assert_eq!(
        (&summary["requests"], &summary["time_us"]["webhook"]),
        (&300.into(), &(300 * 1_900_000).into())
    );
    assert!(limit_notes(&summary).is_empty());

    let beyond = httplog(0.0, 2.0, &format!("PUT {POD}"), "a", "resp=200").repeat(2100) + &crowd(1);
    assert!(limit_notes(&object(&["summary", "--json"], &beyond))[0].contains("2,048"));
}

#[test]
fn thousands_of_pods_change_nothing_for_the_servers() {
    let pod = |name: &str, text: &str| {
        String::from_iter(text.lines().map(|line| format!("[pod/{name}/c] {line}\n")))
    };
    let others =
        String::from_iter((0..2400).map(|n| pod(&format!("web-{n}"), &line('I', 0.0, "a", "hello"))));
    let servers =
        String::from_iter((0..3).map(|n| pod(&format!("api-{n}"), &start(f64::from(n) * 9.0, "v1.29.4"))));
    assert_eq!(titles(&(others.clone() + &servers)), [""; 0]);
    assert_eq!(object(&["startup", "--json"], &(others + &servers))["starts"][2]["process"], "api-2/c");
}

#[test]
fn blocks_and_fragments_of_thousands_of_pods_stay_whole_when_they_interleave() {
    let (block, mut log) = (trace(1.0, 3.0, POD, "a", STORAGE), String::new());
    for line in block.lines() {
        log.extend((0..5000).map(|n| format!("[pod/p{n}/c] {line}\n")));
    }
    let entry = line('I', 4.0, "a", "whole");
    for (tag, text) in [("P", &entry[..9]), ("F", entry[9..].trim_end())] {
        log.extend((0..300).map(|n| format!("[pod/p{n}/c] 2024-03-04T09:00:04.0Z stderr {tag} {text}\n")));
    }
    let entries = run(&["entries"], &log).lines();
    let whole =
        entries.iter().filter(|entry| entry["trace"]["complete"] == true || entry["message"] == "whole");
    assert_eq!((entries.len(), whole.count()), (5300, 5300));
}

#[test]
fn pods_whose_long_names_differ_only_at_the_end_stay_apart() {
    let server = |n: u32| {
        let prefix = format!("[pod/{}{n}/c]", "a".repeat(250));
        String::from_iter(
            start(f64::from(n) * 9.0, "v1.29.4").lines().map(|line| format!("{prefix} {line}\n")),
        )
    };
    assert_eq!(titles(&(server(0) + &server(1))), [""; 0]);
}

#[test]
fn a_fatal_error_keeps_its_text_after_any_number_of_others() {
    let errors = (0..220_000).map(|n| line('E', 1.0, "a", &format!("{n:0230} went wrong")));
    let log = String::from_iter(errors) + &line('F', 2.0, "run", "the last word");
    assert!(titles(&log).iter().any(|title| title.ends_with("fatal error once: the last word")));
}

#[test]
fn each_of_many_servers_keeps_its_own_start() {
    let noise = line('E', 0.3, "a", "not ready yet").repeat(12);
    let server = |n| {
        (start(0.0, "v1.29.4") + &noise)
            .lines()
            .map(|line| format!("[pod/api-{n}/c] {line}\n"))
            .collect::<String>()
    };
    assert_eq!(titles(&String::from_iter((0..100).map(server))), [""; 0]);
}

#[test]
fn a_comparison_says_how_many_rows_it_leaves_out() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a.log", "b.log"].map(|name| folder.path().join(name).display().to_string());
    let messages =
        |count| String::from_iter((0..count).map(|n| line('I', 0.0, &format!("file{n}"), "hello")));
    std::fs::write(&paths[0], messages(21_000)).unwrap();
    std::fs::write(&paths[1], messages(21_072)).unwrap();
    assert!(run(&["compare", &paths[0], &paths[1]], "").stdout.contains("And 47 more."));
}

#[test]
fn steady_slow_requests_are_no_pause_however_many_there_are() {
    let get = format!("GET {POD}");
    let quick =
        (0..200).map(|n| httplog(f64::from(n) / 20.0, f64::from(n) / 20.0, &get, "quick", "resp=200"));
    let slow = (0..60).map(|n| {
        httplog(10.0 + f64::from(n) / 3.0, 10.7 + f64::from(n) / 3.0, &get, &format!("c{n}"), "resp=200")
    });
    let titles = titles(&String::from_iter(quick.chain(slow)));
    assert!(!titles.iter().any(|title| title.contains("stood still")), "{titles:?}");
}

#[test]
fn etcds_warnings_find_their_traces_in_a_burst() {
    let entry = |level, rest: String| {
        format!(r#"{{"level":"{level}","ts":"2024-03-04T09:00:02Z","caller":"etcdserver/a.go:1",{rest}}}"#)
            + "\n"
    };
    let warning = |n| {
        entry(
            "warn",
            format!(r#""msg":"apply request took too long","took":"1s","request":"key:\"/registry/a{n}\"""#),
        )
    };
    let traced = |n| {
        entry(
            "info",
            format!(
                r#""msg":"trace[{n}] range","detail":"{{range_begin:/registry/a{n}; }}","duration":"1s""#
            ),
        )
    };
    let log = String::from_iter((0..50).map(warning).chain((0..50).map(traced)));
    assert_eq!(export("export --format jaeger", &log).matches("\"spanID\"").count(), 50);
}

#[test]
fn a_lost_lease_is_told_once_among_any_number() {
    let program = |n: u32| {
        let at = if n < 1000 { 0.0 } else { 600.0 };
        [
            (at, "error retrieving resource lock a/b: i/o timeout"),
            (at + 5.0, "error retrieving resource lock a/b: i/o timeout"),
            (at + 30.0, "failed to renew lease a/b"),
        ]
        .map(|(at, text)| format!("[pod/p{n:04}/c] {}", line('E', at, "leaderelection", text)))
        .concat()
    };
    let titles = titles(&String::from_iter((0..1001).map(program)));
    assert!(titles.len() == 1001 && titles.iter().all(|title| title.ends_with("stopped leading")));
}
