//! Each expectation is storage, webhook, response and other, in milliseconds.

use crate::harness::{block, read};

fn split(name: &str, total_ms: i64, lines: &[&str]) -> [i64; 4] {
    read(block(&format!("\"{name}\""), total_ms, lines)).split()
}

#[test]
fn a_slow_reader_is_not_storage() {
    let lines = [
        "[\"List(recursive=true) etcd3\" 2999ms (09:15:01.001)]",
        "---\"Writing http response done\" 2000ms (09:15:04.000)",
    ];
    assert_eq!(split("List", 3000, &lines), [999, 0, 2000, 1]);
}

#[test]
fn a_slow_webhook_inside_an_update_is_not_storage() {
    let lines = [
        "[\"GuaranteedUpdate etcd3\" 2000ms (09:15:01.000)",
        " ---\"About to Encode\" 1500ms (09:15:02.500)",
        " ---\"Txn call completed\" 500ms (09:15:03.000)]",
        "[\"Call mutating webhook\" 1990ms (09:15:01.010)",
        " ---\"Request completed\" 1480ms (09:15:02.490)]",
        "---\"Object stored in database\" 1990ms (09:15:03.000)",
    ];
    assert_eq!(split("Patch", 2000, &lines), [500, 1480, 0, 20]);
}

#[test]
fn overlapping_steps_count_once() {
    let lines = [
        "[\"GuaranteedUpdate etcd3\" 1000ms (09:15:01.000)",
        " ---\"Txn call completed\" 900ms (09:15:01.950)]",
        "---\"About to apply patch\" 940ms (09:15:01.950)",
        "---\"Object stored in database\" 50ms (09:15:02.000)",
    ];
    assert_eq!(split("Patch", 1000, &lines), [950, 0, 0, 50]);
}

#[test]
fn parallel_webhooks_count_once() {
    let lines = [
        "[\"Call validating webhook\" 1000ms (09:15:01.000)",
        " ---\"Request completed\" 900ms (09:15:01.900)]",
        "[\"Call validating webhook\" 1000ms (09:15:01.000)",
        " ---\"Request completed\" 700ms (09:15:01.700)]",
    ];
    assert_eq!(split("Create", 1000, &lines), [0, 900, 0, 100]);
}

#[test]
fn the_time_before_a_response_is_storage_only_in_a_get() {
    let lines = ["---\"About to write a response\" 700ms (09:15:01.700)"];
    assert_eq!(split("Get", 700, &lines), [700, 0, 0, 0]);
    assert_eq!(split("Update", 700, &lines), [0, 0, 0, 700]);
}

#[test]
fn time_that_nothing_covers_is_not_guessed() {
    assert_eq!(
        split("Delete", 1370, &["---\"Object deleted from database\" 20ms (09:15:02.370)"]),
        [20, 0, 0, 1350]
    );
    assert_eq!(split("Get", 900, &[]), [0, 0, 0, 900]);
}

#[test]
fn a_lone_write_from_before_nesting_is_not_blamed_on_storage() {
    let text =
        block("\"Create\" url:/api/v1/pods", 700, &["---\"Object stored in database\" 700ms (09:15:01.700)"]);
    assert_eq!(read(&text).split(), [700, 0, 0, 0]);
    let old = read(text.replace("trace.go:236", "trace.go:205"));
    assert_eq!(old.split(), [0, 0, 0, 700]);
}

#[test]
fn an_old_step_is_known_by_its_name_without_its_fields() {
    assert_eq!(
        split("List", 700, &["[700ms] [600ms] Writing http response done count:60"]),
        [0, 0, 600, 100]
    );
}
