//! An xlsx workbook's sheets, each as the CSV that it would save as.

use crate::error::{Error, Result};
use crate::trace::Source;
use calamine::{DataRef, Reader, Xlsx, XlsxError};
use std::io::Cursor;

/// Cells beyond this column are notes, and no table's.
const MAX_COLUMNS: u32 = 1024;
const MAX_ROWS: u32 = 1 << 20;

pub fn is_workbook(source: &Source) -> bool {
    source.bytes.starts_with(b"PK\x03\x04")
}

/// Rows keep their numbers as line numbers.
pub fn sheets(source: &Source) -> Result<Vec<String>> {
    let read = || -> std::result::Result<Vec<String>, XlsxError> {
        let mut workbook = Xlsx::new(Cursor::new(&source.bytes[..]))?;
        let mut sheets = Vec::new();
        for name in workbook.sheet_names() {
            // A sheet that is only a chart has no cells.
            let Ok(mut cells) = workbook.worksheet_cells_reader(&name) else { continue };
            let mut formulas = std::collections::HashSet::new();
            while let Some(cell) = cells.next_formula()? {
                formulas.extend((!cell.get_value().is_empty()).then(|| cell.get_position()));
            }
            drop(cells);
            let mut cells = workbook.worksheet_cells_reader(&name)?;
            let mut rows: Vec<Vec<String>> = Vec::new();
            while let Some(cell) = cells.next_cell()? {
                let (row, column) = cell.get_position();
                let is_unworked = *cell.get_value() == DataRef::Empty && formulas.contains(&(row, column));
                let text =
                    if is_unworked { "a formula saved without its value".into() } else { text(cell.get_value()) };
                if !text.is_empty() && column < MAX_COLUMNS && row < MAX_ROWS {
                    rows.resize(rows.len().max(row as usize + 1), Vec::new());
                    let cells = &mut rows[row as usize];
                    cells.resize(cells.len().max(column as usize + 1), String::new());
                    cells[column as usize] = format!("\"{}\"", text.replace('"', "\"\"").replace(['\n', '\r'], " "));
                }
            }
            let width = rows.iter().map(Vec::len).max().unwrap_or(0);
            sheets.push(
                rows.iter()
                    .map(|cells| {
                        if cells.is_empty() {
                            "\n".into()
                        } else {
                            cells.join(",") + &",".repeat(width - cells.len()) + "\n"
                        }
                    })
                    .collect(),
            );
        }
        Ok(sheets)
    };
    read().map_err(|cause| {
        Error::new(
            format!("cannot be read as an xlsx workbook: {cause}"),
            "save it as xlsx or CSV; unpack a zip archive first",
        )
        .within(&source.path)
    })
}

fn text(value: &DataRef) -> String {
    match value {
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        // A span such as 1:30:00 is stored as a time in the first days of 1900.
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1000.0 => {
            format!("{}s", (time.as_f64() * 86_400_000.0).round() / 1000.0)
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}
