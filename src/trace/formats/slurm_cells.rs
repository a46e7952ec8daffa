//! Splits one record of Slurm's delimited output. Nothing in it is quoted, so the delimiter and line breaks
//! turn up inside cells. The columns that have a shape of their own tell where the others end.

use smallvec::SmallVec;
use std::ops::Range;

pub type Cells<'t> = SmallVec<[&'t str; 32]>;
type Pieces = SmallVec<[Range<usize>; 32]>;

/// How often the delimiter may stand inside one record's cells.
pub const MAX_EXTRA_PIECES: usize = 5000;

/// What a column's cells look like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A number, a span, a date or a job's id.
    Figure,
    State,
    NodeList,
    /// Whatever somebody typed.
    FreeText,
    Other,
}

impl Shape {
    /// `name` is in lower case.
    pub fn of(name: &str) -> Shape {
        match name {
            "jobid" | "jobidraw" | "submit" | "eligible" | "start" | "end" | "timestart" | "timeend" | "elapsed"
            | "elapsedraw" | "cpus" | "ncpus" | "alloccpus" | "reqcpus" | "nodes" | "nnodes" | "allocnodes"
            | "exitcode" | "uid" | "gid" | "priority" | "stateraw" => Shape::Figure,
            "jobname" | "comment" | "admincomment" | "systemcomment" | "constraints" | "submitline" | "workdir"
            | "reason" | "extra" | "stdin" | "stdout" | "stderr" => Shape::FreeText,
            "state" => Shape::State,
            "nodelist" => Shape::NodeList,
            _ => Shape::Other,
        }
    }

    pub fn suits(self, cell: &str) -> bool {
        self == Shape::FreeText || (self.suits_line(cell) && !cell.contains('\n'))
    }

    /// The same for a cell that is known to have no line break.
    fn suits_line(self, cell: &str) -> bool {
        match (self, cell.trim_ascii().as_bytes()) {
            (Shape::Figure, [b'0'..=b'9', ..]) => true,
            (Shape::Figure, _) => is_blank(cell.trim_ascii()),
            (Shape::State, [first, _, _, ..]) => first.is_ascii_alphabetic(),
            (Shape::State, short) => short.is_empty(),
            (Shape::NodeList | Shape::FreeText | Shape::Other, _) => true,
        }
    }
}

/// How Slurm writes that it has no value.
pub fn is_blank(cell: &str) -> bool {
    ["", "Unknown", "None", "INVALID"].iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// A cell for each of `shapes`. `None` if the record does not fit them, or could name other nodes too.
pub fn split<'t>(record: &'t str, delimiter: &str, shapes: &[Shape]) -> Option<Cells<'t>> {
    let mut pieces = pieces(record, delimiter, shapes.len() + MAX_EXTRA_PIECES);
    if pieces.len() > shapes.len() {
        pieces.dedup_by(|next, piece| {
            let belongs = continues(&record[piece.clone()], delimiter, &record[next.clone()]);
            piece.end = if belongs { next.end } else { piece.end };
            belongs
        });
    }
    let extra = pieces.len().checked_sub(shapes.len())?;
    if extra == 0 {
        let cells: Cells = pieces.into_iter().map(|piece| &record[piece]).collect();
        let is_one_line = !record.contains('\n');
        let suits =
            |(cell, shape): (&&str, &Shape)| if is_one_line { shape.suits_line(cell) } else { shape.suits(cell) };
        return cells.iter().zip(shapes).all(suits).then_some(cells);
    }
    let record = Overfull { record, pieces: &pieces, shapes, extra };
    if delimiter != "," {
        return record.share_out(&[Shape::FreeText]);
    }
    // Many cells are lists with commas: of nodes often, and of partitions, features or flags now and then.
    record
        .share_out(&[Shape::FreeText, Shape::NodeList])
        .or_else(|| record.share_out(&[Shape::FreeText, Shape::NodeList, Shape::Other]))
}

/// What lies between the delimiters. The last of `most` pieces holds the rest.
fn pieces(record: &str, delimiter: &str, most: usize) -> Pieces {
    let bytes = record.as_bytes();
    let delimiter = delimiter.as_bytes();
    let mut pieces = Pieces::new();
    let mut start = 0;
    for at in delimiter.first().into_iter().flat_map(|&first| memchr::memchr_iter(first, bytes)) {
        let is_whole = delimiter.len() == 1 || bytes[at..].starts_with(delimiter);
        if is_whole && at >= start && pieces.len() + 1 < most {
            pieces.push(start..at);
            start = at + delimiter.len();
        }
    }
    pieces.push(start..record.len());
    pieces
}

/// Whether `next` is more of a value that Slurm itself writes with the delimiter in it.
fn continues(piece: &str, delimiter: &str, next: &str) -> bool {
    match delimiter {
        "," => {
            let is_in_brackets = piece.rfind(['[', ']']).is_some_and(|at| piece[at..].starts_with('['));
            let is_range = next.split(']').next().is_some_and(|range| {
                !range.is_empty() && range.chars().all(|c| c.is_ascii_digit() || "-:%".contains(c))
            });
            let resources = || piece.split(',').map(resource);
            // A resource that comes again begins the next column's list.
            let is_further_resource =
                resource(next).is_some() && resources().all(|name| name.is_some() && name != resource(next));
            is_in_brackets && is_range || is_further_resource
        }
        " " => matches!((piece, next), ("CANCELLED", "by") | ("CANCELLED by", _) | ("None", "assigned")),
        _ => false,
    }
}

/// The `cpu` of `cpu=4`, in a list of trackable resources.
fn resource(item: &str) -> Option<&str> {
    let (name, _) = item.split_once('=')?;
    (name.contains('/') || ["billing", "cpu", "energy", "mem", "node", "pages", "vmem"].contains(&name)).then_some(name)
}

/// A record with more pieces than columns.
struct Overfull<'t, 'a> {
    record: &'t str,
    pieces: &'a [Range<usize>],
    shapes: &'a [Shape],
    extra: usize,
}

impl<'t> Overfull<'t, '_> {
    /// Gives the extra pieces to columns of the `open` shapes, the earlier ones first.
    fn share_out(&self, open: &[Shape]) -> Option<Cells<'t>> {
        // For each column, how many extra pieces the columns before it can have taken.
        let mut reached = vec![(0..=self.extra).map(|taken| taken == 0).collect::<Vec<bool>>()];
        for (column, shape) in self.shapes.iter().enumerate() {
            let mut is_any_reached = false;
            let next = |taken: usize| {
                is_any_reached |= reached[column][taken];
                match open.contains(shape) {
                    true => is_any_reached,
                    false => reached[column][taken] && shape.suits(self.cell(column, taken, taken)),
                }
            };
            reached.push((0..=self.extra).map(next).collect());
        }
        if !reached[self.shapes.len()][self.extra] {
            return None;
        }

        let trace_back = |favours_later: bool| {
            let mut cells: Cells = smallvec::smallvec![""; self.shapes.len()];
            let mut taken = self.extra;
            for (column, shape) in self.shapes.iter().enumerate().rev() {
                let mut possible = (0..=taken).filter(|&before| reached[column][before]);
                let before =
                    if favours_later && open.contains(shape) { possible.next() } else { possible.next_back() }?;
                cells[column] = self.cell(column, before, taken);
                taken = before;
            }
            Some(cells)
        };
        let cells =
            trace_back(false).filter(|cells| cells.iter().zip(self.shapes).all(|(cell, shape)| shape.suits(cell)))?;
        let Some(nodes) = self.shapes.iter().position(|shape| *shape == Shape::NodeList && open.contains(shape)) else {
            return Some(cells);
        };
        let is_certain = cells[nodes] == trace_back(true)?[nodes] || self.record.contains("None assigned");
        is_certain.then_some(cells)
    }

    /// The text of `column`, if `before` extra pieces lie before it and `after` before the next.
    fn cell(&self, column: usize, before: usize, after: usize) -> &'t str {
        &self.record[self.pieces[column + before].start..self.pieces[column + after].end]
    }
}
