//! What wrappers say about the line inside them.

use crate::base::wording::shortened;
use crate::syntax::printed_time::PrintedTime;

/// Caps a process name: it only has to tell processes apart, and a wrapper can hold text of any length.
const LONGEST_NAME: usize = 1024;

#[derive(Clone, Debug, Default)]
pub(crate) struct Envelope {
    /// The pod, container or unit that wrote the line. Empty when no wrapper names one.
    pub(crate) process: String,
    /// The line is from standard output, and so may fall between the lines of an entry on standard error.
    pub(crate) is_stdout: bool,
    pub(crate) written: Option<PrintedTime>,
}

impl Envelope {
    /// Appends the process name from an inner wrapper. A name that contains the name so far replaces it.
    pub(crate) fn name(&mut self, name: &str) {
        if name.is_empty() || self.process.len() > LONGEST_NAME {
            return;
        }
        if name.contains(self.process.as_str()) {
            self.process.clear();
        } else {
            self.process.push(' ');
        }
        self.process.push_str(&shortened(name, LONGEST_NAME));
    }

    pub(crate) fn fits_fast_path(&self) -> bool {
        self.process.is_empty() && !self.is_stdout && self.written.is_none()
    }

    pub(crate) fn is_same_stream(&self, other: &Self) -> bool {
        self.is_stdout == other.is_stdout && self.process == other.process
    }
}
