//! What to do, and its figures beside the baseline's.

use super::{Part, Verdict};
use crate::model::{Metric, Time, WorkCurve};
use crate::policy::{AxisId, Policies};
use crate::results::brief::{Brief, Measure, Side};
use crate::results::statistics::{Standing, mean_of};
use crate::results::tuning::Answer;
use crate::results::{Swept, SweptAxis};
use crate::text::Named;
use std::cmp::Reverse;

/// These are given for a year, and any others for a run.
pub const YEARLY: [&Metric; 5] = [&Metric::WASTE, &Metric::GPU_WASTE, &Metric::COST, &Metric::ENERGY, &Metric::CARBON];

/// What to do, and the combination that does it.
struct Advice {
    headline: String,
    row: usize,
    /// Whether its figures can stand beside those of the plan's first combination.
    is_comparable: bool,
}

impl Verdict<'_> {
    /// `curves` has one for each combination.
    pub(super) fn brief(&self, lines: &[(Part, String)], curves: &[WorkCurve]) -> Brief {
        let of = |wanted: Part| -> Vec<String> {
            lines.iter().filter(|(part, _)| *part == wanted).map(|(_, line)| line.clone()).collect()
        };
        let Advice { headline, row, is_comparable } = self.advice();
        let rows = if row > 0 && is_comparable { vec![0, row] } else { vec![row] };
        let side = |&row: &usize| Side {
            row,
            name: self.full_name(row),
            makespan_s: mean_of(&self.trials(row)[..1], &Metric::MAKESPAN).unwrap_or(0.0),
            work_done: curves
                .get(row)
                .into_iter()
                .flat_map(|curve| &curve.0)
                .map(|share| (1e4 * share).round() / 100.0)
                .collect(),
        };
        let is_of_one_trace = self.plan.tuning.is_some() || !self.changes_traces();
        Brief {
            headline,
            advice: of(Part::Advice),
            sureness: [of(Part::Caution), of(Part::Sureness)].concat(),
            record: of(Part::Record),
            sides: rows.iter().map(side).collect(),
            measures: if is_of_one_trace { self.measures(&rows) } else { Vec::new() },
        }
    }

    fn advice(&self) -> Advice {
        let alone = |headline: String, row| Advice { headline, row, is_comparable: false };
        if let Some(tuning) = &self.plan.tuning {
            let answer = Answer::new(self.plan, tuning, self.runs);
            return alone(self.advice_of_search(tuning, &answer), tuning.rows[answer.best]);
        }
        let has_figure = |row: usize| self.figure(row).is_some() && self.completed(row) > 0.0;
        let firsts: Vec<usize> = self.plan.groups().map(|group| self.best(group)).collect();
        let is_choice = self.summary.len() > 1 && firsts.iter().any(|&row| has_figure(row));
        if !is_choice || (self.changes_traces() && self.plan.policies.len() == 1) {
            return alone("There is nothing to choose between".into(), 0);
        }
        if self.changes_traces() {
            return self.advice_across_traces(&firsts);
        }
        let best = self.best_among(&firsts).unwrap_or(firsts[0]);
        let row = self.least_hardware(best, &firsts);
        let name = self.full_name(row);
        let is_ahead = if self.plan.groups().count() > 1 && row != firsts[0] {
            self.is_behind(0, row, &firsts)
        } else {
            !self.summary[0].rivals_best
        };
        let headline = match row {
            _ if self.plan.trials == 1 && self.plan.is_random() => format!("One trial cannot decide; {name} leads"),
            _ if self.is_untested(self.group_of(row)) => format!("Too few failures to decide; {name} leads"),
            0 => format!("Keep to {name}: nothing that was tried does better"),
            _ if is_ahead => format!("Run {name}"),
            _ => format!(
                "No clear gain: {name} leads, but may be no better than {}",
                if self.plan.current.is_some() { "today's practice" } else { "the baseline" }
            ),
        };
        Advice { headline, row, is_comparable: self.summary[0].rank.is_some() }
    }

    /// The policies that are first most often. They are advised outright only if they are never clearly behind.
    fn advice_across_traces(&self, firsts: &[usize]) -> Advice {
        let policies = |row: usize| self.plan.combinations[row].policies;
        let mut rows = vec![Vec::new(); self.plan.policies.len()];
        (0..self.summary.len()).for_each(|row| rows[policies(row)].push(row));
        let count = |rows: &[usize], holds: &dyn Fn(usize) -> bool| rows.iter().filter(|&&row| holds(row)).count();
        let rows = rows
            .into_iter()
            .min_by_key(|rows| Reverse(count(rows, &|row| self.summary[row].is_first())))
            .unwrap_or_default();
        let row = rows.first().copied().unwrap_or(0);
        let name = self.policy_name(row);
        let headline = match (count(&rows, &|row| self.summary[row].rivals_best), firsts.len()) {
            (level, all) if level == all => format!("Run {name}: nothing clearly beats it in any of {all} settings"),
            (level, all) => format!(
                "It depends on the setting; {name} is first most often, but falls behind in {} of {all}",
                all - level
            ),
        };
        Advice { headline, row, is_comparable: false }
    }

    /// With its setting, where there are several.
    fn full_name(&self, row: usize) -> String {
        let setting = SweptAxis::name(&SweptAxis::all(&Swept::all(self.plan)), self.plan.combinations[row].setting);
        let parts = [self.policy_name(row), setting].into_iter().filter(|part| !part.is_empty());
        parts.reduce(|policies, setting| format!("{policies}, {setting}")).unwrap_or_else(|| self.name(row))
    }

    /// `checkpoint = daly`, for each axis on which there is a choice. A policy's name alone tells a stranger little.
    fn policy_name(&self, row: usize) -> String {
        let axes = AxisId::varied(self.plan.policies.iter().map(Policies::labels));
        let part = |axis: AxisId| format!("{} = {}", axis.name(), self.plan.combination(row).1.label(axis));
        axes.into_iter().map(part).collect::<Vec<_>>().join(", ")
    }

    /// A year's figures are for the work that the first of `rows` does in that time.
    fn measures(&self, rows: &[usize]) -> Vec<Measure> {
        let (first, last) = (rows[0], rows[rows.len() - 1]);
        let makespan = mean_of(self.trials(first), &Metric::MAKESPAN).filter(|&makespan| makespan > 0.0);
        let statistics = self.statistics(self.group_of(last));
        let measure = |metric: &'static Metric| {
            let is_yearly = YEARLY.iter().any(|yearly| yearly.name == metric.name);
            let times = if is_yearly { Time::YEAR.secs() / makespan? } else { 1.0 };
            let means =
                rows.iter().map(|&row| Some(times * mean_of(self.trials(row), metric)?)).collect::<Option<Vec<_>>>()?;
            let unit = metric.unit(means.iter().copied());
            let difference = statistics.difference(self.trials(last), self.trials(first), metric)?;
            let judgement = match self.against_first(last, metric) {
                _ if rows.len() == 1 => "",
                Standing::Better => "better",
                Standing::Worse => "worse",
                Standing::Unclear if difference.mean == 0.0 => "the same",
                Standing::Unclear => "unclear",
            };
            let title = self.title(metric) + if is_yearly { " a year" } else { "" };
            let is_idle = metric.is_of_gpus() && means.iter().all(|&mean| mean == 0.0);
            (!is_idle).then(|| Measure {
                heading: if unit.symbol.is_empty() { title } else { format!("{title} ({})", unit.symbol) },
                values: means.iter().map(|mean| to_nine_digits(mean / unit.size)).collect(),
                margin: difference
                    .ci95
                    .filter(|_| rows.len() > 1)
                    .map(|margin| to_nine_digits(times * margin / unit.size)),
                judgement: judgement.into(),
            })
        };
        let loses_jobs = rows.iter().any(|&row| Some(self.completed(row)) < mean_of(self.trials(row), &Metric::TOTAL));
        let mut metrics = Vec::from(YEARLY);
        for metric in [self.rank_by, &Metric::TURNAROUND].into_iter().chain(loses_jobs.then_some(&Metric::COMPLETED)) {
            if metrics.iter().all(|known| known.name != metric.name) {
                metrics.push(metric);
            }
        }
        metrics.into_iter().filter_map(measure).collect()
    }
}

/// Few enough that the manifest gives back the very same number, so that a rebuilt report has the same bytes.
fn to_nine_digits(number: f64) -> f64 {
    format!("{number:.8e}").parse().unwrap_or(number)
}
