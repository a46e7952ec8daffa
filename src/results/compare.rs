//! Where two result folders differ.

use super::folder::hash;
use super::reader::read;
use super::{Format, Stored, TABLES};
use crate::error::{Error, Result, quoted};
use crate::text::{counted, grouped};
use polars::prelude::{Column, DataFrame, DataType, PolarsResult};
use std::path::Path;

/// A line for each table that differs. Numbers may be apart by `tolerance` of the larger.
pub fn differences(a: &Stored, b: &Stored, tolerance: f64) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for table in TABLES {
        let difference = match (a.has(table), b.has(table)) {
            (true, true) => {
                let ours = a.output().formats;
                let theirs = b.output().formats;
                let shared = ours.into_iter().filter(|format| theirs.contains(format)).map(|format| (format, format));
                let pairs = [(a.format(), b.format())].into_iter().chain(shared);
                let mut found = pairs.filter_map(|(ours, theirs)| {
                    tables(table, (a.folder(), ours), (b.folder(), theirs), tolerance).transpose()
                });
                found.next().transpose()?
            }
            (false, false) => None,
            (in_a, _) => Some(format!("only one folder has it: {}", if in_a { a } else { b }.folder().display())),
        };
        lines.extend(difference.map(|difference| format!("{table}: {difference}")));
    }
    Ok(lines)
}

/// Where one table first differs between two folders, each read in the format beside it.
pub fn tables(table: &str, a: (&Path, Format), b: (&Path, Format), tolerance: f64) -> Result<Option<String>> {
    let [first, second] = [a, b].map(|(folder, format)| hash(&folder.join(format.file(table))).ok());
    if first.is_some() && first == second {
        return Ok(None);
    }
    frames(&read(a.0, table, a.1)?, &read(b.0, table, b.1)?, tolerance).map_err(|cause| Error::reading(a.0, cause))
}

fn frames(a: &DataFrame, b: &DataFrame, tolerance: f64) -> PolarsResult<Option<String>> {
    let lone = |a: &DataFrame, b: &DataFrame| {
        a.columns().iter().map(Column::name).find(|name| b.column(name).is_err()).cloned()
    };
    if let Some(name) = lone(a, b).or_else(|| lone(b, a)) {
        return Ok(Some(format!("only one has the column {}", quoted(&name))));
    }
    if a.height() != b.height() {
        return Ok(Some(format!("{} against {}", counted(a.height(), "row"), grouped(b.height()))));
    }
    let mut first = None::<(usize, &Column)>;
    let mut count = 0;
    for column in a.columns() {
        let rows = unequal(column, b.column(column.name())?, tolerance)?;
        count += rows.len();
        first = first.into_iter().chain(rows.first().map(|&row| (row, column))).min_by_key(|&(row, _)| row);
    }
    let Some((row, column)) = first else { return Ok(None) };
    let cell = |column: &Column| {
        PolarsResult::Ok(
            column.slice(row as i64, 1).cast(&DataType::String)?.str()?.get(0).unwrap_or("empty").to_owned(),
        )
    };
    let place = match a.column("run") {
        Ok(run) if run.len() > row && cell(run)? == row.to_string() => format!("run {row}"),
        Ok(run) => format!("run {}, row {}", cell(run)?, row + 1),
        Err(_) => format!("row {}", row + 1),
    };
    let name = column.name();
    let values = [cell(column)?, cell(b.column(column.name())?)?];
    Ok(Some(format!(
        "{place}, column {name}: {} against {} (first of {})",
        values[0],
        values[1],
        counted(count, "cell")
    )))
}

fn unequal(a: &Column, b: &Column, tolerance: f64) -> PolarsResult<Vec<usize>> {
    let a_text = a.cast(&DataType::String)?;
    let b_text = b.cast(&DataType::String)?;
    let is_name = !a.dtype().is_primitive_numeric();
    let is_near = |a: Option<&str>, b: Option<&str>| {
        let a = a?.parse::<f64>().ok()?;
        let b = b?.parse::<f64>().ok()?;
        Some(!is_name && (a - b).abs() <= tolerance * a.abs().max(b.abs()))
    };
    let cells = a_text.str()?.iter().zip(b_text.str()?.iter()).enumerate();
    Ok(cells.filter(|&(_, (a, b))| a != b && is_near(a, b) != Some(true)).map(|(row, _)| row).collect())
}
