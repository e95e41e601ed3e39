//! `klogscope summary`, readable or as JSON.

use std::io::{self, Write};

use serde::Serialize;

use super::args::Inputs;
use super::reading::Reading;
use super::text::{write_finding, write_paragraph};
use super::{Outcome, terminal};
use crate::analysis::summary::{Slow, Summary};
use crate::findings::{findings, nothing_found};
use crate::store::Store;
use crate::wording::{
    NO_REQUESTS, RAISE_VERBOSITY, clock, counted, duration, exact_duration, headline, percent,
};
use crate::{Note, Options};

#[derive(Debug, Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    notes: Vec<InputNote>,
}

#[derive(Debug, Serialize)]
struct InputNote {
    input: String,
    #[serde(flatten)]
    note: Note,
}

pub(super) fn print(inputs: &Inputs, options: &Options, as_json: bool) -> io::Result<Outcome> {
    let mut reading = Reading::new(inputs, options);
    let store = reading.load()?;
    let ((outcome, notes), mut text) = (reading.report(), Vec::new());
    if store.len() == 0 {
        return Ok(outcome);
    } else if as_json {
        let notes = notes.into_iter().map(|(input, note)| InputNote { input, note }).collect();
        terminal::write_json(&mut text, &Report { summary: &store.summary, notes });
        text.push(b'\n');
    } else {
        write_counts(&mut text, &store.summary)?;
        write_slowness(&mut text, &store)?;
    }
    io::stdout().write_all(&text)?;
    Ok(outcome)
}

fn write_counts(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    writeln!(out, "{}", headline(summary.entries, summary.traces))?;
    if let Some(line) = summary.time_line() {
        writeln!(out, "{line}")?;
    }
    writeln!(out, "{}", summary.severity_line())
}

fn write_slowness(out: &mut impl Write, store: &Store) -> io::Result<()> {
    let summary = &store.summary;
    if summary.traces > 0 {
        writeln!(out, "{}", summary.steps_line())?;
    }
    match summary.requests_line(store.sources) {
        Some(line) => writeln!(out, "{line}")?,
        None => {
            writeln!(out)?;
            write_paragraph(out, &format!("{NO_REQUESTS} To turn traces on without a restart:"))?;
            writeln!(out, "  {RAISE_VERBOSITY}")?;
        }
    }
    write_findings(out, store)?;

    let split = summary.time_us;
    let parts = [
        ("storage", split.storage),
        ("webhook", split.webhook),
        ("queue", split.queue),
        ("response", split.response),
        ("other or unaccounted", split.other),
    ];
    let total = parts.iter().fold(0_i64, |sum, (_, micros)| sum.saturating_add(*micros));
    if total > 0 {
        writeln!(
            out,
            "\nWhere the time of {} went",
            counted(summary.slow_requests, "slow request", "slow requests")
        )?;
        for (name, micros) in parts.into_iter().filter(|(_, micros)| *micros > 0) {
            writeln!(out, "  {name:<20}{:>12}{:>6}", duration(micros), percent(micros, total))?;
        }
    }

    if store.sources.goes_beyond_traces() {
        write_slowest(out, "requests", &summary.slowest_requests, |slow| slow.id.clone())?;
    }
    write_slowest(out, "traces", &summary.slowest, |slow| format!("Trace[{}]", slow.id))
}

fn write_findings(out: &mut impl Write, store: &Store) -> io::Result<()> {
    const SHOWN: usize = 6;
    let findings = findings(store);
    writeln!(out)?;
    if findings.is_empty() {
        return write_paragraph(out, &nothing_found(store));
    }
    writeln!(out, "Findings, worst first")?;
    findings.iter().take(SHOWN).try_for_each(|finding| write_finding(out, finding, false))?;
    let all = if findings.len() > SHOWN { format!("all {}", findings.len()) } else { "them".to_owned() };
    writeln!(out, "  `klogscope findings` gives {all} with evidence and next checks.")
}

fn write_slowest(
    out: &mut impl Write,
    what: &str,
    slowest: &[Slow],
    id: fn(&Slow) -> String,
) -> io::Result<()> {
    if !slowest.is_empty() {
        writeln!(out, "\nSlowest {what}")?;
    }
    for slow in slowest {
        let start = slow.start.map_or(String::new(), |start| clock(start.0, 3));
        let client = slow.client.as_ref().map_or(String::new(), |client| format!(" by {client}"));
        let what = terminal::printable(&format!("{}{client}", slow.label));
        let id = terminal::printable(&id(slow));
        writeln!(out, "  {:>12}  {start:<12}  {id:<17}  {what}", exact_duration(slow.duration_us))?;
    }
    Ok(())
}
