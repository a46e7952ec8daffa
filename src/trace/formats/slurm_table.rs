//! The records under the header of a table from one of Slurm's commands.

use super::slurm_cells::{self, Cells, MAX_EXTRA_PIECES, Shape};
use super::slurm_header::{Header, Layout};
use crate::error::{Error, Result, quoted};
use crate::trace::Source;
use std::cmp::Ordering;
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
    fn delimited(&self, mut rest: &str, delimiter: &str, each: Each) -> Result<()> {
        let mut number = self.header.lines + 1;
        while let Some(line) = rest.split_inclusive('\n').next() {
            let mut record = line;
            if line.chars().all(|c| c.is_whitespace() || delimiter.contains(c)) {
                // An empty row.
            } else if let Some(cells) = self.split(line, delimiter) {
                each(number, &cells)?;
            } else if !self.is_stray(line, delimiter) {
                let Some((lines, cells)) = self.several_lines(rest, delimiter) else {
                    return Err(self.explain_misfit(number, line, delimiter));
                };
                each(number, &cells)?;
                number += lines.lines().count() - 1;
                record = lines;
            }
            number += 1;
            rest = &rest[record.len()..];
        }
        Ok(())
    }

    fn split<'t>(&self, record: &'t str, delimiter: &str) -> Option<Cells<'t>> {
        slurm_cells::split(record.trim_end_matches(['\r', '\n']), delimiter, &self.shapes)
    }

    /// The record that begins `text` and has line breaks in its free text. It never takes in another record.
    fn several_lines<'t>(&self, text: &'t str, delimiter: &str) -> Option<(&'t str, Cells<'t>)> {
        let mut length = 0;
        let mut pieces = 1;
        for line in text.split_inclusive('\n').take(MAX_LINES) {
            length += line.len();
            pieces += line.matches(delimiter).count();
            if pieces > self.shapes.len() + MAX_EXTRA_PIECES || self.split(line, delimiter).is_some() {
                break;
            }
            if pieces >= self.shapes.len()
                && let Some(cells) = self.split(&text[..length], delimiter)
            {
                return Some((&text[..length], cells));
            }
        }
        None
    }

    fn explain_misfit(&self, number: usize, line: &str, delimiter: &str) -> Error {
        let cells: Cells = line.trim_end_matches(['\r', '\n']).split(delimiter).collect();
        let odd = cells.iter().zip(&self.shapes).position(|(cell, shape)| !shape.suits(cell));
        match (cells.len().cmp(&self.shapes.len()), odd) {
            (Ordering::Equal, Some(column)) => {
                let problem = format!("{} is {}", quoted(&self.header.names[column]), quoted(cells[column]));
                let is_time =
                    ["submit", "eligible", "start", "end"].iter().any(|time| self.header.names[column].ends_with(time));
                let fix = if is_time {
                    "export it again with SLURM_TIME_FORMAT=%s"
                } else {
                    "remove any row that Slurm did not write"
                };
                Error::new(problem, fix).at(&self.source.path, number)
            }
            (Ordering::Greater, _) => self.misfit(number, &format!(", as some hold {}", quoted(delimiter))),
            _ => self.misfit(number, ""),
        }
    }

    /// Whether `line` is the header again, or more of the text in the last column of the record above.
    fn is_stray(&self, line: &str, delimiter: &str) -> bool {
        let is_more_text = self.shapes.last() == Some(&Shape::FreeText)
            && !line.split(delimiter).any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()))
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
