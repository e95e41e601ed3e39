//! A folder of logs, and a follower whose output is read a line at a time.

use std::fs::{self, OpenOptions};
use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, sleep};
use std::time::Duration;

use serde_json::Value;

pub const SAMPLE: &str = include_str!("../../assets/sample.log");
/// Bounds a hang; no test depends on anything being quick.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// With the path that is followed.
pub struct Folder(tempfile::TempDir, pub &'static str);

pub struct Follower {
    pub child: Child,
    pub lines: Receiver<String>,
}

pub fn numbered(numbers: Range<u32>) -> String {
    numbers.map(|number| format!("I0304 09:15:02.{number:06}       1 demo.go:42] {number}\n")).collect()
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), "api.log")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn append(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        OpenOptions::new()
            .create(true)
            .append(true)
            .open(self.path(name))
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
        // File times are coarse, and they order rotated files.
        sleep(Duration::from_millis(30));
    }

    /// As the kubelet does it: the compressed file is newer than the text in it.
    pub fn gzip(&self, name: &str) {
        let file = fs::File::create(self.path(&format!("{name}.gz"))).unwrap();
        let mut gzip = flate2::write::GzEncoder::new(file, flate2::Compression::fast());
        gzip.write_all(&fs::read(self.path(name)).unwrap()).unwrap();
        gzip.finish().unwrap();
        fs::remove_file(self.path(name)).unwrap();
        sleep(Duration::from_millis(30));
    }

    pub fn warnings(&self) -> String {
        fs::read_to_string(self.path("warnings")).unwrap()
    }

    pub fn copy_and_truncate(&self, copy: &str) {
        fs::copy(self.path("api.log"), self.path(copy)).unwrap();
        fs::write(self.path("api.log"), "").unwrap();
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_klogscope"));
        command
            .args(["follow", self.1, "--state", "api.log.state", "--year", "2021"])
            .current_dir(self.0.path());
        command
    }

    pub fn follow(&self) -> Follower {
        let mut child = self
            .command()
            .stdout(Stdio::piped())
            .stderr(fs::File::create(self.path("warnings")).unwrap())
            .spawn()
            .unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        // Without a buffer the follower waits for the test, as it would for a slow shipper.
        let (sender, lines) = mpsc::sync_channel(0);
        thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Follower { child, lines }
    }

    /// Follows the log up to its present end, and stops once that is saved.
    pub fn follow_once(&self, numbers: Range<u32>) {
        let follower = self.follow();
        follower.expect(numbers);
        self.await_saved_state();
    }

    pub fn await_saved_state(&self) {
        self.await_saved_end_of("api.log");
    }

    pub fn await_saved_end_of(&self, name: &str) {
        let saved = format!("\"offset\":{},", fs::metadata(self.path(name)).unwrap().len());
        let is_saved =
            || fs::read_to_string(self.path("api.log.state")).is_ok_and(|state| state.contains(&saved));
        assert!((0..PATIENCE.as_millis()).any(|_| is_saved() || {
            sleep(Duration::from_millis(1));
            false
        }));
    }
}

impl Follower {
    pub fn next(&self) -> Value {
        serde_json::from_str(&self.lines.recv_timeout(PATIENCE).unwrap()).unwrap()
    }

    pub fn expect(&self, numbers: Range<u32>) {
        numbers.for_each(|number| assert_eq!(self.next()["message"], number.to_string()));
    }
}

impl Drop for Follower {
    /// This is `kill -9`.
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
