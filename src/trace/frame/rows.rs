//! Builds a frame of a native table a row at a time.

use super::{Schema, Table};
use crate::error::Result;
use crate::trace::{Account, Source};
use polars::prelude::{Column, IntoColumn, StringChunkedBuilder};

/// `T` columns of text and `N` of numbers. Times are seconds, and NaN is an empty cell.
pub struct Rows<const T: usize, const N: usize> {
    texts: [StringChunkedBuilder; T],
    numbers: [(&'static str, Vec<f64>); N],
    lines: Vec<u32>,
}

impl<const T: usize, const N: usize> Rows<T, N> {
    pub fn new(texts: [&'static str; T], numbers: [&'static str; N]) -> Self {
        Rows {
            texts: texts.map(|name| StringChunkedBuilder::new(name.into(), 0)),
            numbers: numbers.map(|name| (name, Vec::new())),
            lines: Vec::new(),
        }
    }

    /// `line` is 0 where the format has none to give.
    pub fn push(&mut self, line: usize, texts: [&str; T], numbers: [f64; N]) {
        self.lines.push(line as u32);
        self.texts.iter_mut().zip(texts).for_each(|(column, text)| column.append_value(text));
        self.numbers.iter_mut().zip(numbers).for_each(|((_, column), number)| column.push(number));
    }

    /// The columns of numbers, in the order of their names.
    pub fn numbers(&self) -> [&[f64]; N] {
        self.numbers.each_ref().map(|(_, column)| &column[..])
    }

    pub fn numbers_mut(&mut self) -> [&mut [f64]; N] {
        self.numbers.each_mut().map(|(_, column)| &mut column[..])
    }

    pub fn finish(self, source: &Source, schema: &'static Schema, account: Account) -> Result<Table> {
        let texts = self.texts.into_iter().map(|column| column.finish().into_column());
        let numbers = self.numbers.into_iter().map(|(name, values)| Column::new(name.into(), values));
        Table::new(&source.path, schema, account, texts.chain(numbers).collect(), self.lines)?.check_encoding(source)
    }
}
