//! Findings and documents, laid out for a terminal.

use std::io::{self, Write};

use crate::findings::Finding;
use crate::story::document::{Block, Document, Table};
use crate::wording::clock;
use crate::wording::printable;

const WIDTH: usize = 100;

/// Breaks `text` between words. `first` and `indent` start its lines.
fn wrapped(out: &mut impl Write, first: &str, indent: &str, text: &str) -> io::Result<()> {
    let mut line = first.to_owned();
    for word in printable(text).split(' ') {
        if line.chars().count() + word.chars().count() > WIDTH && line.len() > first.len() {
            writeln!(out, "{}", line.trim_end())?;
            line = indent.to_owned();
        }
        line = line + word + " ";
    }
    writeln!(out, "{}", line.trim_end())
}

pub(super) fn write_paragraph(out: &mut impl Write, text: &str) -> io::Result<()> {
    wrapped(out, "", "", text)
}

pub(super) fn write_finding(out: &mut impl Write, finding: &Finding, in_full: bool) -> io::Result<()> {
    let Finding { kind, start, end, confidence, .. } = finding;
    writeln!(
        out,
        "  {} to {}  {} ({} confidence)",
        clock(start.0, 2),
        clock(end.0, 2),
        kind.heading(),
        confidence.name()
    )?;
    wrapped(out, "    ", "    ", &format!("{}.", finding.title.trim_end_matches('.')))?;
    if in_full {
        wrapped(out, "    Why:  ", "          ", &finding.detail)?;
        wrapped(out, "    Next: ", "          ", &finding.next_check)?;
        for evidence in &finding.evidence {
            let place = evidence
                .file
                .as_ref()
                .map_or(format!("line {}", evidence.line), |file| format!("{file}:{}", evidence.line));
            writeln!(
                out,
                "    {}",
                printable(&format!("{place}  {}  {}", clock(evidence.time.0, 3), evidence.text))
            )?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub(super) fn write_document(out: &mut impl Write, document: &Document) -> io::Result<()> {
    for (at, block) in document.0.iter().enumerate() {
        match block {
            Block::Title(title) => {
                writeln!(out, "{}== {}", if at == 0 { "" } else { "\n" }, printable(title))?
            }
            Block::Heading(heading) => writeln!(out, "\n{}", printable(heading))?,
            Block::Text(text) => write_paragraph(out, text)?,
            Block::List(items, _) => wrapped(out, "  ", "  ", &items.join(", "))?,
            Block::Table(table) => write_table(out, table)?,
        }
    }
    Ok(())
}

fn write_table(out: &mut impl Write, table: &Table) -> io::Result<()> {
    let rows = [&table.columns]
        .into_iter()
        .filter(|columns| !columns.is_empty())
        .chain(table.rows.iter().map(|row| &row.cells));
    let rows: Vec<Vec<String>> =
        rows.map(|cells| cells.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |column: usize| rows.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..rows[0].len()).map(width));
    for cells in &rows {
        let line: String =
            cells.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:<width$}")).collect();
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
