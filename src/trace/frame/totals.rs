//! Tells a spreadsheet's last row of totals from a job or a node that is called `sum`.

use super::{Schema, Table};
use crate::text::{units, word};

/// A total may have been rounded by this share.
const ROUNDING: f64 = 0.01;

pub fn is_label(text: &str) -> bool {
    word(text.trim_end_matches(':'), &["total", "totals", "sum", "grand total"]).is_ok()
}

/// Whether the last row, which begins with such a label, holds totals. It does if it has no other text,
/// and its main figure, such as a job's run time, is missing or is the sum of those above.
pub fn are_last(table: &Table, schema: &Schema) -> bool {
    let present = || schema.fields.iter().filter(|field| table.has(field.name));
    let is_filled = |name: &str| table.parsed(name, |_| Ok(())).is_ok_and(|cells| cells.last() == Some(&Some(())));
    // The first column is the row's name, where the label stands.
    if present().skip(1).any(|field| !field.numeric && is_filled(field.name)) {
        return false;
    }
    if !present().find(|field| field.numeric).is_some_and(|main| is_filled(main.name)) {
        return true;
    }
    // Other figures may be counts or means. But with one row above, any two equal figures look like a sum.
    let figures = present().filter(|field| field.numeric && is_filled(field.name));
    figures.take(if table.rows() > 2 { 1 } else { usize::MAX }).all(|field| adds_up(table, field.name))
}

fn adds_up(table: &Table, column: &str) -> bool {
    let figures = table.quantities(column, units::secs, Ok).unwrap_or_default();
    let Some((&Some(last), above)) = figures.split_last() else { return false };
    let sum: f64 = above.iter().flatten().sum();
    !above.is_empty() && (last - sum).abs() <= ROUNDING * sum
}
