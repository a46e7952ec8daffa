//! The table in an xlsx workbook.

use super::schema::{Likeness, Schema};
use super::table::Table;
use super::text_rows::{Header, TITLE_LINES, TextRows, no_header};
use crate::error::{Error, Result};
use crate::trace::Source;
use calamine::{DataRef, Reader, Xlsx, XlsxError};
use csv::StringRecord;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::io::Cursor;

/// Cells beyond this column are notes, and no table's.
const MAX_COLUMNS: u32 = 1024;
const MAX_ROWS: u32 = 1 << 20;
/// For all sheets together, with a byte for each empty cell. It is 500 bytes for each of the most rows that a sheet can have.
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

/// From the one sheet that is most like `schema`'s table.
pub fn read(source: &Source, schema: &'static Schema) -> Result<Table> {
    let sheets = sheets(source)?;
    let mut headed = Vec::from_iter(sheets.iter().filter_map(|sheet| Some((sheet.header(source, schema)?, sheet))));
    headed.sort_by_key(|(header, _)| Reverse(header.likeness));
    let has_rival = headed.get(1).is_some_and(|(second, _)| second.likeness == headed[0].0.likeness);
    let (header, sheet) = headed.into_iter().next().ok_or_else(|| no_header(source, schema))?;
    let first_line = header.line + 1;
    let mut rows = TextRows::new(header, source, schema)?;
    sheet.rows().filter(|&(line, _)| line >= first_line).try_for_each(|(line, row)| rows.push(line, &row))?;
    let table = rows.finish("xlsx")?;
    if has_rival {
        let problem = format!("has several sheets that look like a {} table", schema.table);
        let fix = "put the rows on one sheet, or each sheet in a file of its own";
        return Err(Error::new(problem, fix).within(&source.path));
    }
    Ok(table)
}

pub fn sheets(source: &Source) -> Result<Vec<Sheet>> {
    open(&source.bytes).map_err(|trouble| {
        let fix = match trouble {
            Trouble::Damaged(_) => "save it as xlsx or CSV; unpack a zip archive first",
            Trouble::TooLarge => "remove the sheets and columns that are not needed, or save it as CSV",
        };
        Error::new(trouble.to_string(), fix).within(&source.path)
    })
}

fn open(bytes: &[u8]) -> std::result::Result<Vec<Sheet>, Trouble> {
    if shared_text_size(bytes).is_some_and(|size| size > 2 * MAX_TEXT as u64) {
        return Err(Trouble::TooLarge);
    }
    let mut workbook = Xlsx::new(Cursor::new(bytes))?;
    let mut sheets = Vec::new();
    let mut room = MAX_TEXT;
    for name in workbook.sheet_names() {
        // A sheet that is only a chart has no cells.
        if workbook.worksheet_cells_reader(&name).is_ok() {
            let sheet = Sheet::read(&mut workbook, &name, room)?;
            room = room.checked_sub(sheet.size()).ok_or(Trouble::TooLarge)?;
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
pub struct Sheet {
    /// The text of each cell, back to back.
    text: String,
    cells: Vec<Cell>,
    /// The columns that hold anything. Leaving out the others keeps rows short when a note lies far to the right.
    columns: Vec<u32>,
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
            let start = sheet.text.len();
            if start + text.len() > room {
                return Err(Trouble::TooLarge);
            }
            sheet.text += &text.replace(['\n', '\r'], " ");
            sheet.cells.push(Cell { row, column, start: start as u32, end: sheet.text.len() as u32 });
        }
        sheet.cells.sort_by_key(|cell| (cell.row, cell.column));
        sheet.columns = Vec::from_iter(BTreeSet::from_iter(sheet.cells.iter().map(|cell| cell.column)));
        Ok(sheet)
    }

    /// How much its best candidate for a header is like `schema`'s.
    pub fn likeness(&self, source: &Source, schema: &Schema) -> Likeness {
        self.header(source, schema).map(|header| header.likeness).unwrap_or_default()
    }

    fn header(&self, source: &Source, schema: &Schema) -> Option<Header> {
        let early = self.rows().take_while(|&(line, _)| line <= TITLE_LINES);
        // A sheet has no separator. Giving it a comma has its numbers read with decimal points.
        Header::best(early.map(|(line, names)| Header::new(line, b',', names, source, schema)))
    }

    /// Each row that is not empty, with its number.
    fn rows(&self) -> impl Iterator<Item = (usize, StringRecord)> {
        self.cells.chunk_by(|a, b| a.row == b.row).map(|cells| {
            let text = |&column: &u32| {
                let found = cells.binary_search_by_key(&column, |cell| cell.column);
                found.map_or("", |at| &self.text[cells[at].start as usize..cells[at].end as usize])
            };
            (cells[0].row as usize + 1, self.columns.iter().map(text).collect())
        })
    }

    fn size(&self) -> usize {
        self.text.len() + self.cells.chunk_by(|a, b| a.row == b.row).count() * self.columns.len()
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
