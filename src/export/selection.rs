//! What is exported, and in which format.

use std::io::{self, Write};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::redact::for_export;
use super::{chrome, csv, folded, jaeger, markdown, otlp, report, svg};
use crate::diagnose::{Finding, findings, nothing_found};
use crate::model::{SpanId, Store};
use crate::query::Matches;
use crate::view::index::{Index, Ranking};
use crate::view::scene::{Scene, Viewport};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Format {
    /// Chrome trace JSON, for Perfetto and speedscope
    Chrome,
    /// OTLP JSON, for OpenTelemetry collectors
    Otlp,
    /// Jaeger JSON, for its page's upload
    Jaeger,
    /// Folded stacks, for flame graph tools
    Folded,
    /// One row for each request
    Csv,
    /// A picture of one view
    Svg,
    /// The findings, for an issue
    Markdown,
    #[cfg_attr(feature = "cli", value(skip))]
    Report,
}

impl Format {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Chrome | Self::Otlp | Self::Jaeger => "json",
            Self::Folded => "folded",
            Self::Csv => "csv",
            Self::Svg => "svg",
            Self::Markdown => "md",
            Self::Report => "html",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ExportRequest {
    pub(crate) format: Format,
    /// Its window bounds every format.
    pub(crate) viewport: Viewport,
    pub(crate) is_dark: bool,
    pub(crate) is_redacted: bool,
    /// For Markdown, the one finding that is wanted, by its rank.
    pub(crate) finding: Option<u32>,
}

/// The part of a log that the window and the query leave.
pub(super) struct Selection<'a> {
    pub(super) store: &'a Store,
    pub(super) index: &'a Index,
    pub(super) viewport: &'a Viewport,
    pub(super) findings: Vec<&'a Finding>,
    log_has_findings: bool,
}

impl Selection<'_> {
    /// What to say when `findings` is empty.
    pub(super) fn nothing_found(&self) -> String {
        match self.log_has_findings {
            true => {
                "This log has findings, but none within what the query and the time window leave.".to_owned()
            }
            false => nothing_found(self.store),
        }
    }

    /// Requests and traces, in start order. Watches and streams are left out.
    pub(super) fn work(&self) -> impl Iterator<Item = SpanId> {
        self.index.work_within(self.store, self.viewport.window).into_iter()
    }

    pub(super) fn requests(&self) -> Vec<SpanId> {
        self.index.requests_within(self.store, self.viewport.window)
    }
}

/// `known` are the store's findings.
pub(crate) fn export(
    store: &Store,
    known: &Rc<Ranking>,
    matches: &Matches,
    order: &ExportRequest,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut write = |ranking: &Rc<Ranking>| {
        let (index, viewport) =
            (Index::new(store, matches.clone(), order.viewport.grouping, ranking), &order.viewport);
        let in_window = |finding: &&Finding| viewport.window.overlaps((finding.start.0, finding.end.0));
        // Names play no part in a finding's time and kind, so those find it again under pseudonyms.
        let wanted = order.finding.and_then(|rank| known.all.get(rank as usize));
        let is_wanted = |finding: &&Finding| {
            wanted.is_none_or(|wanted| {
                (wanted.kind, wanted.start, wanted.end) == (finding.kind, finding.start, finding.end)
            })
        };
        let findings = index
            .bands
            .all()
            .map(|band| band.finding)
            .filter(is_wanted)
            .filter(|finding| wanted.is_some() || in_window(finding))
            .collect();
        let selection =
            Selection { store, index: &index, viewport, findings, log_has_findings: !ranking.all.is_empty() };
        match order.format {
            Format::Chrome => chrome::write(&selection, out),
            Format::Otlp => otlp::write(&selection, out),
            Format::Jaeger => jaeger::write(&selection, out),
            Format::Folded => folded::write(&selection, out),
            Format::Csv => csv::write(&selection, out),
            Format::Svg => out.write_all(
                svg::draw(&Scene::draw(store, selection.index, viewport), order.is_dark, "").as_bytes(),
            ),
            Format::Markdown => markdown::write(&selection, out),
            Format::Report => report::write(&selection, order.is_redacted, out),
        }
    };
    // Findings hold names in their sentences, so they are worded again when a name changes.
    for_export(store, order.is_redacted, |changes_names| {
        if changes_names { write(&Ranking::of(findings(store))) } else { write(known) }
    })
}
