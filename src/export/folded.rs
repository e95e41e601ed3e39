//! Folded stacks: names joined by semicolons, a space, and microseconds.

use std::io::{self, Write};

use super::selection::Selection;
use crate::base::wording::printable;
use crate::view::index::Stacks;

pub(super) fn write(selection: &Selection<'_>, out: &mut dyn Write) -> io::Result<()> {
    let stacks = Stacks::build(selection.store, &selection.requests());
    for (at, frame) in stacks.0.iter().enumerate().filter(|(_, frame)| frame.own > 0) {
        let names = Vec::from_iter(stacks.path(at).into_iter().map(|name| printable(name).replace(';', ",")));
        writeln!(out, "{} {}", names.join(";"), frame.own)?;
    }
    Ok(())
}
