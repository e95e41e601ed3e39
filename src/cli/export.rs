//! `klogscope export` and `klogscope report`.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::Outcome;
use super::args::{Inputs, Output};
use super::select::Selected;
use crate::Options;
use crate::export::selection::{Format, Order, export};
use crate::findings::findings;
use crate::index::Ranking;
use crate::query::Query;
use crate::scene::{View, Viewport, Window};

const PICTURE: (f32, f32) = (1280.0, 800.0);

pub(super) fn run(
    inputs: &Inputs,
    options: &Options,
    query: &Query,
    format: Format,
    view: View,
    output: &Output,
) -> io::Result<Outcome> {
    if let Some(path) = output.path.as_deref().filter(|path| inputs.includes(path)) {
        super::args::usage_error(&format!("{} is an input, and would be overwritten", path.display()));
    }
    let mut selected = Selected::load(inputs, options, query)?;
    let (outcome, Selected { store, matches, .. }) = (selected.report().0, &selected);
    if store.len() == 0 {
        return Ok(outcome);
    }
    let times = matches.iter(store).map(|entry| store.interval(entry));
    let window =
        Window::around_log(times.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or(store.extent()));
    let viewport = Viewport { view, window, width: PICTURE.0, height: PICTURE.1, ..Viewport::default() };
    let order = Order { format, viewport, is_dark: false, is_redacted: output.redact, finding: None };
    let write = |out: &mut dyn Write| {
        let mut out = BufWriter::new(out);
        export(store, &Ranking::of(findings(store)), matches, &order, &mut out).and_then(|()| out.flush())
    };
    match output.path.as_deref().filter(|&path| path != Path::new("-")) {
        Some(path) => std::fs::File::create(path)
            .and_then(|mut file| write(&mut file))
            .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?,
        None => write(&mut io::stdout().lock())?,
    }
    Ok(outcome)
}
