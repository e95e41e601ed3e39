//! `klogscope summary`, readable or as JSON.

use std::io::{self, Write};

use serde::Serialize;

use super::args::Inputs;
use super::inputs::{Sink, read_all};
use super::{Outcome, terminal};
use crate::analysis::attribution::segments;
use crate::analysis::summary::Summary;
use crate::wording::{NO_TRACES, clock, counted, duration, exact_duration, headline, percent};
use crate::{Entry, Note, Options};

#[derive(Debug, Default, Serialize)]
struct Report {
    #[serde(flatten)]
    summary: Summary,
    notes: Vec<InputNote>,
    /// The summary without the input being read, in case that is no log.
    #[serde(skip)]
    before_input: Summary,
}

#[derive(Debug, Serialize)]
struct InputNote {
    input: String,
    #[serde(flatten)]
    note: Note,
}

impl Sink for Report {
    fn writes_to_terminal(&self) -> bool {
        false
    }

    fn entry(&mut self, entry: &Entry<'_>) {
        self.summary.add(entry, &entry.trace().map(segments).unwrap_or_default());
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn end_input(&mut self, name: &str, notes: Option<&[Note]>) -> io::Result<()> {
        match notes {
            Some(notes) => {
                self.notes.extend(
                    notes.iter().map(|note| InputNote { input: name.to_owned(), note: note.clone() }),
                );
                self.before_input = self.summary.clone();
            }
            None => self.summary = self.before_input.clone(),
        }
        Ok(())
    }
}

pub(super) fn print(inputs: &Inputs, options: &Options, as_json: bool) -> io::Result<Outcome> {
    let mut report = Report::default();
    let outcome = read_all(inputs, options, &mut report)?;
    let mut text = Vec::new();
    if report.summary.entries == 0 {
        return Ok(outcome);
    } else if as_json {
        terminal::write_json(&mut text, &report);
        text.push(b'\n');
    } else {
        write_counts(&mut text, &report.summary)?;
        write_traces(&mut text, &report.summary)?;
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

fn write_traces(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    if summary.traces == 0 {
        return writeln!(out, "\n{NO_TRACES}");
    }
    writeln!(out, "{}", summary.steps_line())?;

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
            counted(summary.requests, "slow request", "slow requests")
        )?;
        for (name, micros) in parts.into_iter().filter(|(_, micros)| *micros > 0) {
            writeln!(out, "  {name:<20}{:>12}{:>6}", duration(micros), percent(micros, total))?;
        }
    }

    writeln!(out, "\nSlowest traces")?;
    for slow in &summary.slowest {
        let start = slow.start.map_or(String::new(), |start| clock(start.0, 3));
        let client = slow.client.as_ref().map_or(String::new(), |client| format!(" by {client}"));
        let what = terminal::printable(&format!("{}{client}", slow.label));
        let id = format!("Trace[{}]", slow.id);
        writeln!(out, "  {:>12}  {start:<12}  {id:<17}  {what}", exact_duration(slow.duration_us))?;
    }
    Ok(())
}
