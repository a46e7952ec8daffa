//! The report's first screen, which prints on one sheet.

use super::charts::reach;
use super::drawing::{COLOURS, Chart, GREY, INK, Scale, Section};
use super::findings::{Entry, Findings};
use super::{charts, trends};
use crate::model::{Metric, Time};
use crate::results::SweptAxis;
use crate::results::brief::{Brief, Measure, Side};
use crate::text::{counted, grouped};

/// The most lines of each part, and rows of a chart. The whole verdict follows on the next page.
const LINES: usize = 4;
const ROWS: usize = 12;

const NO_RECORD: &str =
    "There is no record to hold this replay against: that takes a job log with its waits, replayed as it was logged.";

/// Its sections, and each of its charts with the file stem for it.
pub fn sections(findings: &Findings, brief: &Brief) -> (Vec<Section>, Vec<(String, String)>) {
    let advised = brief.sides.last().and_then(|side| findings.entries.get(side.row));
    let mut files = Vec::new();
    let mut sections = vec![Section::new(&brief.headline, cut(&brief.advice))];
    if brief.measures.is_empty() {
        files.extend(
            advised.and_then(|advised| across_settings(findings, advised)).map(|svg| ("change-by-setting".into(), svg)),
        );
        sections.push(Section {
            charts: files.iter().map(|(_, svg): &(_, String)| svg.clone()).collect(),
            ..Section::new("What it saves", [""; 0])
        });
    } else {
        files.extend(work_done(&brief.sides).map(|svg| ("work-done".into(), svg)));
        let trend =
            advised.and_then(|advised| trends::all(findings, advised).into_iter().next()?.charts.into_iter().next());
        let lead = trend.map(|(_, svg)| svg).or_else(|| leaders(findings, advised?));
        sections.push(Section {
            charts: lead.into_iter().chain(files.iter().map(|(_, svg)| svg.clone())).collect(),
            table: table(findings, brief),
            ..Section::new(
                if brief.sides.len() > 1 { "What it saves" } else { "What it takes" },
                [basis(findings, brief)],
            )
        });
    }
    sections
        .retain(|section| section.heading == brief.headline || !section.charts.is_empty() || !section.table.is_empty());
    sections.push(Section::new("How sure this is", [evidence(findings)].into_iter().chain(cut(&brief.sureness))));
    sections.push(Section::new("Against the record", record(brief)));
    (sections, files)
}

pub fn record(brief: &Brief) -> Vec<String> {
    if brief.record.is_empty() { vec![NO_RECORD.into()] } else { brief.record.clone() }
}

pub fn evidence(findings: &Findings) -> String {
    match findings.manifest.recipe.trials {
        1 => "Each combination ran once, so there are no intervals.".into(),
        _ => format!(
            "All combinations met the same jobs and failures, in {}; ± is the 95% interval. Better and worse allow for the number of comparisons.",
            findings.trials_text()
        ),
    }
}

/// What the table's figures are of.
pub fn basis(findings: &Findings, brief: &Brief) -> String {
    let length = |side: &Side| {
        Time::from_secs(
            findings.entries.get(side.row).and_then(|entry| findings.mean(&Metric::MAKESPAN, entry)).unwrap_or(0.0),
        )
    };
    let text = match &brief.sides[..] {
        [baseline, _] => {
            let role = if findings.manifest.recipe.current.is_some() {
                "Today's practice is"
            } else {
                "The baseline, listed first, is"
            };
            format!(
                "{role} {}. A year is 365 days of its work at this load, scaled from a replay of {}.",
                baseline.name,
                length(baseline)
            )
        }
        sides => sides
            .iter()
            .map(|side| format!("A year is 365 days at this load, scaled from a replay of {}.", length(side)))
            .collect(),
    };
    format!("{text} {}", brief.terms)
}

/// Those of the columns of values, after the column of the measures' own.
pub fn headings(findings: &Findings, brief: &Brief) -> &'static [&'static str] {
    match (brief.sides.len(), findings.manifest.recipe.current.is_some()) {
        (1, _) => &["mean"],
        (_, true) => &["today", "advised", "change"],
        _ => &["baseline", "advised", "change"],
    }
}

fn cut(lines: &[String]) -> Vec<String> {
    let more = (lines.len() > LINES)
        .then(|| format!("The whole verdict, below, has {} on this.", counted(lines.len() - LINES, "more line")));
    lines.iter().take(LINES).cloned().chain(more).collect()
}

fn table(findings: &Findings, brief: &Brief) -> Vec<Vec<String>> {
    let row = |measure: &Measure| {
        let Measure { heading, values, margin, judgement } = measure;
        let figure = |value: f64, places: usize| {
            if places == 0 { grouped(format!("{value:.0}")) } else { format!("{value:.places$}") }
        };
        let mut cells = vec![heading.clone()];
        cells.extend(values.iter().map(|&value| figure(value, measure.places())));
        if let [before, after] = values[..] {
            let sign = if after < before { '-' } else { '+' };
            let margin = margin.map(|margin| format!(" ± {}", figure(margin, measure.places()))).unwrap_or_default();
            cells.extend([
                format!("{sign}{}{margin}", figure((after - before).abs(), measure.places())),
                judgement.clone(),
            ]);
        }
        cells
    };
    let last = (brief.sides.len() > 1).then_some(&"");
    let header =
        [&""].into_iter().chain(headings(findings, brief)).chain(last).map(|&heading| heading.into()).collect();
    [header].into_iter().chain(brief.measures.iter().map(row)).collect()
}

/// The first few of the `advised` combination's setting, and its baseline.
fn leaders(findings: &Findings, advised: &Entry) -> Option<String> {
    let shown = findings.leaders(advised.setting, ROWS / 2);
    (shown.len() > 1).then(|| charts::ranking(findings, &shown, 480.0))
}

fn work_done(sides: &[Side]) -> Option<String> {
    let longest =
        sides.iter().filter(|side| !side.work_done.is_empty()).map(|side| side.makespan_s).reduce(f64::max)?;
    let (unit, symbol) = Time::from_secs(longest.min(Time::YEAR.secs())).unit();
    let x = Scale::linear(0.0, longest / unit.secs());
    let mut chart = Chart::new(
        "work done over time, in the first trial",
        trends::HALF_WIDTH,
        x,
        Scale::linear(0.0, 100.0),
        "work done (%)",
    )
    .x_axis(&format!("time from the first submit ({symbol})"));
    for (side, (colour, width)) in sides.iter().zip(&[(GREY, 4.0), (COLOURS[0], 1.8)][2 - sides.len().min(2)..]) {
        let part = side.makespan_s / unit.secs() / side.work_done.len() as f64;
        let points = [&0.0].into_iter().chain(&side.work_done).enumerate();
        chart.line(points.map(|(parts, &done)| (parts as f64 * part, done)), colour, *width);
        chart.legend(1, colour, &side.name);
    }
    Some(chart.svg())
}

/// How the `advised` policies stand to the baseline in each setting.
fn across_settings(findings: &Findings, advised: &Entry) -> Option<String> {
    let metric = findings.rank_by;
    let baseline = findings.entries.first().filter(|first| first.labels != advised.labels)?;
    let has_baseline =
        |setting| findings.entries.iter().any(|entry| entry.setting == setting && entry.labels == baseline.labels);
    let column = format!("{}_vs_baseline_pct", metric.name);
    let own = findings.entries.iter().filter(|entry| entry.labels == advised.labels && has_baseline(entry.setting));
    let changes: Vec<_> =
        own.filter_map(|entry| Some((entry.setting, findings.estimate(&column, entry)?))).take(2 * ROWS + 1).collect();
    changes.get(1).filter(|_| changes.len() <= 2 * ROWS)?;

    let axes = SweptAxis::all(&findings.manifest.plan.swept);
    let label = |setting: usize| axes.iter().map(|axis| axis.swept.label(setting)).collect::<Vec<_>>().join(" / ");
    let labels: Vec<_> = changes.iter().map(|&(setting, _)| label(setting)).collect();
    let x = Scale::linear_around(
        changes.iter().flat_map(|&(_, change)| reach(change, 1.0)).map(|end| end.max(-100.0)).chain([0.0]),
    );
    let title = format!("{} against {}, in each setting", advised.name, baseline.name);
    let mut chart = Chart::of_rows(&title, &labels, x).x_axis(&format!("change in {} (%)", metric.title()));
    chart.line([(0.0, 0.5), (0.0, 0.5 - labels.len() as f64)], INK, 1.0);
    for (row, &(_, change)) in changes.iter().enumerate() {
        let ([low, mean, high], y) = (reach(change, 1.0), -(row as f64));
        chart.line([(low, y), (high, y)], COLOURS[0], 2.0);
        chart.marker((mean, y), 0, COLOURS[0], &change.percent());
    }
    Some(chart.svg())
}
