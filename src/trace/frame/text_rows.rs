//! A table from rows of text cells, as CSV files and the sheets of workbooks have them.

use super::schema::{Layout, Likeness, Schema};
use super::table::Table;
use super::totals;
use crate::error::{Error, Result};
use crate::trace::writing::unguarded;
use crate::trace::{Account, Source};
use csv::StringRecord;
use polars::prelude::{IntoColumn, StringChunkedBuilder};

/// How far down the header may be.
pub const TITLE_LINES: usize = 100;

/// A row that may be the header.
pub struct Header {
    pub line: usize,
    pub separator: u8,
    pub names: StringRecord,
    pub likeness: Likeness,
}

impl Header {
    pub fn new(line: usize, separator: u8, names: StringRecord, source: &Source, schema: &Schema) -> Header {
        let likeness = schema.likeness(&Vec::from_iter(&names), &source.reading);
        Header { line, separator, names, likeness }
    }

    /// The first of the `candidates`, which are in order of line, that names the most columns.
    pub fn best(candidates: impl Iterator<Item = Header>) -> Option<Header> {
        let mut best: Option<Header> = None;
        for header in candidates {
            match &best {
                // Rows below a whole header are data, even if one happens to hold a column's name.
                Some(best) if best.likeness.is_whole() && best.line < header.line => break,
                Some(best) if best.likeness >= header.likeness => {}
                _ => best = Some(header),
            }
        }
        best.filter(|header| header.likeness > Likeness::default())
    }
}

pub fn no_header(source: &Source, schema: &Schema) -> Error {
    let problem = format!("is no {} table, nor a trace in a known format", schema.table);
    Error::new(problem, schema.advice()).at(&source.path, 1)
}

/// Takes the rows under a header.
pub struct TextRows<'a> {
    source: &'a Source,
    schema: &'static Schema,
    header: Header,
    layout: Layout,
    /// Up to the last column that has a name.
    width: usize,
    columns: Vec<StringChunkedBuilder>,
    lines: Vec<u32>,
    /// The first cell that the last row fills.
    last_label: String,
    /// What is wrong with the last row, unless that is one of totals.
    misfit: Option<Error>,
}

impl<'a> TextRows<'a> {
    pub fn new(header: Header, source: &'a Source, schema: &'static Schema) -> Result<Self> {
        let names = Vec::from_iter(&header.names);
        let layout = schema.layout(&names, &source.reading).map_err(|error| error.at(&source.path, header.line))?;
        Ok(TextRows {
            source,
            schema,
            width: names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1),
            columns: layout.columns.iter().map(|&(name, _)| StringChunkedBuilder::new(name.into(), 0)).collect(),
            lines: Vec::new(),
            last_label: String::new(),
            misfit: None,
            header,
            layout,
        })
    }

    /// Passes over an empty row, a comment, and the header again.
    #[inline]
    pub fn push(&mut self, line: usize, row: &StringRecord) -> Result<()> {
        let Some(first) = row.iter().map(str::trim).find(|cell| !cell.is_empty()) else { return Ok(()) };
        if *row == self.header.names || (first.starts_with('#') && row.len() < self.width) {
            return Ok(());
        }
        if let Some(misfit) = self.misfit.take() {
            return Err(misfit);
        }
        first.clone_into(&mut self.last_label);
        if row.len() < self.width || row.iter().skip(self.header.names.len()).any(|cell| !cell.trim().is_empty()) {
            let problem = format!("the row has {} cells and the header {}", row.len(), self.width);
            let fix = "give each row a cell for each column, and put quotes round a cell that holds the separator";
            self.misfit = Some(Error::new(problem, fix).at(&self.source.path, line));
        }
        for (column, &(_, index)) in self.columns.iter_mut().zip(&self.layout.columns) {
            column.append_option(row.get(index).map(unguarded));
        }
        self.lines.push(line as u32);
        Ok(())
    }

    pub fn finish(self, format: &'static str) -> Result<Table> {
        let account =
            Account { records: self.lines.len(), ignored_columns: self.layout.ignored, ..Account::of(format) };
        let columns = self.columns.into_iter().map(|column| column.finish().into_column()).collect();
        let headings = self.layout.columns.iter().map(|&(_, index)| self.header.names[index].into()).collect();
        let table = Table::new(&self.source.path, self.schema, account, columns, self.lines)?
            .headed(headings)
            .read_as(self.source)
            .separated_by(self.header.separator);
        if totals::is_label(&self.last_label) && totals::are_last(&table, self.schema) {
            return Ok(table.without_last_row("a row of totals"));
        }
        self.misfit.map_or(Ok(table), Err)
    }
}
