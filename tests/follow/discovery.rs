//! Folders, patterns, and the restarts of a container.

use std::fs;
use std::ops::Range;

use crate::harness::{Folder, numbered};

/// As a container runtime writes them.
fn cri(numbers: Range<u32>) -> String {
    numbered(numbers).lines().map(|line| format!("2021-03-04T09:15:02.1Z stderr F {line}\n")).collect()
}

#[test]
fn goes_on_across_restarts_of_the_container() {
    for path in ["pods/api_1/api/0.log", "pods/api_1/api", "pods", "pods/api_*/api/*.log", "pods/api_*"] {
        let mut folder = Folder::new();
        folder.1 = path;
        folder.append("pods/api_1/api/0.log", &cri(0..3));
        let follower = folder.follow();
        follower.expect(0..3);
        folder.append("pods/api_1/api/0.log", &cri(3..5));
        folder.append("pods/api_1/api/1.log", &cri(5..12));
        follower.expect(3..12);
        folder.await_saved_end_of("pods/api_1/api/1.log");
        drop(follower);

        fs::remove_file(folder.path("pods/api_1/api/0.log")).unwrap();
        folder.append("pods/api_1/api/1.log", &cri(12..14));
        folder.append("pods/api_1/api/2.log.20210304-091502", &cri(14..16));
        folder.append("pods/api_1/api/2.log", &cri(16..18));
        folder.append("pods/api_1/api/10.log", &cri(18..20));
        folder.gzip("pods/api_1/api/2.log.20210304-091502");
        folder.follow().expect(12..20);
    }
}

#[cfg(unix)]
#[test]
fn a_link_to_one_run_leads_on_to_the_next() {
    let folder = Folder::new();
    folder.append("pod/api/0.log", &cri(0..3));
    std::os::unix::fs::symlink("pod/api/0.log", folder.path("api.log")).unwrap();
    let follower = folder.follow();
    follower.expect(0..3);
    fs::remove_file(folder.path("api.log")).unwrap();
    folder.append("pod/api/1.log", &cri(3..8));
    follower.expect(3..8);
    folder.await_saved_end_of("pod/api/1.log");
    drop(follower);
    folder.append("pod/api/1.log", &cri(8..9));
    folder.follow().expect(8..9);
}

#[test]
fn a_folder_gives_each_of_its_logs_by_name_and_nothing_else() {
    let mut folder = Folder::new();
    folder.1 = ".";
    folder.append("a.log.1", &numbered(0..2));
    folder.append("a.log", &numbered(2..3));
    folder.append("a.log.1.tmp", &numbered(0..2));
    folder.append("notes.txt", "Not a log\n");
    let follower = folder.follow();
    follower.expect(0..3);
    folder.append("later/messages", &numbered(3..4));
    let entry = follower.next();
    assert!(entry["message"] == "3" && entry["file"].as_str().unwrap().ends_with("messages"), "{entry}");
    folder.append("a.log", &numbered(4..6));
    follower.expect(4..6);
    assert!(folder.warnings().contains("notes.txt: not followed"));
}

/// The state is as the first release wrote it.
#[cfg(unix)]
#[test]
fn a_state_without_a_path_resumes_in_the_run_that_holds_its_place() {
    use std::os::unix::fs::MetadataExt;
    for path in ["pod/0.log", "pod"] {
        let mut folder = Folder::new();
        folder.1 = path;
        folder.append("pod/0.log", &numbered(0..3));
        folder.append("pod/1.log", &numbered(3..5));
        let inode = fs::metadata(folder.path("pod/0.log")).unwrap().ino();
        let state = format!(
            r#"{{"version":1,"inode":{inode},"offset":88,"fingerprint":"7002550ad475580d","head":"21072b5b7f68af94","done_until":"2019-03-04T09:00:00.000000Z","last_entry":"2019-03-04T09:15:02.000001Z","utc_offset_us":null}}"#
        );
        folder.append("api.log.state", &state);
        let follower = folder.follow();
        follower.expect(2..4);
        assert_eq!(follower.next()["time"], "2019-03-04T09:15:02.000004Z");
    }
}
