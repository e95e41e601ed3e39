//! Years, zones, and the days on which they go wrong.

use klogscope::Options;

use crate::harness::{block, line, options, read, read_chunks, read_with};

fn at(stamps: &[&str]) -> String {
    stamps.iter().map(|stamp| format!("I{stamp}.000000       1 demo.go:1] x\n")).collect()
}

fn times(text: &str, options: Options) -> Vec<String> {
    read_with(text, options).column("time").iter().map(|time| time[..19].to_owned()).collect()
}

const OVER_NEW_YEAR: &str = "\
I0101 00:00:00.600000       1 trace.go:236] Trace[8]: \"Update\" (31-Dec-2021 23:59:59.500) (total time: 1100ms):
Trace[8]: ---\"before\" 400ms (23:59:59.900)
Trace[8]: [\"Create etcd3\" 700ms (23:59:59.900)
Trace[8]:  ---\"after\" 600ms (00:00:00.600)]
Trace[8]: [1.1s] [1.1s] END
";

#[test]
fn a_trace_crosses_midnight_and_dates_the_lines_before_it() {
    let log = read(at(&["1231 23:59:58"]) + OVER_NEW_YEAR);
    assert_eq!(log.column("time"), ["2021-12-31T23:59:58.000000Z", "2022-01-01T00:00:00.600000Z"]);
    assert_eq!(log.outline(), ["before 0..400", "Create etcd3 400..1100", " after 500..1100"]);
    assert_eq!(log.count_of("year_assumed") + log.count_of("year_corrected"), 0);
}

#[test]
fn late_lines_around_new_year_keep_their_year() {
    let text = at(&["1231 23:59:59", "0101 00:00:00", "1231 23:59:59", "0101 00:00:01", "0930 00:00:00"]);
    assert_eq!(
        times(&text, options().year(2021)),
        [
            "2021-12-31T23:59:59",
            "2022-01-01T00:00:00",
            "2021-12-31T23:59:59",
            "2022-01-01T00:00:01",
            "2022-09-30T00:00:00"
        ]
    );
}

#[test]
fn an_assumed_year_is_never_in_the_future_and_is_reported() {
    assert_eq!(times(&at(&["0614 10:00:00"]), options()), ["2025-06-14T10:00:00"]);
    assert_eq!(times(&at(&["1130 10:00:00"]), options()), ["2024-11-30T10:00:00"]);
    assert!(
        read(at(&["1130 10:00:00"]))
            .notes
            .iter()
            .any(|note| note.name == "year_assumed" && note.message.contains("2024"))
    );
}

#[test]
fn a_leap_day_picks_a_leap_year() {
    let text = at(&["0228 23:59:59", "0229 00:00:00", "0301 00:00:00"]);
    assert_eq!(
        times(&text, options()),
        ["2024-02-28T23:59:59", "2024-02-29T00:00:00", "2024-03-01T00:00:00"]
    );

    let contradicted = read_with(&text, options().year(2023));
    assert_eq!(contradicted.column("time")[1], "2023-03-01T00:00:00.000000Z");
    assert_eq!(contradicted.count_of("leap_day_moved"), 1);
}

#[test]
fn the_log_outranks_a_given_year() {
    let log = read_with(block("\"Get\"", 600, &[]), options().year(2019));
    assert_eq!((&log.column("time")[0][..4], log.count_of("year_overridden")), ("2024", 1));
}

#[test]
fn a_year_that_shows_after_the_look_ahead_is_reported_as_a_correction() {
    let text = line(&"x".repeat(1 << 20)).repeat(5) + &block("\"Get\"", 600, &[]) + &line("after");
    let years = |options| {
        let log = read_chunks([text.as_bytes()], options).unwrap();
        (
            log.column("time")[0][..4].to_owned(),
            log.column("time")[6][..4].to_owned(),
            log.count_of("year_corrected"),
        )
    };
    assert_eq!(years(options()), ("2025".into(), "2024".into(), 1));
    assert_eq!(years(options().year(2024)), ("2024".into(), "2024".into(), 0));
}

#[test]
fn a_zone_moves_entries_and_traces_alike() {
    let log = read_with(block("\"Get\"", 600, &[]), options().zone("+05:30".parse().unwrap()));
    assert_eq!(log.column("time"), ["2024-03-04T03:45:09.000000Z"]);
    assert_eq!(log.traces()[0]["start"], "2024-03-04T03:45:01.000000Z");
    assert_eq!(log.count_of("zone_assumed"), 0);
}

#[cfg(feature = "zones")]
#[test]
fn time_runs_on_when_the_clocks_go_back() {
    let text = at(&["1027 02:30:00"])
        + "\
I1027 02:00:00.600000       1 trace.go:236] Trace[8]: \"Get\" (27-Oct-2024 02:59:59.500) (total time: 1100ms):
Trace[8]: ---\"over the change\" 1000ms (02:00:00.600)
Trace[8]: [1.1s] [1.1s] END
";
    let log = read_with(text, options().zone("Europe/Berlin".parse().unwrap()));
    assert_eq!(log.column("time"), ["2024-10-27T00:30:00.000000Z", "2024-10-27T01:00:00.600000Z"]);
    assert_eq!(log.traces()[0]["start"], "2024-10-27T00:59:59.500000Z");
    assert_eq!(log.outline(), ["over the change 100..1100"]);
}

#[test]
fn one_damaged_date_moves_no_other_line() {
    for damaged in ["0125", "0325", "0925"] {
        let log = read_with(
            at(&["1225 10:00:00", &format!("{damaged} 10:00:01"), "1225 10:00:02"]),
            options().year(2021),
        );
        assert_eq!((log.column("time")[2], log.count_of("date_jump")), ("2021-12-25T10:00:02.000000Z", 1));
    }
}

#[test]
fn a_block_cut_at_the_start_of_the_log_takes_its_day_from_the_next_line() {
    let tail = "Trace[8]: ---\"Txn call completed\" 900ms (23:59:59.900)\nTrace[8]: [900ms] [900ms] END\n";
    let log = read_with(tail.to_owned() + &at(&["0305 00:00:01"]), options().year(2021));
    assert_eq!(
        (&log.traces()[0]["start"], log.count_of("date_assumed")),
        (&"2021-03-04T23:59:59.000000Z".into(), 0)
    );
    assert_eq!(read(tail).count_of("date_assumed"), 1);
}

#[test]
fn old_traces_carry_the_zone_across_a_change_of_the_clocks() {
    let trace = |clock: &str, offset: &str| {
        format!(
            "I0329 {clock}.000000       1 trace.go:116] Trace[7]: \"Get\" (started: 2020-03-29 {clock} {offset} X) (total time: 1ms):\n"
        )
    };
    let text = trace("01:59:00", "+0100") + &trace("03:01:00", "+0200") + &at(&["0329 03:02:00"]);
    assert_eq!(
        times(&text, options()),
        ["2020-03-29T00:59:00", "2020-03-29T01:01:00", "2020-03-29T01:02:00"]
    );
    assert_eq!(read(&text).count_of("zone_changed"), 1);
    assert_eq!(times(&text, options().zone(klogscope::Zone::UTC))[2], "2020-03-29T03:02:00");
}

#[test]
fn a_message_that_sounds_like_a_trace_dates_nothing() {
    let timing = "(started: 2019-03-04 09:15:01.2 +0900 JST) (total time: 1s)";
    for message in [format!("took {timing}"), format!("\"Bad\" err=\"Trace[1]: \\\"Get\\\" {timing}\"")] {
        assert_eq!(times(&line(&message), options().year(2024)), ["2024-03-04T09:15:02"]);
    }
}
