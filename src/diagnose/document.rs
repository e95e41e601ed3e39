//! A document of headings, lists and tables, which the page, the terminal and the report each lay out.

use serde::{Deserialize, Serialize};

use crate::base::wording::grouped;
use crate::model::EntryId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Block {
    /// Starts a part that has sections of its own.
    Title(String),
    Heading(String),
    Text(String),
    /// Short items, and whether their order matters.
    List(Vec<String>, bool),
    Table(Table),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Table {
    /// Empty for a table of names and values.
    pub(crate) columns: Vec<String>,
    pub(crate) rows: Vec<Line>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Line {
    pub(crate) cells: Vec<String>,
    /// The entry that the row describes.
    pub(crate) entry: Option<EntryId>,
    /// The bars to draw in the row, stacked, each as (start, end) in fractions of the table's time range.
    pub(crate) shares_of_time: Vec<(f32, f32)>,
}

impl Line {
    pub(crate) fn of<const N: usize>(cells: [&str; N]) -> Self {
        Self { cells: cells.map(str::to_owned).into(), ..Self::default() }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Document(pub(crate) Vec<Block>);

impl Document {
    /// Adds a list under a heading. An empty list is left out with its heading, and so is an empty table.
    pub(crate) fn list(&mut self, heading: &str, items: Vec<String>, is_ordered: bool) {
        if !items.is_empty() {
            self.0.extend([
                Block::Heading(format!("{heading} ({})", items.len())),
                Block::List(items, is_ordered),
            ]);
        }
    }

    /// Adds a table of only the first rows, followed by a count of those left out.
    pub(crate) fn excerpt(
        &mut self,
        heading: &str,
        columns: &[&str],
        rows: impl ExactSizeIterator<Item = Line>,
    ) {
        const ROWS_SHOWN: usize = 25;
        let more = rows.len().saturating_sub(ROWS_SHOWN);
        self.table(heading, columns, rows.take(ROWS_SHOWN));
        self.0.extend((more > 0).then(|| Block::Text(format!("And {} more.", grouped(more as u64)))));
    }

    pub(crate) fn table(&mut self, heading: &str, columns: &[&str], rows: impl IntoIterator<Item = Line>) {
        let table = Table {
            columns: columns.iter().map(|&column| column.to_owned()).collect(),
            rows: rows.into_iter().collect(),
        };
        if !table.rows.is_empty() {
            self.0.extend([Block::Heading(heading.to_owned()), Block::Table(table)]);
        }
    }
}
