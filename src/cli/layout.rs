//! Plain-text tables and paragraphs.

use crate::text::{grouped, printable};

const WIDTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

/// Lays out columns, each with its heading first.
pub fn table(columns: &[(Align, Vec<String>)]) -> String {
    let widths: Vec<usize> = columns
        .iter()
        .map(|(_, cells)| cells.iter().map(|cell| printable(cell).chars().count()).max().unwrap_or(0))
        .collect();
    let line = |row: usize| {
        let cell = |((align, cells), &width): (&(Align, Vec<String>), &usize)| match align {
            Align::Left => format!("{:<width$}", printable(&cells[row])),
            Align::Right => format!("{:>width$}", printable(&cells[row])),
        };
        columns.iter().zip(&widths).map(cell).collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    (0..columns.first().map_or(0, |(_, cells)| cells.len())).map(line).collect()
}

/// `lead`, then `items` with a space between each two, wrapped and indented to match.
pub fn hanging<S: AsRef<str>>(lead: &str, items: impl IntoIterator<Item = S>) -> String {
    let mut text = lead.to_owned();
    let indent = lead.chars().count();
    let mut column = indent;
    for item in items {
        let item = printable(item.as_ref());
        let length = item.chars().count();
        if column > indent && column + 1 + length > WIDTH {
            text += &format!("\n{:indent$}", "");
            column = indent;
        } else if column > indent {
            text.push(' ');
            column += 1;
        }
        text += &item;
        column += length;
    }
    text + "\n"
}

pub fn paragraph(lead: &str, text: &str) -> String {
    hanging(lead, text.split(' '))
}

/// A bar for each of `labels` from the first to the last that any of `bins` falls in.
pub fn histogram(title: &str, labels: &[String], bins: impl Iterator<Item = usize>) -> String {
    const BAR: usize = 40;
    let mut counts = vec![0; labels.len()];
    bins.for_each(|bin| counts[bin] += 1);
    let Some((first, last)) =
        counts.iter().position(|&count| count > 0).zip(counts.iter().rposition(|&count| count > 0))
    else {
        return String::new();
    };
    let (counts, most) = (&counts[first..=last], counts.iter().copied().max().unwrap_or(1usize));
    let bars = table(&[
        (Align::Left, labels[first..=last].iter().map(|label| format!("  {label}")).collect()),
        (Align::Right, counts.iter().map(grouped).collect()),
        (Align::Left, counts.iter().map(|count| "#".repeat((count * BAR).div_ceil(most))).collect()),
    ]);
    format!("\n{title}\n{bars}")
}
