//! What to do, and its figures beside the baseline's.

use super::year::{Change, YEARLY};
use super::{Part, Verdict};
use crate::experiment::KeyKind;
use crate::model::{Metric, Time, WorkCurve};
use crate::policy::AxisId;
use crate::results::brief::{Brief, Measure, Side};
use crate::results::statistics::{Standing, mean_of};
use crate::results::{Swept, SweptAxis};
use crate::text::Named;
use std::cmp::Reverse;
use std::collections::BTreeSet;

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
        let has_one_answer = self.plan.tuning.is_some() || !self.depends_on_setting();
        Brief {
            headline,
            advice: of(Part::Advice),
            sureness: [of(Part::Caution), of(Part::Sureness)].concat(),
            record: of(Part::Record),
            terms: self.terms(row),
            sides: rows.iter().map(side).collect(),
            measures: if has_one_answer { self.measures(&rows) } else { Vec::new() },
        }
    }

    /// Whether the settings are cases that may arise, and not a choice. Checkpoint costs are both: they are taken as
    /// cases if they change which policies are best.
    pub(super) fn depends_on_setting(&self) -> bool {
        let swept = Swept::all(self.plan);
        let any = |kind: KeyKind| swept.iter().any(|each| KeyKind::of(&each.key) == kind);
        let holds_everywhere = |policies: usize| {
            let mut own = (0..self.summary.len()).filter(|&row| self.plan.combinations[row].policies == policies);
            own.all(|row| self.summary[row].rivals_best)
        };
        let winners = || self.plan.groups().map(|group| self.plan.combinations[self.best(group)].policies);
        // Waiting for nodes is no waste, so waste alone cannot choose a machine's size.
        let firsts: Vec<usize> = self.plan.groups().map(|group| self.best(group)).collect();
        let has_quicker = || {
            self.best_among(&firsts).is_some_and(|best| {
                self.quicker_setting(best, &firsts).is_some() || self.quicker_setting(firsts[0], &firsts).is_some()
            })
        };
        let is_by_waste = [Metric::WASTE.name, Metric::GPU_WASTE.name].contains(&self.rank_by.name);
        (is_by_waste && any(KeyKind::Platform) && has_quicker())
            || [KeyKind::Trace, KeyKind::Jobs, KeyKind::Assumption].into_iter().any(any)
            || (any(KeyKind::Checkpointing) && !BTreeSet::from_iter(winners()).into_iter().any(holds_everywhere))
    }

    fn advice(&self) -> Advice {
        let alone = |headline: String, row| Advice { headline, row, is_comparable: false };
        if let Some(search) = self.search() {
            return alone(search.advice(), search.best_row());
        }
        let has_figure = |row: usize| self.figure(row).is_some() && self.completed(row) > 0.0;
        let firsts: Vec<usize> = self.plan.groups().map(|group| self.best(group)).collect();
        let is_choice = self.summary.len() > 1 && firsts.iter().any(|&row| has_figure(row));
        if !is_choice || (self.depends_on_setting() && self.plan.policies.len() == 1) {
            return alone("There is nothing to choose between".into(), 0);
        }
        if self.depends_on_setting() {
            return self.advice_across_settings(&firsts);
        }
        let best = self.best_among(&firsts).unwrap_or(firsts[0]);
        // Nothing is changed or bought without a clear gain.
        let best = if self.is_behind(firsts[0], best, &firsts) { best } else { firsts[0] };
        let row = self.least_hardware(best, &firsts);
        let name = self.full_name(row);
        let is_ahead = if self.plan.groups().count() > 1 && row != firsts[0] {
            self.is_behind(0, row, &firsts) || self.nodes(row) < self.nodes(0)
        } else {
            !self.summary[0].rivals_best
        };
        let headline = match row {
            0 => format!("Keep to {name}{}: nothing that was tried does clearly better", self.condition()),
            _ if is_ahead => self.recommend(&name),
            _ => format!(
                "No clear gain: {name} leads, but may be no better than {}",
                if self.plan.current.is_some() { "today's practice" } else { "the baseline" }
            ),
        };
        Advice {
            headline: self.undecided(row, &name).unwrap_or(headline),
            row,
            is_comparable: self.summary[0].rank.is_some(),
        }
    }

    /// The policies that are first most often. They are advised outright only if they are never clearly behind.
    fn advice_across_settings(&self, firsts: &[usize]) -> Advice {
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
            (level, all) if level == all => {
                format!("{}: nothing clearly beats it in any of the {all} settings", self.recommend(&name))
            }
            (level, all) => format!(
                "It depends on the setting; {name} is first most often, but falls behind in {} of {all}{}",
                all - level,
                self.condition()
            ),
        };
        Advice { headline: self.undecided(row, &name).unwrap_or(headline), row, is_comparable: false }
    }

    /// The headline that advises `name`, with the condition that it rests on.
    pub(super) fn recommend(&self, name: &str) -> String {
        format!("Run {name}{}", self.condition())
    }

    /// The clause that limits a headline to failures at fixed times. Empty if it needs none.
    fn condition(&self) -> &'static str {
        if self.may_fit_the_failures() { ", if failures come at just these times" } else { "" }
    }

    /// The headline where the trials are too few, or met too few failures, to advise the leader at `row`.
    fn undecided(&self, row: usize, name: &str) -> Option<String> {
        if self.one_trial().is_some() || self.is_chaotic() {
            return Some(format!("One trial cannot decide; {name} leads"));
        }
        let lacks_failures = if self.depends_on_setting() {
            self.plan.groups().all(|group| self.lacks_failures(group))
        } else {
            self.lacks_failures(self.group_of(row))
        };
        lacks_failures.then(|| format!("Too few failures to decide; {name} leads"))
    }

    /// With its setting, where there are several.
    fn full_name(&self, row: usize) -> String {
        let setting = SweptAxis::name(&SweptAxis::all(&Swept::all(self.plan)), self.plan.combinations[row].setting);
        let parts = [self.policy_name(row), setting].into_iter().filter(|part| !part.is_empty());
        parts.reduce(|policies, setting| format!("{policies}, {setting}")).unwrap_or_else(|| self.name(row))
    }

    /// `checkpoint = daly`, for each axis on which there is a choice. A policy's name alone tells a stranger little.
    fn policy_name(&self, row: usize) -> String {
        let axes = self.varied_axes();
        let part = |axis: AxisId| format!("{} = {}", axis.name(), self.plan.combination(row).1.label(axis));
        axes.into_iter().map(part).collect::<Vec<_>>().join(", ")
    }

    /// What a year's money and energy take for granted.
    fn terms(&self, row: usize) -> String {
        let tariff = &self.plan.combination(row).0.world.tariff;
        let span = match self.stays_on() {
            _ if tariff.power.is_none() && tariff.prices.is_none() => {
                "For money and energy, add [prices] and [power] to the experiment."
            }
            true => "The nodes are on and paid for all year.",
            false => "The jobs come all at once, so the nodes are on and paid for only until they end.",
        };
        let has_series = [tariff.price_of_energy(), tariff.carbon.as_deref()]
            .into_iter()
            .flatten()
            .any(|series| series.end().is_some());
        format!(
            "{span}{}",
            if has_series { " Hourly rates are those of the days replayed, whatever their season." } else { "" }
        )
    }

    /// A year's figures are for the work that the first of `rows` does in that time.
    fn measures(&self, rows: &[usize]) -> Vec<Measure> {
        let last = rows[rows.len() - 1];
        let measure = |metric: &'static Metric| {
            let is_yearly = YEARLY.iter().any(|yearly| yearly.name == metric.name);
            let (means, margin, judgement) = if rows.len() == 1 {
                let mean = |metric| mean_of(self.trials(last), metric);
                let makespan = mean(&Metric::MAKESPAN).filter(|&makespan| makespan > 0.0);
                (vec![mean(metric)? * if is_yearly { Time::YEAR.secs() / makespan? } else { 1.0 }], None, "")
            } else {
                let Change { before, difference, standing } = self.change(last, metric)?;
                let judgement = match standing {
                    Standing::Better => "better",
                    Standing::Worse => "worse",
                    Standing::Unclear if difference.mean.abs() <= 1e-12 * before.abs() => "the same",
                    Standing::Unclear => "unclear",
                };
                (vec![before, before + difference.mean], difference.ci95, judgement)
            };
            let unit = metric.unit(means.iter().copied().filter(|mean| mean.abs() > 1e-9 * means[0].abs()));
            let title = self.title(metric) + if is_yearly { " a year" } else { "" };
            let symbol = if metric.name == Metric::ETTR.name { "the useful share of the time" } else { unit.symbol };
            let is_idle = metric.is_of_gpus() && means.iter().all(|&mean| mean == 0.0);
            (!is_idle).then(|| Measure {
                heading: if symbol.is_empty() { title } else { format!("{title} ({symbol})") },
                values: means.iter().map(|mean| to_nine_digits(mean / unit.size)).collect(),
                margin: margin.map(|margin| to_nine_digits(margin / unit.size)),
                judgement: judgement.into(),
            })
        };
        let loses_jobs = rows.iter().any(|&row| Some(self.completed(row)) < mean_of(self.trials(row), &Metric::TOTAL));
        if rows.len() > 1 && self.does_other_work(last) {
            return Vec::from_iter(measure(&Metric::COMPLETED));
        }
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
