//! Whatever is around a log, the same entries come out.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::harness::{Log, block, line, options, read, read_chunks};
use crate::support::SAMPLE;
use crate::wrapping::{ENCODINGS, EXPORTS, PACKINGS, Record, WRAPPERS, lines, records, wrap};

/// A stretch of the sample that starts and ends with an entry and holds traces, and a multi-line value.
fn excerpt(first: usize, len: usize) -> String {
    let first_trace = SAMPLE.find("I1225 08:55:18.519594").unwrap();
    let starts =
        Vec::from_iter(SAMPLE.match_indices("\nI1225").map(|(at, _)| at + 1).filter(|&at| at >= first_trace));
    let text = &SAMPLE[starts[first]..starts[first + len]];
    format!("{} a.go:1] \"Failed\" err=<\n\tone\n\t\n\t> two é\n > tries=3\n{text}", &text[..29])
}

/// What must not depend on wrappers.
fn essence(log: &Log) -> Vec<Value> {
    let kept = ["time", "severity", "source", "message", "fields", "trace"];
    let entries = log.entries.iter().filter(|entry| !entry["severity"].is_null());
    entries.map(|entry| kept.iter().map(|key| entry[key].clone()).collect()).collect()
}

/// The first entry that is not as expected.
fn difference(log: &Log, expected: &[Value]) -> Option<String> {
    let found = essence(log);
    let at = (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at))?;
    Some(format!("{} for {}", json!(found.get(at)), json!(expected.get(at))))
}

fn read_whole(text: impl AsRef<[u8]>) -> Log {
    read_chunks([text.as_ref()], options()).unwrap()
}

#[test]
fn each_wrapper_and_each_export_gives_the_whole_sample() {
    let (expected, records) = (essence(&read_whole(SAMPLE)), records(SAMPLE, 0));
    for (name, wrapper) in WRAPPERS {
        assert_eq!(difference(&read_whole(lines(&wrap(&records, wrapper))), &expected), None, "{name}");
    }
    for (at, (name, export)) in EXPORTS.into_iter().enumerate() {
        assert_eq!(difference(&read_whole(export(&records)), &expected), None, "{name}");
        let newest_first = Vec::from_iter(records.iter().rev().cloned());
        if at >= 4 {
            assert_eq!(
                difference(&read_whole(export(&newest_first)), &expected),
                None,
                "{name}, newest first"
            );
        }
    }
}

fn dressed() -> impl Strategy<Value = (String, Vec<&'static str>, String)> {
    let wrappers = prop::collection::vec(select(&WRAPPERS[..]), 0..4);
    (0..25_usize, 4..16_usize, wrappers, 0..EXPORTS.len(), any::<bool>()).prop_map(
        |(first, len, wrappers, export, reversed)| {
            let log = excerpt(first, len);
            let mut records =
                wrappers.iter().fold(records(&log, 0), |records, &(_, wrapper)| wrap(&records, wrapper));
            let mut names = Vec::from_iter(wrappers.iter().map(|&(name, _)| name).chain([EXPORTS[export].0]));
            // Runtimes write fragments in order, so only whole records can be listed backwards.
            if reversed && export >= 4 && !names.iter().any(|name| name.ends_with("partial")) {
                records.reverse();
                names.push("newest first");
            }
            (log, names, EXPORTS[export].1(&records))
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 200, ..ProptestConfig::default() })]

    #[test]
    fn any_stack_of_wrappers_encodings_and_cuts_gives_the_same_traces(
        (log, names, text) in dressed(),
        encoding in 0..ENCODINGS.len(),
        packings in prop::collection::vec(0..PACKINGS.len(), 0..3),
        chunk_len in prop_oneof![1..8_usize, 8..5000_usize],
    ) {
        let bytes = packings.iter().fold(ENCODINGS[encoding](&text), |bytes, &packing| PACKINGS[packing](&bytes));
        let found = read_chunks(bytes.chunks(chunk_len), options());
        prop_assert_eq!(found.map(|found| difference(&found, &essence(&read_whole(&log)))), Ok(None), "{:?}", names);
    }

    #[test]
    fn every_byte_belongs_to_an_entry_or_is_counted((_, names, text) in dressed(), cut in any::<prop::sample::Index>()) {
        let text = &text.as_bytes()[..text.len() - cut.index(text.len() / 4)];
        let log = read_whole(text);
        let mut outside = text.to_vec();
        log.ranges.iter().for_each(|range| outside[range.start as usize..range.end as usize].fill(b' '));
        let left = String::from_utf8_lossy(&outside).replace('\u{feff}', "");
        let left = left.lines().filter(|line| !line.trim().is_empty()).count() as u64;
        // A JSON document's own brackets and keys are counted with the records that they hold.
        let is_document = log.notes.iter().any(|note| note.message.contains("JSON export")) && b"[{".contains(&text[0]);
        prop_assert!(is_document || left <= log.count_of("wrapper_line") + log.count_of("blank_line"), "{names:?}: {left}");
    }
}

#[test]
fn interleaved_pods_are_kept_apart() {
    let pod = |name: &str, total| {
        let text = block("\"Get\"", total, &["---\"About to write a response\" 500ms (09:15:01.500)"]);
        Vec::from_iter(text.lines().map(|line| format!("[pod/{name}/server] {line}\n")))
    };
    let log = read(pod("a", 600).into_iter().zip(pod("b", 700)).map(|(a, b)| a + &b).collect::<String>());
    let found =
        Vec::from_iter(log.entries.iter().map(|entry| {
            json!([entry["process"], entry["trace"]["duration_us"], entry["trace"]["complete"]])
        }));
    assert_eq!(found, [json!(["a/server", 600_000, true]), json!(["b/server", 700_000, true])]);
}

#[test]
fn standard_output_may_fall_within_a_line_of_standard_error() {
    let (time, text) = ("2024-03-04T09:15:02.000500Z", line("whole"));
    let log = read(format!(
        "{time} stderr P {}\n{time} stdout F aside\n{time} stderr F {}",
        &text[..20],
        &text[20..]
    ));
    assert_eq!(log.column("message"), ["aside", "whole"]);
}

#[test]
fn journalctl_indents_the_further_lines_of_one_message() {
    let prefix = "Mar 04 09:15:09 node-a k3s[9]: ";
    let log = read(
        prefix.to_owned()
            + &block("\"Get\"", 600, &[]).replace("\nTrace", &format!("\n{}Trace", " ".repeat(prefix.len()))),
    );
    assert_eq!((log.column("process"), &log.traces()[0]["complete"]), (vec!["k3s on node-a"], &json!(true)));
}

#[test]
fn a_message_is_not_taken_for_a_wrapper() {
    let quoted = line("inner");
    let message = format!("body:\n\t{quoted}* {quoted}my-pod server {quoted}==> not a heading");
    assert_eq!(read(line(&message)).column("message"), [message]);
}

#[test]
fn a_log_that_a_message_quotes_stays_in_it_where_the_runtime_shows_one_write() {
    let quoted = "F0304 09:14:00.000000       1 other.go:1] gave up";
    let log = read(format!(
        "2024-03-04T09:15:02.000500Z {}2024-03-04T09:15:02.000500Z {quoted}\n",
        line("It said:")
    ));
    assert_eq!(log.column("message"), [format!("It said:\n{quoted}")]);
}

#[test]
fn a_wrapper_shows_the_zone_and_the_year() {
    let text = "I1225 14:25:02.000417       1 demo.go:42] x";
    let log = read(lines(&wrap(&records(text, 19_800), WRAPPERS[0].1)));
    assert_eq!(log.column("time"), ["2026-12-25T08:55:02.000417Z"]);
    assert_eq!(["zone_inferred", "zone_assumed", "year_assumed"].map(|name| log.count_of(name)), [1, 0, 0]);
}

#[test]
fn a_job_that_prints_an_old_log_shows_no_zone() {
    let printed =
        |second: u32| format!("2024-03-04T10:15:20Z I0304 09:15:{second:02}.000000       1 demo.go:42] x\n");
    let log = read((0..40).map(printed).collect::<String>());
    assert_eq!((log.column("time")[39], log.count_of("zone_assumed")), ("2024-03-04T09:15:39.000000Z", 1));
}

#[test]
fn cloud_logging_gives_back_the_header_that_it_took_apart() {
    let text = block("\"Get\"", 600, &[]);
    let (first, end) = text.split_once("] ").unwrap().1.trim_end().split_once('\n').unwrap();
    let time = "2024-03-04T09:15:09Z";
    let export = json!([
        {"jsonPayload": {"message": end}, "timestamp": time, "severity": "ERROR"},
        {"jsonPayload": {"message": first, "pid": "1"}, "timestamp": time, "severity": "INFO", "sourceLocation": {"file": "trace.go", "line": "236"}},
    ]);
    assert_eq!(essence(&read(export.to_string())), essence(&read(text)));
}

#[test]
fn a_chat_may_curl_quotes_and_harden_spaces() {
    let text = block("\"Get\"", 600, &["---\"About to write a response\" 500ms (09:15:01.500)"]);
    let curled =
        text.replace(": \"", ": “").replace("---\"", "—“").replace('"', "”").replace("  ", " \u{a0}");
    assert_eq!(
        essence(&read(format!("```{}```", curled.trim_end())))[0][5]["children"],
        essence(&read(text))[0][5]["children"]
    );
}

#[test]
fn a_section_that_starts_within_a_block_takes_its_day_from_its_own_next_line() {
    let tail = "Trace[8]: ---\"Txn call completed\" 900ms (09:15:01.900)\nTrace[8]: [900ms] [900ms] END\n";
    let log = read(format!("==> a <==\n{}==> b <==\n{tail}{}", line("x").replace("0304", "0309"), line("y")));
    assert_eq!(log.traces()[0]["start"], "2025-03-04T09:15:01.000000Z");
}

#[test]
fn a_cut_export_gives_what_it_holds() {
    let records: Vec<Record> = records(SAMPLE, 0);
    let text = EXPORTS[8].1(&records[..20]);
    let log = read(&text[..text.len() / 2]);
    assert_eq!((essence(&log).len() > 5, log.count_of("export_cut")), (true, 1));
}
