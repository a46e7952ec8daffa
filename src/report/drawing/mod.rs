//! Charts as SVG, and the offline page that holds them. All text is escaped here.

mod chart;
mod scale;

pub use chart::{COLOURS, Chart, GREY, INK, sheet};
pub use scale::Scale;

use crate::error::{Error, Result};
use crate::text::printable;
use minijinja::{Environment, Value, context};

/// Part of a page, shown in the order of its fields.
#[derive(Default)]
pub struct Section {
    pub heading: String,
    pub lines: Vec<String>,
    pub charts: Vec<String>,
    /// Its first row is the header.
    pub table: Vec<Vec<String>>,
}

impl Section {
    pub fn new(heading: &str, lines: impl IntoIterator<Item = impl Into<String>>) -> Section {
        Section { heading: heading.into(), lines: lines.into_iter().map(Into::into).collect(), ..Section::default() }
    }
}

pub fn page(title: &str, sections: Vec<Section>) -> Result<String> {
    page_after(title, Vec::new(), sections)
}

/// A page that opens with the sections of a `sheet`, which prints on its own.
pub fn page_after(title: &str, sheet: Vec<Section>, sections: Vec<Section>) -> Result<String> {
    let section = |Section { heading, lines, charts, table }: Section| {
        let is_figure = |cell: &String| cell.starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c));
        let columns = 0..table.first().map_or(0, Vec::len);
        let numeric = Value::from_iter(columns.map(|at| table.iter().skip(1).any(|row| is_figure(&row[at]))));
        let texts = |texts: &Vec<String>| Value::from_iter(texts.iter().map(|text| printable(text)));
        let table = Value::from_iter(table.iter().map(texts));
        context! { heading => printable(&heading), lines => texts(&lines), charts => Value::from_iter(charts), numeric, table }
    };
    let [sheet, sections] = [sheet, sections].map(|sections| Value::from_iter(sections.into_iter().map(section)));
    let values = context! { title => printable(title), sheet, sections };
    Environment::new()
        .render_named_str("page.html", include_str!("page.html"), values)
        .map_err(|cause| Error::new(format!("the page cannot be made: {cause}"), "please report this"))
}
