//! Inputs shared by the test suites.

use std::fs::File;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use tempfile::TempDir;

pub const SAMPLE: &str = include_str!("../../assets/sample.log");
pub const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings");

/// The logs of one of our own recordings, in a temporary folder.
pub struct Recording {
    pub path: PathBuf,
    _folder: TempDir,
}

pub fn recording(run: &str) -> Recording {
    let (folder, packed) =
        (TempDir::new().unwrap(), File::open(format!("{RECORDINGS}/{run}.tar.gz")).unwrap());
    tar::Archive::new(GzDecoder::new(packed)).unpack(&folder).unwrap();
    Recording { path: folder.path().join(run), _folder: folder }
}

/// Other people's logs are kept outside the project. A test that needs them is ignored by default, and
/// has a name that starts with `outside_`, by which `make test` runs it where they are present.
#[allow(dead_code, reason = "not every suite has such a test")]
pub fn outside_log(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/logs").join(name);
    assert!(path.exists(), "{} is absent", path.display());
    path
}
