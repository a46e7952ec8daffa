//! An xlsx workbook's sheets, each as the CSV that it would save as.

use crate::error::{Error, Result};
use crate::trace::Source;
use calamine::{DataRef, Reader, Xlsx, XlsxError};
use std::collections::{BTreeSet, HashSet};
use std::io::Cursor;

/// Cells beyond this column are notes, and no table's.
const MAX_COLUMNS: u32 = 1024;
const MAX_ROWS: u32 = 1 << 20;
/// For all sheets together, as CSV. It is 500 bytes for each of the most rows that a sheet can have.
const MAX_TEXT: usize = 512 << 20;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

#[derive(thiserror::Error, Debug)]
enum Trouble {
    #[error("cannot be read as an xlsx workbook: {0}")]
    Damaged(#[from] XlsxError),
    #[error("its sheets hold more than the limit of 512 MiB of text")]
    TooLarge,
}

pub fn is_workbook(source: &Source) -> bool {
    source.bytes.starts_with(b"PK\x03\x04")
}

/// Rows keep their numbers as line numbers.
pub fn sheets(source: &Source) -> Result<Vec<String>> {
    read(&source.bytes).map_err(|trouble| {
        let fix = match trouble {
            Trouble::Damaged(_) => "save it as xlsx or CSV; unpack a zip archive first",
            Trouble::TooLarge => "remove the sheets and columns that are not needed, or save it as CSV",
        };
        Error::new(trouble.to_string(), fix).within(&source.path)
    })
}

fn read(bytes: &[u8]) -> std::result::Result<Vec<String>, Trouble> {
    if shared_text_size(bytes).is_some_and(|size| size > 2 * MAX_TEXT as u64) {
        return Err(Trouble::TooLarge);
    }
    let mut workbook = Xlsx::new(Cursor::new(bytes))?;
    let mut sheets = Vec::new();
    let mut room = MAX_TEXT;
    for name in workbook.sheet_names() {
        // A sheet that is only a chart has no cells.
        if workbook.worksheet_cells_reader(&name).is_ok() {
            let sheet = Sheet::read(&mut workbook, &name, room)?.csv(room)?;
            room -= sheet.len();
            sheets.push(sheet);
        }
    }
    Ok(sheets)
}

/// The size, with its markup, of the part that holds the cells' texts. Opening a workbook loads all of it.
fn shared_text_size(bytes: &[u8]) -> Option<u64> {
    Some(zip::ZipArchive::new(Cursor::new(bytes)).ok()?.by_name("xl/sharedStrings.xml").ok()?.size())
}

/// The cells that hold anything.
#[derive(Default)]
struct Sheet {
    /// Each cell in quotes, back to back.
    text: String,
    cells: Vec<Cell>,
}

struct Cell {
    row: u32,
    column: u32,
    /// Where it lies in the sheet's text.
    start: u32,
    end: u32,
}

impl Sheet {
    fn read(workbook: &mut Workbook, name: &str, room: usize) -> std::result::Result<Sheet, Trouble> {
        let mut formulas = HashSet::new();
        let mut cells = workbook.worksheet_cells_reader(name)?;
        while let Some(cell) = cells.next_formula()? {
            formulas.extend((!cell.get_value().is_empty()).then(|| cell.get_position()));
        }
        drop(cells);

        let mut sheet = Sheet::default();
        let mut cells = workbook.worksheet_cells_reader(name)?;
        while let Some(cell) = cells.next_cell()? {
            let (row, column) = cell.get_position();
            let is_unworked = *cell.get_value() == DataRef::Empty && formulas.contains(&(row, column));
            let text = if is_unworked { "a formula saved without its value".into() } else { text(cell.get_value()) };
            if text.is_empty() || column >= MAX_COLUMNS || row >= MAX_ROWS {
                continue;
            }
            let quoted = format!("\"{}\"", text.replace('"', "\"\"").replace(['\n', '\r'], " "));
            let start = sheet.text.len();
            if start + quoted.len() > room {
                return Err(Trouble::TooLarge);
            }
            sheet.text += &quoted;
            sheet.cells.push(Cell { row, column, start: start as u32, end: sheet.text.len() as u32 });
        }
        sheet.cells.sort_by_key(|cell| (cell.row, cell.column));
        Ok(sheet)
    }

    /// Without the columns that are empty throughout, so that a note far to the right costs one cell.
    fn csv(&self, room: usize) -> std::result::Result<String, Trouble> {
        let columns = Vec::from_iter(self.cells.iter().map(|cell| cell.column).collect::<BTreeSet<_>>());
        let mut csv = String::new();
        let mut lines = 0;
        for row in self.cells.chunk_by(|a, b| a.row == b.row) {
            csv += &"\n".repeat((row[0].row - lines) as usize);
            lines = row[0].row + 1;
            let mut commas = 0;
            for cell in row {
                let place = columns.partition_point(|&column| column < cell.column);
                csv += &",".repeat(place - commas);
                csv += &self.text[cell.start as usize..cell.end as usize];
                commas = place;
            }
            csv += &",".repeat(columns.len() - 1 - commas);
            csv.push('\n');
            if csv.len() > room {
                return Err(Trouble::TooLarge);
            }
        }
        Ok(csv)
    }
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
