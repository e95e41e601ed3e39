//! Cuts text into records: lines, or the rows and objects of a log service's export.

mod csv;
mod fields;
mod json;
mod order;

use std::borrow::Cow;

use super::framing::Envelope;
use super::framing::lines::{Line, Lines};
use super::wrappers::Unwrapped;
use crate::base::notes::Notes;
pub(super) use fields::json_line;
pub(crate) use order::Reverser;

pub(crate) type Receiver<'a> = &'a mut dyn FnMut(Line<'_>, &Envelope, &mut Notes);

#[derive(Debug)]
pub(crate) enum Records {
    Lines(Lines),
    Csv(Box<csv::Rows>),
    Json(json::Objects),
}

impl Records {
    /// Picks the format (JSON, CSV or lines) under which `sample` shows entries. Also returns a reverser if
    /// the newest records come first.
    pub(crate) fn detect(sample: &[u8], is_single_line: bool) -> (Self, Option<Reverser>) {
        let exports: [&dyn Fn() -> Option<Self>; 2] =
            [&|| json::Objects::detect(sample).map(Self::Json), &|| {
                csv::Rows::detect(sample).map(|rows| Self::Csv(Box::new(rows)))
            }];
        let lines = || Self::Lines(Lines::detect(sample, is_single_line));
        let export = exports.into_iter().find_map(|export| {
            let trial = order::Trial::run(export()?, sample);
            Some((export().filter(|_| trial.found_entry)?, trial.reverser()))
        });
        export.unwrap_or_else(|| (lines(), order::Trial::run(lines(), sample).reverser()))
    }

    /// Passes on every record that `chunk` completes; with `at_end`, the last one too.
    #[inline]
    pub(crate) fn feed(&mut self, chunk: &[u8], at_end: bool, notes: &mut Notes, out: Receiver<'_>) {
        match self {
            Self::Lines(lines) => {
                let bare = Envelope::default();
                lines.feed(chunk, at_end, notes, &mut |line, notes| out(line, &bare, notes));
            }
            Self::Csv(rows) => rows.feed(chunk, at_end, notes, out),
            Self::Json(objects) => {
                if let Some((position, rest)) = objects.feed(chunk, at_end, notes, out) {
                    *self = Self::Lines(Lines::resuming(position));
                    self.feed(&rest, at_end, notes, out);
                }
            }
        }
    }
}

/// Passes on the text of a record that stands at `place`.
fn pass_on(record: &Unwrapped<'_>, place: Line<'_>, notes: &mut Notes, out: Receiver<'_>) {
    let mut envelope =
        Envelope { is_stdout: record.is_stdout, written: record.written, ..Envelope::default() };
    envelope.name(&record.process);
    out(Line { bytes: &record.text, is_verbatim: false, ..place }, &envelope, notes);
}

pub(super) fn into_bytes(text: Cow<'_, str>) -> Cow<'_, [u8]> {
    match text {
        Cow::Borrowed(text) => Cow::Borrowed(text.as_bytes()),
        Cow::Owned(text) => Cow::Owned(text.into_bytes()),
    }
}
