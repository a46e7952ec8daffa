//! Native tables as frames: reading them from the usual containers, and their cells as values.

pub mod columnar;
pub mod dates;
mod delimited;
mod notation;
mod rows;
mod schema;
mod table;
mod totals;
mod workbook;

pub use rows::Rows;
pub use schema::{Field, Schema};
pub use table::{Cells, Table, cell};

use super::Source;
use crate::error::Result;
use std::cmp::Reverse;

/// Reads a native table in whichever container the content shows.
pub fn read(source: &Source, schema: &'static Schema) -> Result<Table> {
    if let Some((format, frame)) = columnar::read(source)? {
        return columnar::table(source, format, &frame, schema);
    }
    if !workbook::is_workbook(source) {
        source.check_rows()?;
        return delimited::read(source, &source.text(), "CSV", schema)?.check_encoding(source);
    }
    let mut sheets: Vec<_> = workbook::sheets(source)?
        .into_iter()
        .map(|sheet| (delimited::likeness(&sheet, source, schema), sheet))
        .collect();
    sheets.sort_by_key(|&(likeness, _)| Reverse(likeness));
    let table = delimited::read(source, sheets.first().map_or("", |(_, sheet)| sheet), "xlsx", schema)?;
    if sheets.get(1).is_some_and(|second| second.0 == sheets[0].0) {
        let problem = format!("has several sheets that look like a {} table", schema.table);
        return Err(crate::error::Error::new(problem, "put the rows on one sheet, or each sheet in a file of its own")
            .within(&source.path));
    }
    Ok(table)
}

/// The index of the schema that the table's header is most like, and its [`Schema::likeness`].
pub fn likeliest(source: &Source, schemas: &[&'static Schema]) -> Result<(usize, (bool, usize))> {
    let frame = columnar::read(source)?.map(|(_, frame)| frame);
    let texts = if workbook::is_workbook(source) { workbook::sheets(source)? } else { vec![source.head().into()] };
    let likeness = |schema: &Schema| match &frame {
        Some(frame) => schema.likeness(
            &frame.columns().iter().map(|column| column.name().as_str()).collect::<Vec<_>>(),
            &source.reading,
        ),
        None => texts.iter().map(|text| delimited::likeness(text, source, schema)).max().unwrap_or_default(),
    };
    Ok(schemas
        .iter()
        .map(|schema| likeness(schema))
        .enumerate()
        .min_by_key(|&(_, likeness)| Reverse(likeness))
        .unwrap_or_default())
}
