//! The workbook's first sheet: the report's first page, and the leading combinations in hours, with charts that a spreadsheet draws itself.

use super::charts::LEDGER;
use super::findings::{Entry, Findings};
use super::first_page::{basis, evidence, headings, record};
use crate::model::{Metric, Time};
use crate::results::SweptAxis;
use crate::results::brief::Brief;
use crate::text::{decimals, printable};
use rust_xlsxwriter::{
    Chart, ChartErrorBars, ChartErrorBarsType, ChartLegendPosition, ChartRange, ChartSolidFill, ChartType, Format,
    FormatAlign, Worksheet, XlsxError,
};

const NAME: &str = "decision";
const ROWS: usize = 16;
/// Text runs across the first column and so many more, which hold about so many characters.
const LAST_COLUMN: u16 = 8;
const LINE: usize = 150;

type Written<T = ()> = Result<T, XlsxError>;

struct Sheet {
    sheet: Worksheet,
    /// The next that is free.
    row: u32,
}

pub fn build(findings: &Findings, brief: &Brief) -> Written<Worksheet> {
    let mut sheet = Sheet { sheet: Worksheet::new(), row: 0 };
    sheet.sheet.set_name(NAME)?.set_screen_gridlines(false).set_print_fit_to_pages(1, 1);
    sheet.sheet.set_column_width(0, 44)?.set_column_range_width(1, LAST_COLUMN, 15)?;
    sheet.text(&brief.headline, 16.0, true)?;
    sheet.lines(&brief.advice)?;
    if !brief.measures.is_empty() {
        sheet.heading(if brief.sides.len() > 1 { "What it saves" } else { "What it takes" })?;
        sheet.lines(&[basis(findings, brief)])?;
        sheet.measures(findings, brief)?;
    }
    sheet.heading("How sure this is")?;
    sheet.lines(&[&[evidence(findings)], &brief.sureness[..]].concat())?;
    sheet.heading("Against the record")?;
    sheet.lines(&record(brief))?;
    if let Some(advised) = brief.sides.last().and_then(|side| findings.entries.get(side.row)) {
        sheet.leaders(findings, advised)?;
    }
    Ok(sheet.sheet)
}

impl Sheet {
    fn text(&mut self, text: &str, size: f64, is_bold: bool) -> Written {
        let format = Format::new().set_text_wrap().set_align(FormatAlign::Top).set_font_size(size);
        let format = if is_bold { format.set_bold() } else { format };
        let text = format!("{:.2000}", printable(text));
        // Spreadsheets do not fit a merged cell's height to its text.
        let lines = (text.chars().count() as f64 * size / 11.0 / LINE as f64).ceil().max(1.0);
        self.sheet.merge_range(self.row, 0, self.row, LAST_COLUMN, &text, &format)?;
        self.sheet.set_row_height(self.row, (1.4 * size * lines).min(400.0))?;
        self.row += 1;
        Ok(())
    }

    fn heading(&mut self, text: &str) -> Written {
        self.row += 1;
        self.text(text, 13.0, true)
    }

    fn lines(&mut self, lines: &[String]) -> Written {
        lines.iter().try_for_each(|line| self.text(line, 11.0, false))
    }

    /// Above a table's columns of figures.
    fn header<'a>(&mut self, headings: impl IntoIterator<Item = &'a str>) -> Written {
        let format =
            Format::new().set_bold().set_text_wrap().set_align(FormatAlign::Right).set_background_color("#f3f3f3");
        for (column, heading) in (0..).zip([""].into_iter().chain(headings)) {
            self.sheet.write_string_with_format(self.row, column, heading, &format)?;
        }
        self.row += 1;
        Ok(())
    }

    /// Each figure comes with its decimals.
    fn figures(&mut self, label: &str, figures: impl IntoIterator<Item = (Option<f64>, usize)>) -> Written {
        self.sheet.write_string(self.row, 0, format!("{:.2000}", printable(label)))?;
        for (column, (figure, places)) in (1..).zip(figures) {
            let pattern = if places == 0 { "#,##0".into() } else { format!("#,##0.{}", "0".repeat(places)) };
            if let Some(figure) = figure {
                self.sheet.write_number_with_format(
                    self.row,
                    column,
                    figure,
                    &Format::new().set_num_format(pattern),
                )?;
            }
        }
        self.row += 1;
        Ok(())
    }

    fn measures(&mut self, findings: &Findings, brief: &Brief) -> Written {
        self.header(headings(findings, brief).iter().copied().chain((brief.sides.len() > 1).then_some("±")))?;
        for measure in &brief.measures {
            let mut figures: Vec<_> = measure.values.iter().copied().map(Some).collect();
            if let [before, after] = measure.values[..] {
                figures.extend([Some(after - before), measure.margin]);
                self.sheet.write_string_with_format(self.row, 5, &measure.judgement, &Format::new().set_indent(1))?;
            }
            self.figures(&measure.heading, figures.into_iter().map(|figure| (figure, measure.places())))?;
        }
        Ok(())
    }

    /// The best of the `advised` combination's setting; or where that has no other, the settings.
    fn leaders(&mut self, findings: &Findings, advised: &Entry) -> Written {
        let axes = SweptAxis::all(&findings.manifest.plan.swept);
        let entries = findings.leaders(advised.setting, ROWS);
        let is_by_setting = entries.len() == 1 && !axes.is_empty();
        let entries: Vec<&Entry> = if is_by_setting {
            self.heading("The first settings, for one run")?;
            findings.entries.iter().take(ROWS).collect()
        } else {
            let setting = SweptAxis::name(&axes, advised.setting);
            self.heading(&format!(
                "The leading combinations, for one run{}{setting}",
                if axes.is_empty() { "" } else { " with " }
            ))?;
            entries
        };

        let metric = findings.rank_by;
        let unit = findings.unit(metric, entries.iter().copied());
        let hours = |entry: &Entry, name: &str| {
            Some(findings.estimate(&format!("{name}_core_s"), entry)?.mean / Time::HOUR.secs())
        };
        let wastes: Vec<_> = LEDGER[1..7]
            .iter()
            .filter(|(name, _)| entries.iter().any(|entry| hours(entry, name) > Some(0.0)))
            .collect();
        let waste_headings: Vec<_> = wastes.iter().map(|(name, _)| format!("{name} (core-h)")).collect();
        let most =
            |of: &dyn Fn(&Entry) -> Option<f64>| entries.iter().filter_map(|entry| of(entry)).fold(0.0, f64::max);
        let places = decimals(most(&|entry| findings.mean(metric, entry)) / unit.size);
        let waste_places = decimals(most(&|entry| findings.mean(&Metric::WASTE, entry)) / Time::HOUR.secs());
        self.sheet.set_row_height(self.row, 30)?;
        self.header([unit.heading.as_str(), "±"].into_iter().chain(waste_headings.iter().map(String::as_str)))?;
        let first = self.row;
        for entry in &entries {
            let estimate = findings.estimate(metric.name, entry);
            let ranked = [estimate.map(|each| each.mean), estimate.and_then(|each| each.ci95)];
            let ranked = ranked.map(|figure| (figure.map(|figure| figure / unit.size), places));
            let label = if is_by_setting { SweptAxis::name(&axes, entry.setting) } else { entry.name.clone() };
            self.figures(
                &label,
                ranked.into_iter().chain(wastes.iter().map(|(name, _)| (hours(entry, name), waste_places))),
            )?;
        }

        let last = self.row - 1;
        let cells = |column: u16| ChartRange::new_from_range(NAME, first, column, last, column);
        let mut ranking = bars(ChartType::Bar, &unit.heading, entries.len());
        let mut margins = ChartErrorBars::new();
        margins.set_type(ChartErrorBarsType::Custom(cells(2), cells(2)));
        let mut fill = ChartSolidFill::new();
        ranking
            .add_series()
            .set_categories(&cells(0))
            .set_values(&cells(1))
            .set_x_error_bars(&margins)
            .set_format(fill.set_color(LEDGER[0].1));
        ranking.legend().set_hidden();
        if entries.iter().all(|entry| findings.mean(metric, entry).is_none_or(|mean| mean >= 0.0)) {
            ranking.x_axis().set_min(0);
        }
        self.sheet.insert_chart(self.row + 1, 0, &ranking)?;
        let mut waste = bars(ChartType::BarStacked, "what was wasted (core-h)", entries.len());
        for (column, (name, colour)) in (3..).zip(&wastes) {
            waste
                .add_series()
                .set_name(*name)
                .set_categories(&cells(0))
                .set_values(&cells(column))
                .set_format(fill.set_color(*colour));
        }
        if !wastes.is_empty() {
            self.sheet.insert_chart(self.row + 1, 3, &waste)?;
        }
        Ok(())
    }
}

/// With so many `rows`, the first on top.
fn bars(kind: ChartType, title: &str, rows: usize) -> Chart {
    let mut chart = Chart::new(kind);
    chart.set_width(520).set_height(140 + 22 * rows as u32);
    chart.title().set_name(title);
    chart.legend().set_position(ChartLegendPosition::Bottom);
    chart.y_axis().set_reverse();
    chart
}
