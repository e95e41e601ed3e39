//! Decides which buffered text to pass on when a growing log has gone quiet. An entry normally ends only
//! where the next begins, and that may be hours away.

use super::entries::Open;
use super::{Assembler, Lines};

/// How much buffered text may be passed on, from the most cautious level to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Release {
    /// Pass on no unfinished entry; only stop the look-ahead at the start of the input.
    Nothing,
    /// Pass on an entry that shows no sign of continuing.
    Settled,
    /// Also pass on a Trace block without its END, unless one of its lines is half written.
    WholeLines,
    Everything,
}

/// Which of the held-back text to pass on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Held {
    Nothing,
    /// The entry, but not the half-written line after it.
    Entry,
    All,
}

impl Release {
    pub(crate) fn held_to_flush(self, lines: &Lines, assembler: &Assembler) -> Held {
        let half_line = &lines.unfinished[..];
        let starts_a_header = matches!(half_line, [b'I' | b'W' | b'E' | b'F', date @ ..] if date.iter().take(4).all(u8::is_ascii_digit));
        let may_go_on = match assembler.open {
            Open::EndedBlock => false,
            _ if !half_line.is_empty() => !starts_a_header,
            Open::Block { .. } => self < Self::WholeLines,
            _ => false,
        };
        match self {
            Self::Nothing => Held::Nothing,
            Self::Everything => Held::All,
            _ if half_line.ends_with(b"] END") => Held::All,
            _ if may_go_on => Held::Nothing,
            _ => Held::Entry,
        }
    }
}
