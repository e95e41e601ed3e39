//! Start-ups, and two runs compared.

use serde_json::json;

use crate::harness::{SAMPLE_PATH, line, object, start};
use crate::support::{SAMPLE, outside_log};

#[test]
fn tells_the_samples_start() {
    let start = &object(&["startup", "--json"], SAMPLE)["starts"][0];
    assert_eq!((&start["version"], &start["serving_us"]), (&json!("v1.29.4"), &json!(17_617_815)));
    assert_eq!(
        (&start["mutating_plugins"][0], &start["group_bursts"][0]["names"]),
        (&json!("NamespaceLifecycle"), &json!(["example.com/v1"]))
    );
    assert_eq!(start["groups_skipped"].as_array().unwrap().len(), SAMPLE.matches("Skipping API ").count());
}

#[test]
fn a_cache_sync_that_never_ends_is_shown_in_old_and_new_wording() {
    for [waiting, synced] in [
        ["Waiting for caches to sync for NAME", "Caches are synced for NAME "],
        [r#""Waiting for caches to sync" controller="NAME""#, r#""Caches are synced" controller="NAME""#],
    ] {
        let say = |at, wording: &str, name| line('I', at, "shared_informer", &wording.replace("NAME", name));
        let log = start(1.0, "v1.29.4")
            + &say(2.0, waiting, "quick")
            + &say(2.0, waiting, "stuck")
            + &say(2.5, synced, "quick");
        let start = &object(&["startup", "--json"], &log)["starts"][0];
        let syncs = Vec::from_iter(
            start["cache_syncs"]
                .as_array()
                .unwrap()
                .iter()
                .map(|sync| json!([sync["name"], sync["duration_us"]])),
        );
        assert_eq!(syncs, [json!(["quick", 500_000]), json!(["stuck", null])]);
    }
}

#[test]
fn a_flattened_log_tells_the_same_start() {
    let flat = Vec::from_iter(SAMPLE.split_whitespace()).join(" ");
    let [whole, flat] = [SAMPLE, &flat].map(|log| object(&["startup", "--json"], log));
    assert!(flat["starts"][0]["groups_added"].as_array().unwrap().contains(&json!("v1")));
    assert_eq!(flat, whole);
}

#[test]
fn a_comparison_shows_what_only_one_run_has() {
    let other = SAMPLE.replace("Adding GroupVersion example.com v1 ", "Adding GroupVersion example.org v1 ")
        + &line('E', 1.0, "a", "novel trouble").replace("0304", "1225");
    let only = &object(&["compare", "--json", SAMPLE_PATH, "-"], &other)["only"];
    assert_eq!(
        (&only["a"]["api_groups"], &only["b"]["api_groups"]),
        (&json!(["example.com/v1"]), &json!(["example.org/v1"]))
    );
    assert_eq!(
        (&only["b"]["messages"][0]["template"], &only["b"]["findings"]),
        (&json!("novel trouble"), &json!([]))
    );
}

#[test]
fn what_a_missing_start_hides_is_not_called_a_difference() {
    let tail = line('I', 1.0, "a", "long after the start");
    let comparison = object(&["compare", "--json", SAMPLE_PATH, "-"], &tail);
    assert_eq!(comparison["logs"]["a"]["shows_start"], true);
    assert_eq!(comparison["logs"]["b"]["shows_start"], false);
    assert_eq!(comparison["only"]["a"]["api_groups"], json!([]));
}

#[test]
#[ignore = "needs the logs in ../shared"]
fn outside_cluster_logs_differ_in_the_gateway() {
    let folder = outside_log("clusters");
    let [a, b] = ["mar-20.log", "jun-11.log"].map(|name| folder.join(name).display().to_string());
    let only = &object(&["compare", "--json", &a, &b], "")["only"];
    assert!(only["b"]["api_groups"].as_array().unwrap().contains(&json!("gateway.networking.k8s.io/v1")));
    assert_eq!(
        (&only["b"]["findings"][0]["kind"], &only["a"]["findings"]),
        (&json!("webhook_failure"), &json!([]))
    );
}

#[test]
#[ignore = "needs the logs in ../shared"]
fn outside_cluster_logs_each_have_seven_cache_syncs() {
    for name in ["may-20-flat", "jun-11", "apr-20-flat", "oct-14-flat", "mar-20"] {
        let path = outside_log(&format!("clusters/{name}.log")).display().to_string();
        let starts = object(&["startup", "--json", &path], "");
        let syncs = starts["starts"][0]["cache_syncs"].as_array().unwrap();
        assert_eq!(syncs.iter().filter(|sync| sync["duration_us"].is_i64()).count(), 7, "{name}");
    }
}
