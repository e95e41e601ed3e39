//! `filter --problems` passes all that a diagnosis reads.

use klogscope::{Entry, Options, Parser};
use serde_json::{Value, json};

use crate::exports::export;
use crate::harness::{POD, httplog, line, run};
use crate::support::SAMPLE;

fn passes(text: &str) -> bool {
    !run(&["filter", "--problems"], json!({"log": text}).to_string()).lines().is_empty()
}

fn etcd(caller: &str, message: &str, rest: &str) -> String {
    format!(
        r#"{{"level":"info","ts":"2024-03-04T09:00:00.000Z",{rest}"caller":"{caller}:1","msg":"{message}"}}"#
    )
}

fn audit(seconds: u32, status: u16) -> String {
    let time = |seconds: u32| format!("2024-03-04T09:00:{seconds:02}Z");
    let event: Value = json!({"auditID": "a", "verb": "get", "requestURI": POD, "responseStatus": {"code": status},
        "requestReceivedTimestamp": time(0), "stageTimestamp": time(seconds)});
    event.to_string()
}

#[test]
fn passes_what_a_diagnosis_reads() {
    let get = format!("GET {POD}");
    for text in [
        httplog(0.0, 12.0, &get, "a", "resp=504"),
        httplog(0.0, 0.5, &get, "a", "resp=200"),
        httplog(0.0, 0.001, &get, "a", "resp=429"),
        httplog(0.0, 0.001, &get, "a", "resp=401"),
        httplog(0.0, 0.001, "GET /readyz", "a", "resp=500"),
        audit(2, 200),
        audit(0, 503),
        line('I', 0.0, "server", "Version: v1.29.4"),
        line('I', 0.0, "secure_serving", "Serving securely on [::]:6443"),
        line('I', 0.0, "secure_serving", "Stopped listening on [::]:6443"),
        line('I', 0.0, "controllermanager", r#""Starting" version="v1.29.4""#),
        line('I', 0.0, "shared_informer", "Caches are synced for tokens"),
        line('I', 0.0, "leaderelection", "failed to renew lease shop/web: timed out"),
        line('I', 0.0, "leaderelection", "successfully acquired lease shop/web"),
        line('I', 0.0, "healthz", "etcd check failed: readyz\n[-]etcd failed: timeout"),
        line('I', 0.0, "healthz", "[+]ping ok\n[-]etcd failed: reason withheld\nhealthz check failed"),
        line('I', 0.0, "request", "Waited for 2s due to client-side throttling, not priority and fairness"),
        line('I', 0.0, "a", "routine\ntime=\"2024-03-04T09:00:00Z\" level=fatal msg=\"joined by a shipper\""),
        etcd("traceutil/trace.go", "trace[1] range", r#""duration":"600ms","#),
        etcd("backend/backend.go", "defragmenting", ""),
        etcd("raft/node.go", "raft.node: a lost leader b at term 3", ""),
        etcd("v3@v3.6.0/node.go", "raft.node: a elected leader b at term 4", r#""logger":"raft","#),
        etcd("osutil/interrupt_unix.go", "received signal; shutting down", ""),
    ] {
        assert!(passes(&text), "{text}");
    }
}

#[test]
fn drops_what_is_routine() {
    for text in [
        httplog(0.0, 0.499, &format!("GET {POD}"), "a", "resp=404"),
        httplog(0.0, 300.0, "WATCH /api/v1/pods", "a", "resp=200"),
        audit(0, 200),
        line('I', 0.0, "leaderelection", "successfully renewed lease shop/web"),
        line('I', 0.0, "controller", "OpenAPI AggregationController: Processing item"),
        etcd("mvcc/index.go", "compact tree index", ""),
    ] {
        assert!(!passes(&text), "{text}");
    }
}

#[test]
fn the_findings_are_the_same_after_it() {
    let mut records = String::new();
    let mut parser = Parser::new(Options::default());
    let mut add = |entry: &Entry<'_>| records += &format!("{}\n", json!({"log": entry.text()}));
    parser.feed(SAMPLE.as_bytes(), &mut add).and_then(|()| parser.finish(&mut add)).unwrap();
    let passed = run(&["filter", "--problems"], records).lines();
    let filtered =
        String::from_iter(passed.iter().map(|record| format!("{}\n", record["log"].as_str().unwrap())));
    assert!(filtered.len() < SAMPLE.len());
    assert_eq!(export("export --format markdown", &filtered), export("export --format markdown", SAMPLE));
}
