//! Steps and nested traces go where they ran, not where they are printed.

use serde_json::json;

use crate::harness::{block, read};

#[test]
fn a_nested_trace_ends_where_the_next_step_begins() {
    let text = "\
I0304 09:15:04.000300       1 trace.go:236] Trace[8]: \"List\" accept:application/json, */*,client:::1 (04-Mar-2024 09:15:01.000) (total time: 3000ms):
Trace[8]: [\"List(recursive=true) etcd3\" key:/pods 2999ms (09:15:01.001)]
Trace[8]: ---\"Writing http response done\" count:900 2000ms (09:15:04.000)
Trace[8]: [3.0002009s] [3.0002009s] END
";
    let expected = json!({
        "id": "8", "name": "List", "start": "2024-03-04T09:15:01.000000Z", "duration_us": 3_000_200,
        "complete": true, "fields": {"accept": "application/json, */*", "client": "::1"},
        "children": [
            {"kind": "span", "name": "List(recursive=true) etcd3", "start": "2024-03-04T09:15:01.001000Z",
             "duration_us": 999_000, "printed_us": 2_999_000, "fields": {"key": "/pods"}, "end_estimated": true, "children": []},
            {"kind": "step", "name": "Writing http response done", "start": "2024-03-04T09:15:02.000000Z",
             "duration_us": 2_000_000, "printed_us": 2_000_000, "fields": {"count": "900"}},
        ],
    });
    assert_eq!(read(text).traces(), [&expected]);
}

#[test]
fn a_nested_trace_with_steps_ends_with_its_last() {
    let log = read(block(
        "\"Create\"",
        2000,
        &[
            "[\"Call mutating webhook\" 2000ms (09:15:01.000)",
            " ---\"Request completed\" 1500ms (09:15:02.500)]",
            "---\"Writing http response done\" 100ms (09:15:03.000)",
        ],
    ));
    assert_eq!(
        log.outline(),
        [
            "Call mutating webhook 0..1500~",
            " Request completed 0..1500",
            "Writing http response done 1900..2000"
        ]
    );
}

#[test]
fn patch_steps_do_not_end_the_update_that_they_overlap() {
    let log = read(block(
        "\"Patch\"",
        1700,
        &[
            "[\"GuaranteedUpdate etcd3\" 1700ms (09:15:01.000)]",
            "---\"About to apply patch\" -1690ms (09:15:01.010)",
            "---\"About to check admission control\" 30ms (09:15:01.040)",
            "---\"Object stored in database\" 1660ms (09:15:02.700)",
        ],
    ));
    assert_eq!(
        log.outline(),
        [
            "GuaranteedUpdate etcd3 0..1700~",
            "About to apply patch 10..10",
            "About to check admission control 10..40",
            "Object stored in database 40..1700",
        ]
    );
    assert_eq!(log.traces()[0]["children"][1]["printed_us"], -1_690_000);
}

#[test]
fn a_webhook_without_steps_ends_when_the_write_begins() {
    let log = read(block(
        "\"Create\"",
        5000,
        &[
            "[\"Call validating webhook\" webhook:a 5000ms (09:15:01.000)]",
            "[\"Call validating webhook\" webhook:b 4999ms (09:15:01.001)]",
            "[\"Create etcd3\" 2000ms (09:15:04.000)",
            " ---\"Txn call succeeded\" 2000ms (09:15:06.000)]",
        ],
    ));
    assert_eq!(log.outline()[..2], ["Call validating webhook 0..3000~", "Call validating webhook 1..3000~"]);
}

#[test]
fn a_webhook_in_an_update_ends_before_the_transaction() {
    // The last step is timed from a quick webhook that ran beside the slow one and is not printed.
    let log = read(block(
        "\"Update\"",
        5000,
        &[
            "[\"GuaranteedUpdate etcd3\" 5000ms (09:15:01.000)",
            " ---\"About to Encode\" 3000ms (09:15:04.000)",
            " ---\"Txn call completed\" 2000ms (09:15:06.000)]",
            "[\"Call validating webhook\" 4999ms (09:15:01.001)]",
            "---\"Write to database call succeeded\" 4995ms (09:15:06.000)",
        ],
    ));
    assert_eq!(log.outline()[3], "Call validating webhook 1..3000~");
}

#[test]
fn brackets_close_several_levels() {
    let log = read(block(
        "\"a\"",
        900,
        &[
            "[\"b\" 900ms (09:15:01.000)",
            " [\"c\" 800ms (09:15:01.100)",
            "  ---\"d\" 600ms (09:15:01.700)]]",
            "---\"e\" 200ms (09:15:01.900)",
        ],
    ));
    assert_eq!(log.outline(), ["b 0..700", " c 100..700", "  d 100..700", "e 700..900"]);
}

#[test]
fn rounding_moves_a_step_without_shortening_it() {
    let log = read(block("\"Get\"", 708, &["---\"About to write a response\" 708ms (09:15:01.709)"]));
    assert_eq!(log.outline(), ["About to write a response 0..708"]);
}

#[test]
fn lost_seconds_come_back_from_the_durations() {
    let log = read(block(
        "\"Update\"",
        3500,
        &["---\"a\" 1200ms (09:15:00.200)", "---\"b\" 2300ms (09:15:00.500)"],
    ));
    assert_eq!(log.outline(), ["a 0..1200", "b 1200..3500"]);
    assert_eq!(log.count_of("step_seconds_recovered"), 1);
}

#[test]
fn old_blocks_give_offsets_and_a_zone_and_may_omit_end() {
    let log = read("\
I0304 09:15:02.700000       1 trace.go:116] Trace[7]: \"Get\" url:/api/v1/nodes/a (started: 2020-03-04 09:15:01.2 +0100 CET m=+88.1) (total time: 1.5s):
Trace[7]: [1.2s] [1.1s] About to write a response
");
    assert_eq!(log.outline(), ["About to write a response 100..1200"]);
    assert_eq!(log.column("time"), ["2020-03-04T08:15:02.700000Z"]);
    assert_eq!(
        (&log.traces()[0]["start"], &log.traces()[0]["complete"]),
        (&json!("2020-03-04T08:15:01.200000Z"), &json!(true))
    );
}
