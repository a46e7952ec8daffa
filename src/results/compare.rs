//! Where two result folders differ.

use super::folder::hash;
use super::reader::read;
use super::{BREAKDOWNS, Format, Stored, TABLES};
use crate::error::{Error, Result, quoted};
use crate::text::{counted, grouped};
use polars::prelude::{Column, DataFrame, DataType, PolarsResult};
use std::path::Path;

/// What counts as the same table.
#[derive(Clone, Copy)]
pub struct Leeway {
    /// Numbers may be apart by this share of the larger.
    pub tolerance: f64,
    /// Whether different releases wrote the two. A later one may have more columns.
    pub spans_releases: bool,
}

/// A line for each table that differs. Numbers may be apart by `tolerance` of the larger.
pub fn differences(a: &Stored, b: &Stored, tolerance: f64) -> Result<Vec<String>> {
    let leeway = Leeway { tolerance, spans_releases: a.manifest().gridreplay != b.manifest().gridreplay };
    let mut lines = Vec::new();
    for table in TABLES {
        let difference = match (a.has(table), b.has(table)) {
            (true, true) => {
                let ours = a.output().formats;
                let theirs = b.output().formats;
                let shared = ours.into_iter().filter(|format| theirs.contains(format)).map(|format| (format, format));
                let pairs = [(a.format(), b.format())].into_iter().chain(shared);
                let mut found = pairs.filter_map(|(ours, theirs)| {
                    tables(table, (a.folder(), ours), (b.folder(), theirs), leeway).transpose()
                });
                found.next().transpose()?
            }
            (false, false) => None,
            // An earlier release did not write these.
            _ if leeway.spans_releases && BREAKDOWNS.contains(&table) => None,
            (in_a, _) => Some(format!("only one folder has it: {}", if in_a { a } else { b }.folder().display())),
        };
        lines.extend(difference.map(|difference| format!("{table}: {difference}")));
    }
    Ok(lines)
}

/// Where one table first differs between two folders, each read in the format beside it.
pub fn tables(table: &str, a: (&Path, Format), b: (&Path, Format), leeway: Leeway) -> Result<Option<String>> {
    let [first, second] = [a, b].map(|(folder, format)| hash(&folder.join(format.file(table))).ok());
    if first.is_some() && first == second {
        return Ok(None);
    }
    frames(&read(a.0, table, a.1)?, &read(b.0, table, b.1)?, leeway).map_err(|cause| Error::reading(a.0, cause))
}

fn frames(a: &DataFrame, b: &DataFrame, leeway: Leeway) -> PolarsResult<Option<String>> {
    let lone = |a: &DataFrame, b: &DataFrame| {
        a.columns().iter().map(Column::name).find(|name| b.column(name).is_err()).cloned()
    };
    let lone = match (lone(a, b), lone(b, a)) {
        (None, _) | (_, None) if leeway.spans_releases => None,
        (of_a, of_b) => of_a.or(of_b),
    };
    if let Some(name) = lone {
        return Ok(Some(format!("only one has the column {}", quoted(&name))));
    }
    if a.height() != b.height() {
        return Ok(Some(format!("{} against {}", counted(a.height(), "row"), grouped(b.height()))));
    }
    let mut first = None::<(usize, &Column)>;
    let mut count = 0;
    for column in a.columns() {
        let Ok(other) = b.column(column.name()) else { continue };
        let rows = unequal(column, other, leeway.tolerance)?;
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
