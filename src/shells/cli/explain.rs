//! `klogscope findings`, `startup` and `compare`.

use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use super::Outcome;
use super::args::Inputs;
use super::inputs::name_of;
use super::reading::Reading;
use super::select::Selected;
use super::text::{write_document, write_explanation, write_finding, write_paragraph};
use crate::diagnose::compare::{Comparison, Profile};
use crate::diagnose::document::Document;
use crate::diagnose::startup::{NO_START, startups};
use crate::diagnose::{Finding, findings};
use crate::extract::json::write_serialized;
use crate::extract::pattern::Patterns;
use crate::model::Store;
use crate::query::Query;
use crate::reader::Options;

const FINDINGS_AT_ONCE: usize = 1024;

pub(super) fn print_findings(
    inputs: &Inputs,
    options: &Options,
    query: &Query,
    as_json: bool,
) -> io::Result<Outcome> {
    let selected = Selected::load(inputs, options, query);
    let (outcome, findings, store) = (selected.report().0, selected.findings(), &selected.store);
    let mut out = io::stdout().lock();
    if store.len() == 0 {
        return Ok(outcome);
    } else if as_json {
        out.write_all(b"{\"findings\":[")?;
    } else if findings.is_empty() {
        write_paragraph(&mut out, &selected.nothing_found())?;
    }
    let word = |(at, finding): (usize, &Finding)| {
        if as_json { as_member(store, finding, at == 0) } else { as_text(store, finding) }
    };
    for (batch, first) in findings.chunks(FINDINGS_AT_ONCE).zip((0..).step_by(FINDINGS_AT_ONCE)) {
        out.write_all(
            &Vec::from_par_iter((first..first + batch.len()).into_par_iter().zip(batch).map(word)).concat(),
        )?;
    }
    out.write_all(if as_json { b"]}\n" } else { b"" })?;
    // Skip the destructors: the process ends next, which frees the memory at once.
    std::mem::forget((findings, selected.store));
    Ok(outcome)
}

fn as_text(store: &Store, finding: &Finding) -> Vec<u8> {
    let (mut text, wording) = (String::with_capacity(1 << 10), finding.wording(store));
    write_finding(&mut text, finding, &wording);
    write_explanation(&mut text, store, finding, &wording);
    text.into_bytes()
}

/// A finding as an element of a JSON array, with the comma before it.
fn as_member(store: &Store, finding: &Finding, is_first: bool) -> Vec<u8> {
    let mut json = Vec::from_iter((!is_first).then_some(b','));
    write_serialized(&mut json, &finding.details(store));
    json
}

pub(super) fn print_startups(inputs: &Inputs, options: &Options, as_json: bool) -> io::Result<Outcome> {
    #[derive(Serialize)]
    struct Starts<T> {
        starts: T,
    }

    let mut reading = Reading::new(inputs, options);
    let store = reading.load();
    let (outcome, starts, mut document) =
        (reading.report().0, Vec::from_iter(startups(&store)), Document::default());
    print(store.len() > 0, as_json.then_some(&Starts { starts: &starts }), |out| {
        starts.iter().for_each(|start| start.write(&mut document));
        if starts.is_empty() { write_paragraph(out, NO_START) } else { write_document(out, &document) }
    })?;
    Ok(outcome)
}

pub(super) fn print_comparison(paths: [&Path; 2], options: &Options, as_json: bool) -> io::Result<Outcome> {
    let brief = paths.map(|path| path.file_name().map_or(name_of(path), |name| name_of(Path::new(name))));
    let names = if brief[0] == brief[1] { paths.map(name_of) } else { brief };
    let mut profiles = Vec::new();
    for (path, name) in paths.into_iter().zip(names) {
        let (mut reading, mut patterns) =
            (Reading::repeatable(&Inputs::of(path), options), Patterns::default());
        let store = reading.load();
        reading.for_each(|entry| _ = patterns.add(entry));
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
