//! The records under the header of a table from one of Slurm's commands.

use super::slurm_cells::{self, Cells, MAX_EXTRA_PIECES, Shape};
use super::slurm_header::{Header, Layout};
use crate::error::{Error, Result, quoted};
use crate::trace::Source;
use std::ops::Range;

/// How many lines one record's free text may take.
const MAX_LINES: usize = 2000;

/// Takes a record's line and its cells.
type Each<'a> = &'a mut dyn FnMut(usize, &[&str]) -> Result<()>;

/// Calls `each` with every record of `text`, which is that of `source`. An error is given the record's line.
pub fn records(source: &Source, text: &str, header: &Header, each: Each) -> Result<()> {
    let body = &text[text.split_inclusive('\n').take(header.lines).map(str::len).sum()..];
    let each: Each = &mut |line, cells| each(line, cells).map_err(|error| error.at(&source.path, line));
    let table = Table { source, header, shapes: header.shapes() };
    match &header.layout {
        Layout::Delimited(delimiter) if is_quoted(text, delimiter) => table.quoted(body, delimiter.as_bytes()[0], each),
        Layout::Delimited(delimiter) => table.delimited(body, delimiter, each),
        Layout::Spaced => table.spaced(body, each),
        // Slurm counts bytes, and may cut a name in the middle of a character.
        Layout::FixedWidth(columns) if source.has_invalid_text() => table.fixed_width(&source.bytes, columns, each),
        Layout::FixedWidth(columns) => table.fixed_width(text.as_bytes(), columns, each),
    }
}

/// Whether a spreadsheet has saved it, with quotes round some cells.
fn is_quoted(text: &str, delimiter: &str) -> bool {
    let opens_a_cell = |(at, _)| at == 0 || text[..at].ends_with(delimiter) || text[..at].ends_with('\n');
    [",", ";", "\t"].contains(&delimiter) && text.match_indices('"').any(opens_a_cell)
}

struct Table<'a> {
    source: &'a Source,
    header: &'a Header,
    shapes: Vec<Shape>,
}

impl Table<'_> {
    fn delimited(&self, body: &str, delimiter: &str, each: Each) -> Result<()> {
        let split = |record| slurm_cells::split(str::trim_end_matches(record, ['\r', '\n']), delimiter, &self.shapes);
        let has_free_text = self.shapes.contains(&Shape::FreeText);
        // The lines of a record that is not yet whole, the first one's number, and how many pieces they hold.
        let mut record = 0..0;
        let mut first = 0;
        let mut pieces = 1;
        for (number, line) in (self.header.lines + 1..).zip(body.split_inclusive('\n')) {
            if record.is_empty() {
                (first, pieces) = (number, 1);
            }
            record.end += line.len();
            let is_empty = line.trim().split(delimiter).all(|cell| cell.trim().is_empty());
            if first == number && is_empty {
                record.start = record.end;
                continue;
            }
            if first < number {
                pieces += line.matches(delimiter).count();
            }
            let may_be_whole = first == number || pieces >= self.shapes.len();
            if let Some(cells) = may_be_whole.then(|| split(&body[record.clone()])).flatten() {
                each(first, &cells)?;
                record.start = record.end;
            } else if first == number && self.is_stray(line, delimiter) {
                record.start = record.end;
            } else if !has_free_text
                || number - first >= MAX_LINES
                || pieces > self.shapes.len() + MAX_EXTRA_PIECES
                || (first < number && split(line).is_some())
            {
                break;
            } else if first == number {
                pieces += line.matches(delimiter).count();
            }
        }
        let Some(line) = body[record].lines().next() else { return Ok(()) };
        // With a cell for each column, the reader can say which of them is wrong.
        let cells: Cells = line.split(delimiter).collect();
        if cells.len() == self.shapes.len() {
            each(first, &cells)?;
        }
        let inside = if cells.len() > self.shapes.len() {
            format!(", as some hold {}", quoted(delimiter))
        } else {
            String::new()
        };
        Err(self.misfit(first, &inside))
    }

    /// Whether `line` is the header again, or more of the text in the last column of the record above.
    fn is_stray(&self, line: &str, delimiter: &str) -> bool {
        let is_more_text = self.shapes.last() == Some(&Shape::FreeText)
            && !line.starts_with(|c: char| c.is_ascii_digit())
            && line.matches(delimiter).count() < 3;
        is_more_text || self.is_header(line.split(delimiter))
    }

    fn is_header<'t>(&self, cells: impl Iterator<Item = &'t str>) -> bool {
        let same = cells.zip(&self.header.names).take_while(|(cell, name)| cell.trim().eq_ignore_ascii_case(name));
        same.count() == self.header.names.len()
    }

    fn quoted(&self, body: &str, delimiter: u8, each: Each) -> Result<()> {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(body.as_bytes());
        for record in reader.records().flatten() {
            let line = self.header.lines + record.position().map_or(1, |position| position.line() as usize);
            if record.iter().all(str::is_empty) || self.is_header(record.iter()) {
                continue;
            }
            if record.len() != self.shapes.len() {
                return Err(self.misfit(line, ""));
            }
            each(line, &record.iter().collect::<Cells>())?;
        }
        Ok(())
    }

    fn spaced(&self, body: &str, each: Each) -> Result<()> {
        for (number, line) in (self.header.lines + 1..).zip(body.lines()) {
            let record = line.split_whitespace().collect::<Vec<_>>().join(" ");
            if record.is_empty() || self.is_header(record.split(' ')) {
                continue;
            }
            each(number, &slurm_cells::split(&record, " ", &self.shapes).ok_or_else(|| self.misfit(number, ""))?)?;
        }
        Ok(())
    }

    fn fixed_width(&self, file: &[u8], columns: &[Range<usize>], each: Each) -> Result<()> {
        for (number, line) in (1..).zip(file.split(|&byte| byte == b'\n')).skip(self.header.lines) {
            let line = line.trim_ascii_end();
            if line.iter().all(|byte| b"- ".contains(byte)) {
                continue;
            }
            let cell = |bytes: &Range<usize>| {
                String::from_utf8_lossy(line.get(bytes.start..bytes.end.min(line.len())).unwrap_or_default())
            };
            let texts: Vec<_> = columns.iter().map(cell).collect();
            let cells: Cells = texts.iter().map(|text| text.trim()).collect();
            if self.is_header(cells.iter().copied()) {
                continue;
            }
            if columns.iter().any(|bytes| line.get(bytes.end).is_some_and(|&gap| gap != b' ')) {
                return Err(self.misfit(number, " of the dashes above"));
            }
            each(number, &cells)?;
        }
        Ok(())
    }

    fn misfit(&self, line: usize, detail: &str) -> Error {
        let problem = format!("the record does not fit the {} columns{detail}", self.shapes.len());
        Error::new(problem, "export it again with `|` between the cells, and leave it as Slurm wrote it")
            .at(&self.source.path, line)
    }
}
