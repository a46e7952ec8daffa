//! CSV and its kin, as programs and spreadsheets save them.

use super::schema::Schema;
use super::table::Table;
use super::text_rows::{Header, TITLE_LINES, TextRows, no_header};
use crate::error::{Error, Result};
use crate::trace::Source;
use csv::{Reader, ReaderBuilder, StringRecord};

/// Each early line is tried with each separator.
pub fn header(text: &str, source: &Source, schema: &Schema) -> Option<Header> {
    let lines = (1..=TITLE_LINES).zip(text.split_inclusive('\n'));
    let splits = lines.flat_map(|(line, raw)| b",;\t|".map(|separator| (line, raw, separator)));
    Header::best(splits.filter_map(|(line, raw, separator)| {
        let names = reader(raw, separator).into_records().next()?.ok()?;
        Some(Header::new(line, separator, names, source, schema))
    }))
}

pub fn read(source: &Source, schema: &'static Schema) -> Result<Table> {
    let text = source.text();
    let header = header(&text, source, schema).ok_or_else(|| no_header(source, schema))?;
    let above = header.line - 1;
    let body = &text[text.split_inclusive('\n').take(above).map(str::len).sum()..];
    let mut reader = reader(body, header.separator);
    let mut rows = TextRows::new(header, source, schema)?;
    let mut row = StringRecord::new();
    while reader.read_record(&mut row).map_err(|cause| Error::reading(&source.path, cause))? {
        // A record's position is where the one before it ended, ahead of any empty lines.
        let (start, line) = row.position().map_or((0, 1), |at| (at.byte() as usize, at.line() as usize));
        let raw = body.get(start..reader.position().byte() as usize).unwrap_or_default();
        let empty_lines = raw.bytes().take_while(|byte| b"\r\n".contains(byte)).filter(|&byte| byte == b'\n').count();
        let line = above + line + empty_lines;
        if row.iter().next_back().is_some_and(|last| last.contains('\n')) && !raw.trim_end().ends_with('"') {
            return Err(Error::new("a quote is opened and never closed", "close or remove it").at(&source.path, line));
        }
        rows.push(line, &row)?;
    }
    rows.finish("CSV")
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}
