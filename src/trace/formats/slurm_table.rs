//! The output of Slurm's `--parsable2`. Nothing in it is quoted, so `|` and line breaks turn up
//! inside free text. The columns that have a shape of their own tell where that text ends.

use crate::error::{Error, Result};
use crate::model::{Time, units};
use crate::trace::Source;
use crate::trace::frame::dates;
use jiff::tz::TimeZone;

const FREE_TEXT: &[&str] = &[
    "jobname",
    "comment",
    "admincomment",
    "systemcomment",
    "constraints",
    "submitline",
    "workdir",
    "reason",
    "extra",
    "stdin",
    "stdout",
    "stderr",
];
const STAMPS: &[&str] = &["submit", "eligible", "start", "end", "timestart", "timeend"];
const NUMBERS: &[&str] = &[
    "jobid",
    "jobidraw",
    "ncpus",
    "nnodes",
    "alloccpus",
    "allocnodes",
    "reqcpus",
    "elapsed",
    "elapsedraw",
    "exitcode",
    "uid",
    "gid",
    "priority",
];

/// How long one record may get while it waits for its remaining cells.
const MAX_LINES: usize = 2000;
const MAX_EXTRA_CELLS: usize = 5000;

pub struct Header {
    /// In lower case.
    pub names: Vec<String>,
    separator: char,
    /// Where the records begin, from 0.
    first_line: usize,
}

impl Header {
    /// The first of the early lines that `is_header` takes. A spreadsheet may have changed the separator.
    pub fn find(text: &str, is_header: impl Fn(&Header) -> bool) -> Option<Header> {
        let lines =
            text.lines().take(20).zip(1..).flat_map(|line| ['|', ',', ';', '\t'].map(|separator| (line, separator)));
        let header = |((line, first_line), separator): ((&str, usize), char)| Header {
            names: line.split(separator).map(|name| name.trim_matches([' ', '"']).to_lowercase()).collect(),
            separator,
            first_line,
        };
        lines.map(header).find(is_header)
    }

    /// For a file that has none.
    pub fn assumed(names: &str) -> Header {
        Header { names: names.split(' ').map(str::to_lowercase).collect(), separator: '|', first_line: 0 }
    }

    /// The position of the first of `names` that is there.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.names.iter().position(|known| known == name))
    }

    /// Calls `each` with every record's line and cells. Free text is cut at its first `|`, unless it is a reason.
    pub fn records(
        &self,
        source: &Source,
        text: &str,
        mut each: impl FnMut(usize, &[&str]) -> Result<()>,
    ) -> Result<()> {
        let body = &text[text.split_inclusive('\n').take(self.first_line).map(str::len).sum()..];
        if self.separator != '|' {
            return self.quoted_records(source, body, each);
        }
        let ends_in_text = self.names.last().is_some_and(|name| FREE_TEXT.contains(&name.as_str()));
        let (mut start, mut end, mut first, mut bars) = (0, 0, 0, 0);
        for (number, line) in (self.first_line + 1..).zip(body.split_inclusive('\n')) {
            if start == end {
                (first, bars) = (number, 0);
            }
            (end, bars) = (end + line.len(), bars + line.matches('|').count());
            let record = body[start..end].trim_end_matches(['\r', '\n']);
            let is_stray = first == number
                && (record.trim().is_empty()
                    || self.is_repeated(record)
                    || (ends_in_text && first > 1 && !record.starts_with(|c: char| c.is_ascii_digit()) && bars < 3));
            if is_stray {
                start = end;
            } else if let Some(cells) = (bars + 1 >= self.names.len()).then(|| self.cells(record)).flatten() {
                each(first, &cells)?;
                start = end;
            } else if number - first >= MAX_LINES
                || bars > self.names.len() + MAX_EXTRA_CELLS
                || (number > first && self.cells(line.trim_end()).is_some())
            {
                break;
            }
        }
        if start < end { Err(self.misfit(source, first)) } else { Ok(()) }
    }

    /// Whether `line` is a record.
    pub fn fits(&self, line: &str) -> bool {
        self.cells(line).is_some()
    }

    fn is_repeated(&self, line: &str) -> bool {
        line.split('|').map(str::trim).zip(&self.names).all(|(cell, name)| cell.eq_ignore_ascii_case(name))
            && line.contains('|')
    }

    fn cells<'t>(&self, record: &'t str) -> Option<Vec<&'t str>> {
        let pieces: Vec<&str> = record.splitn(self.names.len() + MAX_EXTRA_CELLS, '|').collect();
        let extra = pieces.len().checked_sub(self.names.len())?;
        if extra == 0 {
            return pieces.iter().zip(&self.names).all(|(piece, name)| suits(name, piece)).then_some(pieces);
        }
        // For each column, the counts of extra pieces that the columns before it can have taken.
        let mut reached = vec![(0..=extra).map(|taken| taken == 0).collect::<Vec<bool>>()];
        for (column, name) in self.names.iter().enumerate() {
            let (is_free, mut any) = (FREE_TEXT.contains(&name.as_str()), false);
            let next = |taken: usize| {
                any |= reached[column][taken];
                if is_free { any } else { reached[column][taken] && suits(name, pieces[column + taken]) }
            };
            reached.push((0..=extra).map(next).collect());
        }
        let (mut cells, mut taken) = (vec![""; self.names.len()], reached[self.names.len()][extra].then_some(extra)?);
        let offset = |piece: usize| pieces[..piece].iter().map(|piece| piece.len() + 1).sum::<usize>();
        for column in (0..self.names.len()).rev() {
            let before = (0..=taken).rfind(|&before| reached[column][before])?;
            let is_whole = self.names[column] == "reason";
            cells[column] = if is_whole {
                &record[offset(column + before)..offset(column + taken + 1) - 1]
            } else {
                pieces[column + before]
            };
            taken = before;
        }
        Some(cells)
    }

    fn quoted_records(
        &self,
        source: &Source,
        body: &str,
        mut each: impl FnMut(usize, &[&str]) -> Result<()>,
    ) -> Result<()> {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(self.separator as u8)
            .has_headers(false)
            .flexible(true)
            .from_reader(body.as_bytes());
        for record in reader.records().flatten().filter(|record| record.iter().any(|cell| !cell.is_empty())) {
            let line = self.first_line + record.position().map_or(1, |position| position.line() as usize);
            if record.len() != self.names.len() {
                return Err(self.misfit(source, line));
            }
            each(line, &record.iter().collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn misfit(&self, source: &Source, line: usize) -> Error {
        Error::new(
            format!("the record does not fit the {} columns", self.names.len()),
            "export it again with --parsable2, and leave it as Slurm wrote it",
        )
        .at(&source.path, line)
    }
}

fn suits(name: &str, cell: &str) -> bool {
    let is_numeric = cell.is_empty() || cell.starts_with(|c: char| c.is_ascii_digit());
    match name {
        "state" => {
            cell.is_empty()
                || cell.starts_with(|c: char| c.is_ascii_uppercase()) && cell.len() > 3 && !cell.contains('\n')
        }
        _ if STAMPS.contains(&name) => is_numeric || is_blank(cell),
        _ if NUMBERS.contains(&name) => is_numeric && !cell.contains('\n') || is_blank(cell),
        _ => FREE_TEXT.contains(&name) || !cell.contains('\n'),
    }
}

fn is_blank(cell: &str) -> bool {
    ["", "Unknown", "None", "INVALID"].contains(&cell)
}

/// A date or Unix time; `None` for one that has not come.
pub fn stamp(name: &str, cell: &str, zone: &TimeZone) -> Result<Option<Time>> {
    if is_blank(cell) {
        return Ok(None);
    }
    let time = units::seconds(units::number(cell)).ok().or_else(|| dates::parse_date(cell, zone));
    time.map(Some).ok_or_else(|| {
        Error::value(
            &format!("`{name}`"),
            cell,
            "times as Slurm does by default, or as Unix time (SLURM_TIME_FORMAT=%s)",
        )
    })
}

/// `[D-]HH:MM:SS` or `MM:SS`; NaN for `UNLIMITED` and the like.
pub fn span(cell: &str) -> f64 {
    if cell.matches(':').count() == 1 && !cell.contains('-') {
        units::secs(&format!("0:{cell}"))
    } else {
        units::secs(cell)
    }
}
