//! Nothing fails and nothing is dropped.

use serde_json::json;

use crate::harness::{block, line, options, read, read_chunks};

const LINES: [&str; 3] = [
    "[\"Create etcd3\" 800ms (09:15:01.100)",
    " ---\"Txn call succeeded\" 700ms (09:15:01.800)]",
    "---\"Writing http response done\" 100ms (09:15:01.900)",
];

#[test]
fn a_block_without_its_end_keeps_its_steps() {
    let text = block("\"Create\"", 900, &LINES);
    let log = read(text[..text.find("http response").unwrap()].to_owned() + "\n" + &line("next"));
    let trace = log.traces()[0];
    assert_eq!((&trace["complete"], &trace["duration_us"]), (&json!(false), &json!(900_000)));
    assert_eq!(trace["unread"], json!(["---\"Writing"]));
    assert_eq!(log.outline(), ["Create etcd3 100..800~", " Txn call succeeded 100..800"]);
    assert_eq!((log.entries.len(), log.count_of("incomplete_trace")), (2, 1));
}

#[test]
fn a_block_without_its_start_keeps_its_id_and_total() {
    let text = block("\"Create\"", 900, &LINES);
    let log = read(line("before") + text.splitn(3, '\n').nth(2).unwrap());
    let trace = log.traces()[0];
    assert_eq!(log.column("message"), ["before", "Trace[8]:"]);
    assert_eq!(
        (&trace["id"], &trace["complete"], &trace["duration_us"]),
        (&json!("8"), &json!(false), &json!(900_000))
    );
    assert_eq!(trace["start"], "2025-03-04T09:15:01.000000Z");
    assert_eq!(log.outline(), ["Txn call succeeded 100..800", "Writing http response done 800..900"]);
}

#[test]
fn every_cut_of_a_block_is_incomplete() {
    let text = block("\"Create\" url:/a", 900, &LINES);
    for end in text.find("\"Create\"").unwrap()..text.len() - 1 {
        let log = read_chunks([&text.as_bytes()[..end]], options()).unwrap();
        assert_eq!(log.traces()[0]["complete"], false, "{}", &text[..end]);
    }
}

#[test]
fn stray_text_is_kept_counted_and_located() {
    let log = read("\n$ kubectl logs\n".to_owned() + &block("\"Get\"", 600, &[]) + "the end\n");
    assert_eq!(log.column("message"), ["$ kubectl logs", "Trace[8]: \"Get\"", "the end"]);
    let note = log.notes.iter().find(|note| note.name == "unrecognised").unwrap();
    assert_eq!((note.count, note.first.line, note.first.offset), (2, 2, 1));
}

#[test]
fn damaged_bytes_are_repaired_and_counted() {
    let text =
        [b"\xef\xbb\xbf", line("a").as_bytes(), b"\0\0\0", line("b").trim_end().as_bytes(), b"\xff\r\n"]
            .concat();
    let log = read(text);
    assert_eq!(log.column("message"), ["a", "b\u{fffd}"]);
    assert_eq!(
        ["byte_order_mark", "nul_byte", "invalid_utf8", "carriage_return"].map(|name| log.count_of(name)),
        [1, 3, 1, 1]
    );
}

#[test]
fn what_is_no_log_is_named() {
    let noise: Vec<u8> = (0..5000_u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let cases: [(&[u8], &str); 8] = [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b"// saved today\n[{\"a\": 1}]", "JSON after other text"),
        (b"\x89PNG\r\n\x1a\n", "PNG image"),
        (&noise, "binary data"),
        (b"<!doctype html>", "HTML"),
        (b"apiVersion: v1\nkind: Pod\n", "manifest"),
        (b"Dear diary", "text without klog lines"),
    ];
    for (bytes, expected) in cases {
        let message = read_chunks([bytes], options()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn an_entry_over_the_limit_is_cut_without_losing_text() {
    let one_line = line(&"é".repeat(9 << 20));
    let many_lines = line("start") + &("x".repeat(1 << 20) + "\n").repeat(17);
    for huge in [one_line, many_lines] {
        let text = huge + &line("next");
        let log = read_chunks(text.as_bytes().chunks(100_003), options()).unwrap();
        assert_eq!((log.count_of("entry_too_long"), log.count_of("invalid_utf8")), (1, 0));
        assert!(log.ranges.iter().all(|range| range.end - range.start <= 16 << 20));
        assert_eq!(log.ranges.iter().map(|range| range.end - range.start).sum::<u64>(), text.len() as u64);
        assert_eq!(log.column("message").last(), Some(&"next"));
    }
}

#[test]
fn the_limit_is_for_an_entry_and_not_for_a_flattened_line() {
    let text = format!("I0304 09:15:02.000417 1 demo.go:42] {} ", "x".repeat(20_000)).repeat(900);
    let log = read_chunks(text.as_bytes().chunks(1 << 20), options()).unwrap();
    assert_eq!((log.entries.len(), log.count_of("entry_too_long")), (900, 0));
}

#[test]
fn nesting_stops_at_64_levels_and_keeps_every_item() {
    let log = read(block("\"a\"", 900, &["[\"b\" 900ms (09:15:01.000)"; 200]));
    let outline = log.outline();
    assert_eq!((outline.len(), outline[199].find('b'), log.count_of("nesting_too_deep")), (200, Some(63), 1));
}

#[test]
fn text_is_not_mistaken_for_an_archive() {
    let text = line(&format!("{}mustard", "x".repeat(256 - line("").len() + 1)));
    assert_eq!((&text[257..262], read(&text).entries.len()), ("ustar", 1));
}
