//! CSV and its kin, as programs and spreadsheets save them.

use super::schema::Schema;
use super::table::Table;
use super::totals;
use crate::error::{Error, Result};
use crate::trace::FORMULA;
use crate::trace::{Account, Source};
use csv::{Reader, ReaderBuilder, StringRecord};
use polars::prelude::{IntoColumn, StringChunkedBuilder};

/// How far down the header may be.
const TITLE_LINES: usize = 100;

struct Header {
    offset: usize,
    line: usize,
    separator: u8,
    names: StringRecord,
}

/// How much the best candidate for a header is like `schema`'s.
pub fn likeness(text: &str, source: &Source, schema: &Schema) -> (bool, usize) {
    find_header(text, source, schema)
        .map(|header| schema.likeness(&header.names.iter().collect::<Vec<_>>(), &source.reading))
        .unwrap_or_default()
}

pub fn read(source: &Source, text: &str, format: &'static str, schema: &'static Schema) -> Result<Table> {
    let path = &source.path;
    let header = find_header(text, source, schema);
    let header = header.ok_or_else(|| {
        Error::new(format!("is no {} table, nor a trace in a known format", schema.table), schema.advice()).at(path, 1)
    })?;
    let names: Vec<&str> = header.names.iter().collect();
    let layout = schema.layout(&names, &source.reading).map_err(|error| error.at(path, header.line))?;
    let width = names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1);

    let body = &text[header.offset..];
    let mut columns: Vec<_> =
        layout.columns.iter().map(|&(name, _)| StringChunkedBuilder::new(name.into(), 0)).collect();
    let mut account = Account { format, ignored_columns: layout.ignored, ..Account::default() };
    let mut reader = reader(body, header.separator);
    let mut row = StringRecord::new();
    let mut lines = Vec::new();
    let mut may_end_in_totals = false;
    let mut whole_last_row = Ok(());
    while reader.read_record(&mut row).map_err(|cause| Error::reading(path, cause))? {
        // A record's position is where the one before it ended, ahead of any empty lines.
        let (start, line) = row.position().map_or((0, 1), |at| (at.byte() as usize, at.line() as usize));
        let raw = body.get(start..reader.position().byte() as usize).unwrap_or_default();
        let line = header.line + line - 1
            + raw.bytes().take_while(|byte| b"\r\n".contains(byte)).filter(|&byte| byte == b'\n').count();
        if row.iter().next_back().is_some_and(|last| last.contains('\n')) && !raw.trim_end().ends_with('"') {
            return Err(Error::new("a quote is opened and never closed", "close or remove it").at(path, line));
        }
        let first = row.iter().map(str::trim).find(|cell| !cell.is_empty());
        let Some(first) = first.filter(|first| row != header.names && !(first.starts_with('#') && row.len() < width))
        else {
            continue;
        };
        account.records += 1;
        let is_last =
            body[start + raw.len()..].bytes().all(|byte| b"\r\n ".contains(&byte) || byte == header.separator);
        may_end_in_totals = is_last && totals::is_label(first);
        if row.len() < width || row.iter().skip(names.len()).any(|cell| !cell.trim().is_empty()) {
            let fix = "give each row a cell for each column, and put quotes round a cell that holds the separator";
            let error = Error::new(format!("the row has {} cells and the header {width}", row.len()), fix);
            // Only a row of totals may stop short.
            whole_last_row = Err(error.at(path, line));
            if !may_end_in_totals {
                whole_last_row.clone()?;
            }
        }
        for (column, &(_, index)) in columns.iter_mut().zip(&layout.columns) {
            column.append_option(
                row.get(index)
                    .map(|cell| cell.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA)).unwrap_or(cell)),
            );
        }
        lines.push(line as u32);
    }
    let columns = columns.into_iter().map(|column| column.finish().into_column()).collect();
    let headings = layout.columns.iter().map(|&(_, index)| names[index].into()).collect();
    let table = Table::new(path, schema, account, columns, lines)?
        .headed(headings)
        .read_as(source)
        .separated_by(header.separator);
    if may_end_in_totals && totals::are_last(&table, schema) {
        return Ok(table.without_last_row("a row of totals"));
    }
    whole_last_row.map(|()| table)
}

/// The first line, and its separator, that names the most columns.
fn find_header(text: &str, source: &Source, schema: &Schema) -> Option<Header> {
    let mut best = None;
    let mut most = (false, 0);
    let mut offset = 0;
    for (line, raw) in (1..=TITLE_LINES).zip(text.split_inclusive('\n')) {
        for separator in *b",;\t|" {
            let Some(Ok(names)) = reader(raw, separator).into_records().next() else { continue };
            let recognised = schema.likeness(&names.iter().collect::<Vec<_>>(), &source.reading);
            if recognised > most {
                best = Some(Header { offset, line, separator, names });
                most = recognised;
            }
        }
        // Rows below a whole header are data, even if one happens to hold a column's name.
        if most.0 && most.1 > 1 {
            break;
        }
        offset += raw.len();
    }
    best
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}
