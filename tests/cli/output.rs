//! Output never destroys a log, and appears whole or not at all.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Output};

use crate::exports::FORMATS;
use crate::support::SAMPLE;

/// Holds `dir/a.log` and `dir/b.log`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir(folder.path("dir")).unwrap();
        for name in ["dir/a.log", "dir/b.log"] {
            fs::write(folder.path(name), SAMPLE).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `$K` is the command.
    fn shell(&self, script: &str) -> Output {
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).env("K", env!("CARGO_BIN_EXE_klogscope")).current_dir(self.0.path());
        shell.output().unwrap()
    }
}

#[test]
fn an_input_is_not_overwritten_by_any_route() {
    let folder = Folder::new();
    fs::hard_link(folder.path("dir/a.log"), folder.path("hard")).unwrap();
    symlink("dir/a.log", folder.path("soft")).unwrap();
    for script in [
        "$K report dir/a.log -o dir/a.log",
        "$K report dir -o dir/a.log",
        "$K report -o dir/a.log < dir/a.log",
        "$K report dir/a.log -o hard",
        "$K export --format csv dir/a.log -o soft",
        "$K report -o dir/*.log",
        "$K report dir/a.log -o /dev/stdout >> dir/a.log",
        "$K entries dir/a.log >> dir/a.log",
        "$K findings dir 1<> dir/a.log",
        "$K filter < dir/a.log >> hard",
        "$K follow dir/a.log >> dir/a.log",
    ] {
        let output = folder.shell(script);
        assert_eq!(output.status.code(), Some(2), "{script}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("Write to another file"), "{script}");
        assert!(folder.read("dir/a.log") == SAMPLE, "{script}");
    }
}

#[test]
fn a_log_in_any_form_is_not_overwritten() {
    let folder = Folder::new();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(SAMPLE.as_bytes()).unwrap();
    let logs = [
        gzip.finish().unwrap(),
        b"\xfd7zXZ\0".to_vec(),
        SAMPLE.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ("Other text\n".repeat(100_000) + SAMPLE).into_bytes(),
        b"unknown:: prefix I0304 09:15:02.000417       1 demo.go:42] hello\n".to_vec(),
    ];
    for log in logs {
        fs::write(folder.path("other"), &log).unwrap();
        assert_eq!(folder.shell("$K report dir -o other").status.code(), Some(2));
        assert!(fs::read(folder.path("other")).unwrap() == log);
    }
    fs::write(folder.path("dir/notes.txt"), "Of a program that we do not read").unwrap();
    assert_eq!(folder.shell("$K report dir -o dir/notes.txt").status.code(), Some(2));
}

#[test]
fn an_earlier_export_is_replaced_and_keeps_its_link_and_its_mode() {
    let folder = Folder::new();
    symlink("out", folder.path("link")).unwrap();
    for format in FORMATS {
        assert!(
            folder.shell(&format!("$K {format} dir -o link && chmod 640 out")).status.success(),
            "{format}"
        );
        assert!(folder.read("out").as_bytes() == folder.shell(&format!("$K {format} dir")).stdout);
    }
    assert!(folder.shell("$K report dir -o link").status.success());
    assert_eq!(fs::metadata(folder.path("out")).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(folder.shell("$K report dir -o dir/r.html && $K report dir -o dir/r.html").status.success());
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let folder = Folder::new();
    fs::write(folder.path("report.html"), "the good report").unwrap();
    let output = folder.shell("trap '' XFSZ; ulimit -f 8; $K report dir -o report.html");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("report.html"));
    assert_eq!(folder.read("report.html"), "the good report");
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 2);
}

#[test]
fn pipes_and_descriptors_are_written_in_place() {
    let folder = Folder::new();
    let expected = String::from_utf8(folder.shell("$K export --format csv dir").stdout).unwrap();
    for script in [
        "$K export --format csv dir -o /dev/stdout",
        "mkfifo pipe; cat pipe & $K export --format csv dir -o pipe; wait",
        "echo first > out; $K export --format csv dir -o /dev/stdout >> out; tail -n +2 out",
        "$K export --format csv dir > dir/out; cat dir/out",
    ] {
        assert_eq!(String::from_utf8(folder.shell(script).stdout).unwrap(), expected, "{script}");
    }
}
