//! Rotated files that were compressed.

use crate::harness::{Folder, numbered};

#[test]
fn rotations_while_it_was_down_are_read_whichever_are_compressed() {
    for names in [
        ["api.log.3", "api.log.2", "api.log.1"],
        ["api.log-20240301", "api.log-20240302", "api.log-20240303"],
    ] {
        for compressed in [&[0][..], &[1], &[1, 0], &[0, 1, 2]] {
            let folder = Folder::new();
            folder.append("api.log", &numbered(0..50));
            folder.follow_once(0..50);
            for (name, numbers) in names.into_iter().zip([50..100, 100..200, 200..300]) {
                folder.append("api.log", &numbered(numbers));
                folder.rename("api.log", name);
            }
            folder.append("api.log", &numbered(300..400));
            compressed.iter().for_each(|&at| folder.gzip(names[at]));
            folder.follow().expect(50..400);
            assert!(!folder.warnings().contains("lost"), "{}", folder.warnings());
        }
    }
}

#[test]
fn a_file_that_was_read_is_not_read_again_once_it_is_compressed() {
    let folder = Folder::new();
    folder.append("api.log", &numbered(0..50));
    let follower = folder.follow();
    follower.expect(0..50);
    folder.rename("api.log", "api.log.1");
    folder.gzip("api.log.1");
    folder.append("api.log", &numbered(50..60));
    follower.expect(50..60);
    folder.await_saved_state();
    drop(follower);

    folder.rename("api.log.1.gz", "api.log.2.gz");
    folder.rename("api.log", "api.log.1");
    folder.gzip("api.log.1");
    folder.append("api.log", &numbered(60..70));
    folder.follow().expect(60..70);
}

#[test]
fn a_compressed_file_is_read_when_it_is_named() {
    let mut folder = Folder::new();
    folder.append("old.log", &numbered(0..50));
    folder.gzip("old.log");
    folder.1 = "old.log.gz";
    folder.follow().expect(0..50);
}

#[test]
fn a_rotated_file_that_cannot_be_unpacked_is_named() {
    let folder = Folder::new();
    folder.append("api.log", &numbered(0..3));
    folder.follow_once(0..3);
    folder.rename("api.log", "api.log.2");
    std::fs::write(folder.path("api.log.1.xz"), b"\xfd7zXZ\0 and so on").unwrap();
    folder.append("api.log", &numbered(9..12));
    folder.follow().expect(9..12);
    assert!(folder.warnings().contains("api.log.1.xz: skipped"), "{}", folder.warnings());
}
