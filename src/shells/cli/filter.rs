//! `klogscope filter`: JSON Lines in, and the same records with `klog` out.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use super::args::Inputs;
use super::inputs::{Failure, name_of, open};
use super::{Outcome, terminal};
use crate::extract::escape_controls;
use crate::reader::{ENTRY_LIMIT, Options};
use crate::shells::filter::{Filter, Pass};

/// JSON escapes can make an entry six times as long. A line longer than this is passed on unchanged.
const LONGEST_LINE: usize = 8 * ENTRY_LIMIT;

pub(super) fn run(inputs: &Inputs, options: Options, pass: Pass) -> io::Result<Outcome> {
    let (mut filter, mut outcome) = (Filter::new(options), Outcome::Done);
    for path in inputs.paths_or_standard_input() {
        match filter_lines(path, &mut filter, pass) {
            Ok(()) => {}
            Err(Failure::Output(error)) => return Err(error),
            Err(failure) => {
                terminal::warn(&format!("{}: {failure}", name_of(path)));
                outcome = Outcome::BadInput;
            }
        }
    }
    Ok(outcome)
}

fn filter_lines(path: &Path, filter: &mut Filter, pass: Pass) -> Result<(), Failure> {
    let mut input = BufReader::with_capacity(64 << 10, open(path).map_err(Failure::Unreadable)?.0);
    let (mut line, mut out) = (Vec::new(), Vec::new());
    let (mut within_long_line, mut has_warned) = (false, false);
    loop {
        // Flush the finished records before a read that may block.
        if !input.buffer().contains(&b'\n') {
            let mut stdout = io::stdout().lock();
            stdout.write_all(&out).and_then(|()| stdout.flush()).map_err(Failure::Output)?;
            out.clear();
        }
        line.clear();
        if input
            .by_ref()
            .take(LONGEST_LINE as u64)
            .read_until(b'\n', &mut line)
            .map_err(Failure::Unreadable)?
            == 0
        {
            return Ok(());
        }
        let goes_on = line.len() == LONGEST_LINE && !line.ends_with(b"\n");
        let record = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii_end();
        if goes_on || within_long_line {
            out.extend_from_slice(&line);
        } else if !record.is_empty() {
            let before = out.len();
            if !filter.run(&String::from_utf8_lossy(record), None, pass, &mut out)
                && !std::mem::replace(&mut has_warned, true)
            {
                terminal::warn(&format!(
                    "{}: a line is not a JSON object. Each such line becomes the \"log\" of one.",
                    name_of(path)
                ));
            }
            escape_controls(&mut out, before);
            out.extend((out.len() > before).then_some(b'\n'));
        }
        within_long_line = goes_on;
    }
}
