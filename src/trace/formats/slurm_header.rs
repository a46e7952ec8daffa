//! The header of a table from one of Slurm's commands: its columns, and what sets them apart.

use super::slurm_cells::Shape;
use std::ops::Range;

/// How far down a header may be, and how long it and its delimiter.
const TITLE_LINES: usize = 20;
const LONGEST_HEADER: usize = 10_000;
const LONGEST_DELIMITER: usize = 16;

pub struct Header {
    /// In lower case.
    pub names: Vec<String>,
    pub layout: Layout,
    /// How many lines come before the first record.
    pub lines: usize,
}

pub enum Layout {
    Delimited(String),
    /// Each column's bytes, from the line of dashes under the header.
    FixedWidth(Vec<Range<usize>>),
    /// With any number of spaces between cells, none of which is empty.
    Spaced,
}

impl Header {
    /// The first of the early lines that `is_header` takes. The delimiter is whatever best parts the `known` names.
    pub fn find(text: &str, known: &[&str], is_header: impl Fn(&Header) -> bool) -> Option<Header> {
        let lines: Vec<&str> = text.lines().take(TITLE_LINES + 1).collect();
        let header = |index: usize| {
            let line = Some(lines[index]).filter(|line| line.len() <= LONGEST_HEADER)?;
            let fixed = lines.get(index + 1).and_then(|rule| Header::fixed_width(line, rule, index + 2));
            fixed.or_else(|| Header::delimited(line, known, index + 1))
        };
        (0..lines.len()).filter_map(header).find(is_header)
    }

    /// For a file that has none.
    pub fn assumed(names: &str) -> Header {
        let names = names.split(' ').map(str::to_lowercase).collect();
        Header { names, layout: Layout::Delimited("|".into()), lines: 0 }
    }

    fn fixed_width(line: &str, rule: &str, lines: usize) -> Option<Header> {
        let rule = rule.trim_end();
        if !rule.contains("- -") || !rule.split(' ').all(|dashes| dashes.starts_with('-') && dashes.ends_with('-')) {
            return None;
        }
        let mut start = 0;
        let column = |dashes: &str| {
            let bytes = start..start + dashes.len();
            start = bytes.end + 1;
            bytes
        };
        let columns: Vec<_> = rule.split(' ').map(column).collect();
        let name = |bytes: &Range<usize>| line.get(bytes.start..bytes.end.min(line.len())).map(plain);
        Some(Header {
            names: columns.iter().map(name).collect::<Option<_>>()?,
            layout: Layout::FixedWidth(columns),
            lines,
        })
    }

    fn delimited(line: &str, known: &[&str], lines: usize) -> Option<Header> {
        // A spreadsheet may have put quotes round the names.
        let line = line.replace('"', "");
        let lower = line.to_ascii_lowercase();
        let after_names = known.iter().filter_map(|name| Some(&line[lower.find(name)? + name.len()..]));
        let candidates = after_names.flat_map(|rest| {
            let rest = if rest.starts_with("  ") && rest.contains(['|', ',', ';']) { rest.trim_start() } else { rest };
            (1..=LONGEST_DELIMITER).filter_map(|length| rest.get(..length))
        });
        let named = |delimiter: &str| line.split(delimiter).filter(|name| known.contains(&&*plain(name))).count();
        let is_punctuation = |delimiter: &str| !delimiter.contains(char::is_alphanumeric);
        let padded =
            candidates.max_by_key(|delimiter| (named(delimiter), is_punctuation(delimiter), delimiter.len()))?;
        let delimiter = Some(padded.trim_matches(' ')).filter(|bare| !bare.is_empty()).unwrap_or(" ");
        if delimiter == " " && (line.contains("  ") || line.starts_with(' ')) {
            return Some(Header { names: line.split_whitespace().map(plain).collect(), layout: Layout::Spaced, lines });
        }
        Some(Header {
            names: line.split(delimiter).map(plain).collect(),
            layout: Layout::Delimited(delimiter.into()),
            lines,
        })
    }

    /// The position of the first of `names` that is there.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.names.iter().position(|known| known == name))
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.column(names).is_some()
    }

    pub fn shapes(&self) -> Vec<Shape> {
        let mut shapes: Vec<Shape> = self.names.iter().map(|name| Shape::of(name)).collect();
        // To sinfo, these are the nodes from which jobs may be submitted.
        if let Some(column) = self.column(&["allocnodes"]).filter(|_| !self.has(&["jobid", "jobidraw"])) {
            shapes[column] = Shape::Other;
        }
        // sinfo's time limit has colons of its own. At the end of a row, with no other such cell, it takes all the rest.
        let has_colons =
            |name: &String| !["nodelist", "hostnames", "cpus", "memory", "partition"].contains(&name.as_str());
        if let ([others @ .., last], Layout::Delimited(delimiter)) = (&self.names[..], &self.layout)
            && (last.as_str(), delimiter.as_str()) == ("timelimit", ":")
            && !others.iter().any(has_colons)
        {
            shapes[others.len()] = Shape::FreeText;
        }
        shapes
    }

    pub fn is_fixed_width(&self) -> bool {
        matches!(self.layout, Layout::FixedWidth(_))
    }

    /// Whether `cell` was too long for its column, and so ends in a `+` in place of the rest.
    pub fn is_cut(&self, cell: &str) -> bool {
        self.is_fixed_width() && cell.ends_with('+')
    }
}

fn plain(name: &str) -> String {
    name.trim().to_lowercase()
}
