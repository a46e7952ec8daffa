//! The page of a validation, with its charts.

use super::groups::{Group, Grouping};
use super::json::PERIODS;
use super::{Side, Validation};
use crate::error::Result;
use crate::model::{Spread, Time};
use crate::report::drawing::{COLOURS, Chart, GREY, Scale, Section, page};
use crate::report::steps::slices;
use crate::text::{counted, grouped};
use std::ops::Range;

/// What the page's title starts with.
pub const TITLE: &str = "The replay beside the record";

/// The most groups in a chart, and in a table.
const CHART_ROWS: usize = 20;
const TABLE_ROWS: usize = 500;

/// The points of a line that follows a count.
const POINTS: usize = 150;

impl Validation<'_> {
    pub fn page(&self) -> Result<String> {
        let summary = Section::new("Agreement", [self.agreement.headline()].into_iter().chain(self.likeness()));
        let mut sections = vec![Section { table: self.table(), ..summary }];
        let causes = self.causes();
        sections.extend((!causes.is_empty()).then(|| Section::new("Likely causes", causes)));
        sections.push(self.over_time());
        sections.extend(self.groupings().iter().map(|grouping| self.by_group(grouping)));
        let notes = self.plan.notes.lines().into_iter().map(|(topic, line)| vec![format!("{topic:?}"), line.into()]);
        let table = [vec!["Topic".into(), "What".into()]].into_iter().chain(notes).collect();
        sections.push(Section { heading: "What was read and assumed".into(), table, ..Section::default() });
        page(&format!("{TITLE}: {}", self.plan.experiment.name), sections)
    }

    fn over_time(&self) -> Section {
        let mean_wait = |side: &Side, span: &Range<Time>| Some(side.history.waits(self.submitted_in(span))?.mean);
        let periods = slices(&self.span, PERIODS);
        let all = periods.flat_map(|span| self.sides().map(|(_, side)| mean_wait(side, &span)));
        let (unit, symbol) = Time::from_secs(all.flatten().fold(0.0, f64::max)).unit();
        let charts = vec![
            self.lines(
                "Mean wait, by when jobs were submitted",
                &format!("wait ({symbol})"),
                PERIODS,
                &|side, span| Some(mean_wait(side, span)? / unit.secs()),
            ),
            self.lines("Waiting jobs", "jobs", POINTS, &|side, span| Some(side.queue.mean(span))),
            self.lines("Utilisation", "% of all cores", POINTS, &|side, span| {
                Some(100.0 * self.utilisation(side, span))
            }),
        ];
        let line =
            "A wait is from the time that a job became eligible to its first start. Utilisation counts every attempt.";
        Section { charts, ..Section::new("Over time", [line]) }
    }

    /// A line for each side, through its `value` in each of so many `parts` of the time.
    fn lines(
        &self,
        title: &str,
        y_title: &str,
        parts: usize,
        value: &dyn Fn(&Side, &Range<Time>) -> Option<f64>,
    ) -> String {
        let (unit, symbol) = (self.span.end - self.span.start).unit();
        let x = |time: Time| (time - self.span.start).secs() / unit.secs();
        let point = |side, span: Range<Time>| Some((x(span.start).midpoint(x(span.end)), value(side, &span)?));
        let lines: [Vec<(f64, f64)>; 2] =
            self.sides().map(|(_, side)| slices(&self.span, parts).filter_map(|span| point(side, span)).collect());
        let highest = lines.iter().flatten().map(|&(_, y)| y).fold(0.0, f64::max);
        let x_scale = Scale::linear(0.0, x(self.span.end));
        let mut chart = Chart::new(title, (960.0, 170.0), x_scale, Scale::linear(0.0, 1.05 * highest), y_title)
            .x_axis(&format!("time since the first submit ({symbol})"));
        for (index, ((name, _), line)) in self.sides().into_iter().zip(lines).enumerate() {
            if parts == PERIODS {
                line.iter().for_each(|&point| chart.marker(point, index, COLOURS[index], ""));
            }
            chart.line(line, COLOURS[index], 1.4);
            chart.legend(index, COLOURS[index], name);
        }
        chart.svg()
    }

    fn by_group(&self, Grouping { by, groups }: &Grouping) -> Section {
        let waits = |group: &Group| self.sides().map(|(_, side)| side.history.waits(&group.jobs));
        let header = [
            by,
            "jobs",
            "mean, recorded",
            "replayed",
            "median, recorded",
            "replayed",
            "95th percentile, recorded",
            "replayed",
        ];
        let row = |group: &Group| {
            let both = waits(group);
            let figures: [fn(Spread) -> f64; 3] = [|waits| waits.mean, |waits| waits.p50, |waits| waits.p95];
            let cells = figures.into_iter().flat_map(|figure| both.map(|waits| waits.map(figure)));
            let cells = cells.map(|secs| secs.map_or("-".into(), |secs| Time::from_secs(secs).to_string()));
            [group.name.clone(), grouped(group.jobs.len())].into_iter().chain(cells).collect()
        };
        let table =
            [header.map(String::from).into()].into_iter().chain(groups.iter().take(TABLE_ROWS).map(row)).collect();
        let shown = &groups[..groups.len().min(CHART_ROWS)];
        let means: Vec<_> = shown.iter().map(|group| waits(group).map(|waits| Some(waits?.mean))).collect();
        let cut = (groups.len() > CHART_ROWS).then(|| {
            format!(
                "Of {}, the chart has the {CHART_ROWS} with the most jobs; --json has them all.",
                counted(groups.len(), by)
            )
        });
        Section { charts: vec![self.dots(by, shown, &means)], table, ..Section::new(&format!("Waits by {by}"), cut) }
    }

    /// A row for each of `groups`, with its two mean waits.
    fn dots(&self, by: &str, groups: &[Group], means: &[[Option<f64>; 2]]) -> String {
        let longest = means.iter().flatten().flatten().copied().fold(0.0, f64::max);
        let (unit, symbol) = Time::from_secs(longest).unit();
        let names: Vec<_> = groups.iter().map(|group| group.name.clone()).collect();
        let scale = Scale::linear(0.0, 1.05 * longest / unit.secs());
        let mut chart =
            Chart::of_rows(&format!("Mean wait by {by}"), &names, scale).x_axis(&format!("wait ({symbol})"));
        for (row, pair) in means.iter().enumerate() {
            let point = |secs: f64| (secs / unit.secs(), -(row as f64));
            chart.line(pair.iter().flatten().map(|&secs| point(secs)), GREY, 2.0);
            for (index, secs) in pair.iter().enumerate().filter_map(|(index, secs)| Some((index, (*secs)?))) {
                chart.marker(point(secs), index, COLOURS[index], &Time::from_secs(secs).to_string());
            }
        }
        self.sides().iter().enumerate().for_each(|(index, (name, _))| chart.legend(index, COLOURS[index], name));
        chart.svg()
    }
}
