//! Builds a frame of a native table a row at a time.

use super::{Schema, Table};
use crate::error::Result;
use crate::trace::{Account, Source};
use polars::prelude::{Column, IntoColumn, StringChunkedBuilder};

/// `T` columns of text and `N` of numbers. Times are seconds, and NaN is an empty cell.
pub struct Rows<const T: usize, const N: usize> {
    texts: [Text; T],
    numbers: [(&'static str, Vec<f64>); N],
    lines: Vec<u32>,
}

/// It takes no memory until a cell is not empty.
struct Text {
    name: &'static str,
    cells: Option<StringChunkedBuilder>,
}

impl Text {
    fn cells(&mut self, rows_so_far: usize) -> &mut StringChunkedBuilder {
        self.cells.get_or_insert_with(|| {
            let mut cells = StringChunkedBuilder::new(self.name.into(), 0);
            (0..rows_so_far).for_each(|_| cells.append_value(""));
            cells
        })
    }
}

impl<const T: usize, const N: usize> Rows<T, N> {
    pub fn new(texts: [&'static str; T], numbers: [&'static str; N]) -> Self {
        Rows {
            texts: texts.map(|name| Text { name, cells: None }),
            numbers: numbers.map(|name| (name, Vec::new())),
            lines: Vec::new(),
        }
    }

    /// `line` is 0 where the format has none to give.
    pub fn push(&mut self, line: usize, texts: [&str; T], numbers: [f64; N]) {
        for (column, text) in self.texts.iter_mut().zip(texts) {
            if column.cells.is_some() || !text.is_empty() {
                column.cells(self.lines.len()).append_value(text);
            }
        }
        self.numbers.iter_mut().zip(numbers).for_each(|((_, column), number)| column.push(number));
        self.lines.push(line as u32);
    }

    /// The columns of numbers, in the order of their names.
    pub fn numbers(&self) -> [&[f64]; N] {
        self.numbers.each_ref().map(|(_, column)| &column[..])
    }

    pub fn numbers_mut(&mut self) -> [&mut [f64]; N] {
        self.numbers.each_mut().map(|(_, column)| &mut column[..])
    }

    /// A column of text that is empty throughout is left out, unless the table must have it.
    pub fn finish(mut self, source: &Source, schema: &'static Schema, account: Account) -> Result<Table> {
        let is_required = |name| schema.fields.iter().any(|field| field.required && field.name == name);
        self.texts
            .iter_mut()
            .filter(|column| is_required(column.name))
            .for_each(|column| _ = column.cells(self.lines.len()));
        let texts = self.texts.into_iter().filter_map(|column| Some(column.cells?.finish().into_column()));
        let numbers = self.numbers.into_iter().map(|(name, values)| Column::new(name.into(), values));
        Table::new(&source.path, schema, account, texts.chain(numbers).collect(), self.lines)?.check_encoding(source)
    }
}
