//! Streaming gzip decompression, including concatenated gzip files.

use std::io::Write;

use flate2::write::MultiGzDecoder;

use super::{Receiver, Unpack};
use crate::reader::{Stop, Unpacked};

#[derive(Debug)]
pub(super) struct Gzip(MultiGzDecoder<Vec<u8>>);

impl Default for Gzip {
    fn default() -> Self {
        Self(MultiGzDecoder::new(Vec::new()))
    }
}

impl Gzip {
    fn pass_on(&mut self, out: Receiver<'_>) -> Result<(), Stop> {
        let result = out(Unpacked::Bytes(self.0.get_ref()));
        self.0.get_mut().clear();
        result
    }
}

impl Unpack for Gzip {
    fn feed(&mut self, mut chunk: &[u8], out: Receiver<'_>) -> Result<(), Stop> {
        while !chunk.is_empty() {
            // One write gives at most a small buffer's worth, however well the data compresses.
            let written = self.0.write(chunk);
            let used = written.ok().filter(|&used| used > 0);
            // The decoder buffers its latest output, which would be lost after damage without this flush.
            if used.is_none() {
                _ = self.0.flush();
            }
            self.pass_on(out)?;
            chunk = &chunk[used.ok_or(Stop::Damaged)?..];
        }
        Ok(())
    }

    fn finish(&mut self, out: Receiver<'_>) -> Result<(), Stop> {
        let ended = self.0.flush().and(self.0.try_finish());
        self.pass_on(out)?;
        ended.map_err(|_| Stop::Damaged)
    }
}
