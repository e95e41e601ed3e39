//! `klogscope findings`, `startup` and `compare`.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use super::Outcome;
use super::args::Inputs;
use super::inputs::name_of;
use super::reading::{Reading, Sink};
use super::select::Selected;
use super::text::{write_document, write_finding, write_paragraph};
use crate::analysis::pattern::Patterns;
use crate::export::json::write_serialized;
use crate::findings::findings;
use crate::query::Query;
use crate::story::compare::{Comparison, Profile};
use crate::story::document::Document;
use crate::story::startup::{NO_START, startups};
use crate::{Entry, Options};

pub(super) fn print_findings(
    inputs: &Inputs,
    options: &Options,
    query: &Query,
    as_json: bool,
) -> io::Result<Outcome> {
    #[derive(Serialize)]
    struct Found<T> {
        findings: T,
    }

    let mut selected = Selected::load(inputs, options, query)?;
    let (outcome, findings, store) = (selected.report().0, selected.findings(), &selected.store);
    print(store.len() > 0, as_json.then_some(&Found { findings: &findings }), |out| {
        match findings.is_empty() {
            true => write_paragraph(out, &selected.nothing_found()),
            false => findings.iter().try_for_each(|finding| write_finding(out, finding, true)),
        }
    })?;
    Ok(outcome)
}

pub(super) fn print_startups(inputs: &Inputs, options: &Options, as_json: bool) -> io::Result<Outcome> {
    #[derive(Serialize)]
    struct Starts<T> {
        starts: T,
    }

    let mut reading = Reading::new(inputs, options);
    let store = reading.load()?;
    let (outcome, starts, mut document) =
        (reading.report().0, Vec::from_iter(startups(&store)), Document::default());
    print(store.len() > 0, as_json.then_some(&Starts { starts: &starts }), |out| {
        starts.iter().for_each(|start| start.write(&mut document));
        if starts.is_empty() { write_paragraph(out, NO_START) } else { write_document(out, &document) }
    })?;
    Ok(outcome)
}

impl Sink for Patterns {
    fn entry(&mut self, entry: &Entry<'_>) {
        self.add(entry);
    }
}

pub(super) fn print_comparison(paths: [&Path; 2], options: &Options, as_json: bool) -> io::Result<Outcome> {
    let brief = paths.map(|path| path.file_name().map_or(name_of(path), |name| name_of(Path::new(name))));
    let names = if brief[0] == brief[1] { paths.map(name_of) } else { brief };
    let mut profiles = Vec::new();
    for (path, name) in paths.into_iter().zip(names) {
        let (mut reading, mut patterns) =
            (Reading::repeatable(&Inputs::of(path), options), Patterns::default());
        let store = reading.load()?;
        reading.read(&mut patterns)?;
        if reading.report().0 == Outcome::BadInput {
            return Ok(Outcome::BadInput);
        }
        profiles.push(Profile::new(name, &store, &findings(&store), &patterns));
    }
    let (comparison, mut document) = (Comparison::new(&profiles[0], &profiles[1]), Document::default());
    comparison.write(&mut document);
    print(true, as_json.then_some(&comparison), |out| write_document(out, &document))?;
    Ok(Outcome::Done)
}

fn print(
    has_log: bool,
    json: Option<&impl Serialize>,
    write_text: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = Vec::new();
    match json {
        _ if !has_log => {}
        Some(json) => {
            write_serialized(&mut out, json);
            out.push(b'\n');
        }
        None => write_text(&mut out)?,
    }
    io::stdout().write_all(&out)
}
