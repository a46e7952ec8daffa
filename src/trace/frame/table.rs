//! A native table as a frame that remembers where each row came from, and its columns as values.

use super::dates::{self, Trouble};
use super::notation::Mark;
use super::schema::Schema;
use crate::error::{Error, Result, quoted};
use crate::model::Time;
use crate::text::{Parsed, units};
use crate::trace::{Account, Reading, Source};
use polars::prelude::{Column, DataFrame, DataType, PolarsResult, Series, StringChunked, TimeUnit};
use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::PathBuf;

pub struct Table {
    pub path: PathBuf,
    pub account: Account,
    schema: &'static Schema,
    frame: DataFrame,
    /// What the file calls each column of the frame, where it has a header.
    headings: Vec<String>,
    /// Each row's line; empty for a format that has no lines.
    lines: Vec<u32>,
    /// Between the cells of a text file.
    separator: u8,
    reading: Reading,
    /// Whether 1/2 is known to be in January.
    month_first: bool,
    mark: OnceCell<Option<Mark>>,
}

/// A column's cells, `None` where empty. An absent column has no cells.
pub type Cells<T> = Vec<Option<T>>;

/// `None` if the cell is empty, or the table lacks the column.
pub fn cell<T: Copy>(cells: &Cells<T>, row: usize) -> Option<T> {
    cells.get(row).copied().flatten()
}

/// The same for a column of text, trimmed; empty in place of `None`.
pub fn text_cell(column: &Option<StringChunked>, row: usize) -> &str {
    column.as_ref().and_then(|column| column.get(row)).unwrap_or_default().trim()
}

pub struct Instants {
    pub cells: Cells<Time>,
    /// Whether they were dates, and so are now Unix time.
    pub dated: bool,
}

impl Table {
    pub fn new(
        path: &std::path::Path,
        schema: &'static Schema,
        account: Account,
        columns: Vec<Column>,
        lines: Vec<u32>,
    ) -> Result<Table> {
        let frame = DataFrame::new_infer_height(columns).map_err(|cause| Error::reading(path, cause))?;
        Ok(Table {
            path: path.into(),
            account,
            schema,
            frame,
            headings: Vec::new(),
            lines,
            separator: b',',
            reading: Reading::default(),
            month_first: false,
            mark: OnceCell::new(),
        })
    }

    /// Refuses the first row with a cell that `source` does not hold as UTF-8. Different names could read the same.
    pub fn check_encoding(self, source: &Source) -> Result<Table> {
        if !source.has_invalid_text() {
            return Ok(self);
        }
        let is_garbled = |cell: &str| cell.contains(char::REPLACEMENT_CHARACTER);
        let columns = self.frame.columns().iter().filter_map(|column| column.str().ok());
        let garbled = columns.filter_map(|column| {
            column.iter().enumerate().find_map(|(row, cell)| Some((row, cell.filter(|cell| is_garbled(cell))?)))
        });
        let Some((row, cell)) = garbled.min() else { return Ok(self) };
        let line = match self.line(row) {
            0 => 1 + source.text().lines().position(|line| line.contains(cell)).unwrap_or(0),
            line => line,
        };
        let fix = "save the file as UTF-8 (\"CSV UTF-8\" in a spreadsheet), or convert it with iconv";
        Err(Error::new(format!("the text {} is not UTF-8", quoted(cell)), fix).at(&self.path, line))
    }

    pub fn separated_by(self, separator: u8) -> Table {
        Table { separator, ..self }
    }

    pub fn read_as(self, source: &Source) -> Table {
        Table { reading: source.reading.clone(), ..self }
    }

    pub fn in_utc(self) -> Table {
        Table { reading: Reading { timezone: None, ..self.reading }, ..self }
    }

    pub fn headed(self, headings: Vec<String>) -> Table {
        Table { headings, ..self }
    }

    /// What the file calls the column `name`.
    pub fn heading(&self, name: &str) -> &str {
        self.frame.get_column_index(name).and_then(|at| self.headings.get(at)).map_or("", String::as_str)
    }

    pub fn month_first(self) -> Table {
        Table { month_first: true, ..self }
    }

    /// The account gives `reason` for it.
    pub fn without_last_row(mut self, reason: &'static str) -> Table {
        self.account.skip(reason);
        self.frame = self.frame.head(Some(self.rows().saturating_sub(1)));
        self
    }

    /// 0 where the format has no lines.
    pub fn line(&self, row: usize) -> usize {
        self.lines.get(row).map_or(0, |&line| line as usize)
    }

    pub fn rows(&self) -> usize {
        self.frame.height()
    }

    pub fn has(&self, name: &str) -> bool {
        self.frame.column(name).is_ok()
    }

    /// Frees a column of text that has been read.
    pub fn discard(&mut self, name: &str) {
        _ = self.frame.drop_in_place(name);
    }

    /// The same for columns that hold numbers. One that spells them stays, as it may settle another's decimal mark.
    pub fn discard_numbers(&mut self, names: &[&str]) {
        for name in names {
            if self.frame.column(name).is_ok_and(|column| column.dtype().is_float()) {
                self.discard(name);
            }
        }
    }

    /// Where `row` stands in the file.
    pub fn place(&self, row: usize) -> String {
        match self.lines.get(row) {
            Some(0) => self.path.display().to_string(),
            Some(line) => format!("{}:{line}", self.path.display()),
            None => format!("{}, row {}", self.path.display(), row + 1),
        }
    }

    /// `error`, pointing at `row`.
    pub fn blame(&self, row: usize, error: Error) -> Error {
        Error { place: self.place(row), ..error }
    }

    /// The cells of a column in which none may be empty.
    pub fn filled<T>(&self, name: &str, cells: Cells<T>) -> Result<Vec<T>> {
        let empty = |row| self.blame(row, Error::new(format!("`{name}` is empty"), "fill it in, or remove the row"));
        cells.into_iter().enumerate().map(|(row, cell)| cell.ok_or_else(|| empty(row))).collect()
    }

    /// A column of numbers whose empty cells take a default, which the account notes.
    pub fn optional<T>(&mut self, name: &'static str, check: impl Fn(f64) -> Parsed<T>) -> Result<Cells<T>> {
        let cells = self.numbers(name, check)?;
        let empty = cells.iter().filter(|cell| cell.is_none()).count();
        self.account.defaulted.extend((empty > 0).then_some((name, empty)));
        Ok(cells)
    }

    /// The column as text.
    pub fn text(&self, name: &str) -> Result<Option<StringChunked>> {
        let column = self.frame.column(name).ok();
        column.map(|column| as_text(column.as_materialized_series()).map_err(|_| self.wrong_type(column))).transpose()
    }

    /// The column's names, none of which may be empty.
    pub fn names<'t>(&self, name: &str, text: &'t Option<StringChunked>) -> Result<Vec<&'t str>> {
        let cells = text.iter().flat_map(|text| text.iter());
        self.filled(name, cells.map(|cell| cell.map(str::trim).filter(|text| !text.is_empty())).collect())
    }

    /// Refuses the first name that repeats an earlier one of its group.
    pub fn distinct(&self, names: &[&str], groups: Option<&StringChunked>) -> Result<()> {
        // Numbered rows are usually in order, which needs no set.
        if names.is_sorted_by(|a, b| (a.len(), a) < (b.len(), b)) {
            return Ok(());
        }
        let mut seen = HashSet::with_capacity(names.len());
        match (0..names.len()).find(|&row| !seen.insert((names[row], groups.and_then(|groups| groups.get(row))))) {
            Some(row) => Err(self.blame(
                row,
                Error::new(
                    format!("{} is listed twice", quoted(names[row])),
                    "give each row a name of its own, or remove the copy",
                ),
            )),
            None => Ok(()),
        }
    }

    pub fn parsed<T>(&self, name: &str, parse: impl Fn(&str) -> Parsed<T>) -> Result<Cells<T>> {
        self.each_text(name, |text| parse(text).map_err(|expected| invalid(name, text, &expected)))
    }

    pub fn strings(&self, name: &str) -> Result<Cells<String>> {
        self.each_text(name, |text| Ok(text.to_owned()))
    }

    pub fn numbers<T>(&self, name: &str, check: impl Fn(f64) -> Parsed<T>) -> Result<Cells<T>> {
        self.quantities(name, units::number, check)
    }

    /// Spans, each checked as a number of seconds.
    pub fn spans(&self, name: &str, check: impl Fn(f64) -> Parsed<Time>) -> Result<Cells<Time>> {
        self.quantities(name, units::secs, check)
    }

    /// Seconds or dates, whichever the first cell is.
    pub fn instants(&self, name: &str) -> Result<Instants> {
        let column = self.frame.column(name).ok();
        if let Some(column) = column.filter(|column| matches!(column.dtype(), DataType::Date | DataType::Datetime(..)))
        {
            let zone = if let DataType::Datetime(_, zone) = column.dtype() { zone.clone() } else { None };
            let local = if zone.is_some() { jiff::tz::TimeZone::UTC } else { self.reading.zone() };
            let micros = column
                .cast(&DataType::Datetime(TimeUnit::Microseconds, zone))
                .and_then(|column| column.cast(&DataType::Int64));
            let micros = micros.and_then(|micros| micros.i64().cloned()).map_err(|_| self.wrong_type(column))?;
            let cells: Cells<Time> =
                micros.iter().map(|cell| cell.map(|micros| dates::from_local(micros, &local))).collect();
            return match cells
                .iter()
                .position(|cell| cell.is_some_and(|time| !(Time::ZERO..=Time::LIMIT).contains(&time)))
            {
                Some(row) => {
                    Err(self.blame(row, Error::new(format!("`{name}` is out of range"), "write a date from 1970 on")))
                }
                None => Ok(Instants { cells, dated: true }),
            };
        }
        let cells =
            || column.and_then(|column| column.str().ok()).into_iter().flat_map(|text| text.iter()).map(present);
        let first = cells().flatten().next();
        let zone = self.reading.zone();
        if first.is_none_or(|text| {
            dates::parse_column(&[Some(text)], &zone, false) == Err(Trouble::Unreadable(0))
                || !units::number(text).is_nan()
        }) {
            let cells = self.spans(name, units::seconds)?;
            if let Some(text) = first.filter(|text| {
                !text.ends_with('s') && self.reading.columns.is_empty() && dates::are_day_numbers(&cells)
            }) {
                let expected = "dates, not a spreadsheet's day numbers; if these are seconds, put `s` after the first";
                return Err(self.blame(0, invalid(name, text, expected)));
            }
            return Ok(Instants { cells, dated: self.reading.unit(name).is_unix });
        }
        let cells: Cells<&str> = cells().collect();
        let (row, expected) = match dates::parse_column(&cells, &zone, self.month_first) {
            Ok(cells) => return Ok(Instants { cells, dated: true }),
            Err(Trouble::Unreadable(row)) => (row, "a date like the ones above it"),
            Err(Trouble::Ambiguous(row)) => {
                (row, "dates as 2024-03-15 14:30:00, since day and month could be either way round")
            }
        };
        Err(self.blame(row, invalid(name, cells[row].unwrap_or_default(), expected)))
    }

    /// Numbers that `read` takes from text, with their units.
    pub fn quantities<T>(
        &self,
        name: &str,
        read: fn(&str) -> f64,
        check: impl Fn(f64) -> Parsed<T>,
    ) -> Result<Cells<T>> {
        let factor = self.reading.unit(name).factor;
        let Some(column) = self.frame.column(name).ok().filter(|column| !column.dtype().is_string()) else {
            return self.each_text(name, |text| {
                check(
                    self.number(name, text, read)?
                        * if text.ends_with(char::is_numeric) && !text.contains(':') { factor } else { 1.0 },
                )
                .map_err(|expected| invalid(name, text, &units::advice(text, expected)))
            });
        };
        let per_second = match column.dtype() {
            DataType::Duration(TimeUnit::Nanoseconds) | DataType::Time => 1e9,
            DataType::Duration(TimeUnit::Microseconds) => 1e6,
            DataType::Duration(TimeUnit::Milliseconds) => 1e3,
            dtype if dtype.is_primitive_numeric() || dtype.is_decimal() || dtype.is_null() => 1.0 / factor,
            _ => return Err(self.wrong_type(column)),
        };
        let plain = if column.dtype().is_temporal() { column.to_physical_repr() } else { column.clone() };
        let numbers = plain
            .cast(&DataType::Float64)
            .and_then(|column| column.f64().cloned())
            .map_err(|_| self.wrong_type(column))?;
        let checked = |(row, cell): (usize, Option<f64>)| {
            let check = |number: f64| {
                check(number / per_second)
                    .map_err(|expected| self.blame(row, invalid(name, &number.to_string(), &expected)))
            };
            cell.filter(|number| !number.is_nan()).map(check).transpose()
        };
        numbers.iter().enumerate().map(checked).collect()
    }

    fn each_text<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T>) -> Result<Cells<T>> {
        let text = self.text(name)?;
        let cells = text.iter().flat_map(|text| text.iter()).map(present).enumerate();
        cells
            .map(|(row, cell)| cell.map(|text| parse(text).map_err(|error| self.blame(row, error))).transpose())
            .collect()
    }

    /// Reads `1,5` and `1,234.5` too. `1,234` is settled by the file's other numbers, or refused.
    fn number(&self, name: &str, text: &str, read: fn(&str) -> f64) -> Result<f64> {
        let plain = read(text);
        if !plain.is_nan() && (self.separator == b',' || !text.contains('.')) {
            return Ok(plain);
        }
        match (Mark::Point.read(text), Mark::Comma.read(text)) {
            (Some(point), Some(comma)) if point != comma => match self.mark() {
                Some(Mark::Comma) => Ok(comma),
                Some(Mark::Point) => Ok(point),
                // Only where semicolons separate cells is a point likely to group digits.
                None if self.separator != b';' && !plain.is_nan() => Ok(plain),
                None => Err(invalid(
                    name,
                    text,
                    &format!(
                        "numbers with no thousands separator, in a file separated by commas: this could be {point} or {comma}"
                    ),
                )),
            },
            (point, comma) => Ok(point
                .or(comma)
                .unwrap_or_else(|| if plain.is_nan() { read(&text.replace(',', ".")) } else { plain })),
        }
    }

    fn mark(&self) -> Option<Mark> {
        *self.mark.get_or_init(|| {
            let numeric = self.schema.fields.iter().filter(|field| field.numeric);
            let columns = numeric.filter_map(|field| self.frame.column(field.name).ok()?.str().ok());
            let mut marks = columns.flat_map(|text| text.iter().filter_map(present)).filter_map(Mark::shown_by);
            marks.next().filter(|&first| marks.all(|mark| mark == first))
        })
    }

    fn wrong_type(&self, column: &Column) -> Error {
        let problem = format!("the column {} has the type {}", quoted(column.name()), column.dtype());
        Error::new(problem, "store it as numbers or text").within(&self.path)
    }
}

/// Whole numbers stored as floats lose their `.0`, as they name things. A list's items are joined by `;`.
fn as_text(series: &Series) -> PolarsResult<StringChunked> {
    if let Ok(lists) = series.list() {
        let joined = |list: Series| Ok(as_text(&list)?.iter().flatten().collect::<Vec<_>>().join(";"));
        return (0..lists.len()).map(|row| lists.get_as_series(row).map(joined).transpose()).collect();
    }
    if series.dtype().is_float() {
        return Ok(series
            .cast(&DataType::Float64)?
            .f64()?
            .iter()
            .map(|cell| cell.map(|number| number.to_string()))
            .collect());
    }
    Ok(series.cast(&DataType::String)?.str()?.clone())
}

fn invalid(name: &str, text: &str, expected: &str) -> Error {
    Error::value(&format!("`{name}`"), text, expected)
}

/// A cell's text, unless it is one of the ways to write "nothing".
fn present(cell: Option<&str>) -> Option<&str> {
    let nothing = |text: &str| {
        ["", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "unknown"]
            .iter()
            .any(|word| word.eq_ignore_ascii_case(text))
    };
    cell.map(str::trim).filter(|text| text.starts_with(|c: char| c.is_ascii_digit()) || !nothing(text))
}
