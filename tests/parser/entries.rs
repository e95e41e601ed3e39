//! Headers, structured messages, and where one entry ends.

use serde_json::json;

use crate::harness::{block, flatten, line, read};
use crate::support::SAMPLE;

#[test]
fn reads_a_structured_entry() {
    let text = "W0304 09:15:02.000417       7 demo.go:42] \"Sync failed\" pod=\"shop/web\" tries=3 err=<\n\
        \tfirst line\n\t >second line\n > ref={\"name\":\"a b=}\"} old={A:1 B=x} pod=\"x\\ty\" empty= last=a b\n";
    let expected = json!({
        "time": "2025-03-04T09:15:02.000417Z", "severity": "warning", "pid": 7, "source": "demo.go:42",
        "component": "other", "message": "Sync failed",
        "fields": {
            "pod": "shop/web", "tries": "3", "err": "first line\n >second line", "ref": "{\"name\":\"a b=}\"}",
            "old": "{A:1 B=x}", "pod#2": "x\ty", "empty": "", "last": "a b",
        },
    });
    assert_eq!(read(text).entries, [expected]);
}

#[test]
fn free_text_stays_whole() {
    for message in ["\"web\" is not ready, code=3", "dial [10.0.0.1:443] failed", "\"never closed a=1", ""] {
        let log = read(line(message));
        assert_eq!((log.column("message"), log.column("source")), (vec![message], vec!["demo.go:42"]));
        assert_eq!(log.entries[0]["fields"], json!({}));
    }
}

#[test]
fn lines_without_a_header_continue_the_entry() {
    let log =
        read(line("check failed") + "[+]ping ok\n\n[-]etcd failed\n" + &line("\"Next\" a=1") + "trailer\n");
    assert_eq!(log.column("message"), ["check failed\n[+]ping ok\n\n[-]etcd failed", "Next\ntrailer"]);
}

#[test]
fn lines_of_other_loggers_are_entries_of_their_own() {
    let others = [
        "{\"level\":\"warn\",\"msg\":\"retrying\"}",
        "2024/03/04 09:15:02 http: closed",
        "panic: boom\n\ngoroutine 1:\nmain.main()",
    ];
    let log = read(line("first") + &others.join("\n") + "\n" + &line("last"));
    assert_eq!(log.column("message"), ["first", others[0], others[1], others[2], "last"]);
    assert_eq!(log.column("severity"), ["info", "null", "null", "fatal", "info"]);
    assert_eq!(log.count_of("unrecognised"), 2);
}

#[test]
fn a_quoted_header_does_not_start_an_entry() {
    let quoted = line("inner").trim_end().to_owned();
    let collapsed = flatten(&quoted);
    let many = format!("saw {quoted} and {collapsed} {collapsed} {collapsed} {quoted}");
    assert_eq!(read(line(&format!("saw {quoted}"))).entries.len(), 1);
    assert_eq!(read(line(&many) + &line(&many)).column("message"), [&many, &many]);
    assert_eq!(read(line("\"Output\" text=<") + "\t" + &quoted + "\n >\n").entries.len(), 1);

    let wide_pid = format!("I0304 09:15:02.000417 4194301 demo.go:42] {many}\n");
    assert_eq!(read(wide_pid.repeat(2)).entries.len(), 2);
}

#[test]
fn a_flattened_log_gives_the_same_entries() {
    // The one message with a run of spaces cannot get it back.
    let intact = read(SAMPLE.replace("GroupVersion  v1", "GroupVersion v1"));
    for flat in [flatten(SAMPLE), flatten(SAMPLE) + "\n"] {
        assert_eq!(read(flat).entries, intact.entries);
    }
    for separator in [" ", "\r", "\r\n"] {
        assert_eq!(read(SAMPLE.replace('\n', separator)).entries, read(SAMPLE).entries, "{separator:?}");
    }
}

#[test]
fn flattening_is_undone_in_short_and_mixed_inputs() {
    let two = line("one") + &line("\"two\" err=<") + "\tboom\n > n=1\n";
    assert_eq!(read(flatten(&two)).entries, read(&two).entries);

    let nested = block(
        "\"List\"",
        900,
        &["[\"a\" 900ms (09:15:01.000)", " ---\"b\" 800ms (09:15:01.800)]", "---\"c\" 90ms (09:15:01.900)"],
    );
    assert_eq!(read(flatten(&nested)).entries, read(&nested).entries);

    let with_etcd_client = line("one") + "{\"level\":\"warn\"}\n" + &line("two");
    assert_eq!(read(flatten(&with_etcd_client)).entries, read(&with_etcd_client).entries);

    let mixed = format!("{SAMPLE}{}\n{SAMPLE}", flatten(SAMPLE));
    assert_eq!(read(mixed).entries.len(), 3 * read(SAMPLE).entries.len());
}

#[test]
fn the_sample_reads_as_recorded() {
    let log = read(SAMPLE);
    let lines: Vec<String> = log
        .requests
        .iter()
        .map(|request| {
            let text = |field: &Option<String>| field.clone().unwrap();
            let (start, split) = (request.start.unwrap(), request.time_us);
            format!(
                "{start} {} {} {}: storage {} webhook {} response {} other {}",
                text(&request.client),
                text(&request.verb),
                text(&request.resource),
                split.storage,
                split.webhook,
                split.response,
                split.other
            )
        })
        .collect();
    insta::assert_snapshot!(lines.join("\n"));
}
