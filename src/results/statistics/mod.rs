//! Means, ratios and comparisons over the trials of one setting, each with how sure it is.

mod luck;
mod regression;
mod series;
mod student;

pub use luck::LogLuck;
pub use student::Student;

use crate::experiment::{Plan, Setting};
use crate::model::{Figures, Metric, Prefer};
use crate::policy::Policies;
use crate::scenario::{BLOCKS, Outages};
use luck::Exposure;
use serde::{Deserialize, Serialize};
use series::{Pairs, Series, mean, values};
use std::ops::Range;

/// A mean over trials.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// Over the trials that have a value.
    pub mean: f64,
    /// The half-width of the 95% interval; `None` from a single value.
    pub ci95: Option<f64>,
}

impl Estimate {
    /// A ratio, as a change in percent.
    pub(crate) fn as_change(self) -> Estimate {
        Estimate { mean: 100.0 * (self.mean - 1.0), ci95: self.ci95.map(|margin| 100.0 * margin) }
    }

    /// As a change in percent: `-3.2% ± 0.4`.
    pub(crate) fn percent(self) -> String {
        format!("{:+.1}%{}", self.mean, self.ci95.map(|margin| format!(" ± {margin:.1}")).unwrap_or_default())
    }
}

/// How one combination stands to another on a metric, beyond chance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Better,
    /// They are equal, or chance could explain the difference.
    Unclear,
    Worse,
}

impl Standing {
    /// This standing if it is clear, and otherwise `next`.
    pub fn or(self, next: Standing) -> Standing {
        if self == Standing::Unclear { next } else { self }
    }
}

/// A combination's runs, one for each trial.
pub type Trials<'a> = &'a [Figures];

/// The runs of combination `index`, out of all the plan's. If it was stopped early, they are the first few.
pub fn trials_of<'a>(plan: &Plan, runs: &'a [Figures], index: usize) -> Trials<'a> {
    let all = &runs[index * plan.trials as usize..][..plan.trials as usize];
    &all[..all.partition_point(|run| !run.is_empty())]
}

/// The trials that two combinations both had.
pub fn paired<'a>(first: Trials<'a>, second: Trials<'a>) -> [Trials<'a>; 2] {
    let count = first.len().min(second.len());
    [&first[..count], &second[..count]]
}

/// What differs between a setting's trials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Chance {
    /// So a single trial is exact.
    Nothing,
    /// Perhaps among other things.
    Failures,
    /// Such as jobs, load or a policy's own draws.
    Other,
}

impl Chance {
    pub fn of(setting: &Setting, policies: &[Policies]) -> Chance {
        if setting.world.outages.iter().any(Outages::is_random) {
            Chance::Failures
        } else if setting.world.is_random() || policies.iter().any(Policies::is_random) {
            Chance::Other
        } else {
            Chance::Nothing
        }
    }
}

/// With fewer interruptions than this over all trials, going without protection may only have been lucky.
const LEAST_INTERRUPTIONS: f64 = 10.0;

pub struct Statistics<'a> {
    student: &'a Student,
    luck: Option<LogLuck>,
    chance: Chance,
    /// How many comparisons share the 5% chance of calling any difference clear that is none.
    comparisons: usize,
    /// How many trials a combination has unless it was stopped early.
    full_trials: usize,
}

/// How far a mean is likely to be from the truth.
struct StandardError {
    size: f64,
    freedom: usize,
}

impl<'a> Statistics<'a> {
    /// For a setting in which `ranked` combinations are compared. Any of them may come first, so every pair counts.
    pub fn new(student: &'a Student, luck: Option<LogLuck>, chance: Chance, ranked: usize) -> Self {
        let comparisons = (ranked * ranked.saturating_sub(1) / 2).max(1);
        Statistics { student, luck, chance, comparisons, full_trials: 0 }
    }

    /// For the setting of the plan's combinations `group`, out of all its `runs`.
    pub fn of(plan: &Plan, runs: &[Figures], group: Range<usize>, student: &'a Student) -> Self {
        let setting = plan.combination(group.start).0;
        let ranked = group.clone().filter(|&index| !plan.combination(index).1.is_bound()).count();
        let chance = Chance::of(setting, &plan.policies);
        let combinations: Vec<_> = group.clone().map(|index| trials_of(plan, runs, index)).collect();
        let luck = setting.world.log_blocks().map(|log| LogLuck::new(log, plan.seed, &combinations));
        let full_trials = combinations.iter().map(|runs| runs.len()).max().unwrap_or(0);
        Statistics::new(student, luck, chance, ranked).out_of(full_trials)
    }

    /// The same, where a combination with fewer than `full_trials` was stopped early.
    pub fn out_of(self, full_trials: usize) -> Self {
        Statistics { full_trials, ..self }
    }

    /// The same, where the comparisons are made in each of several `settings` and the clear ones are counted.
    pub fn among(self, settings: usize) -> Self {
        Statistics { comparisons: self.comparisons.saturating_mul(settings), ..self }
    }

    /// `None` if no trial has a value.
    pub fn mean(&self, runs: Trials, metric: &Metric) -> Option<Estimate> {
        let series = Series::of(runs, metric);
        Some(Estimate { mean: mean(&series.values)?, ci95: self.margin(&series, &[runs], 1) })
    }

    /// The same for `values` of `runs` that are no metric's.
    pub fn estimate_of(&self, values: Vec<Option<f64>>, runs: Trials) -> Option<Estimate> {
        let series = Series { values, by_failures: 0.0 };
        Some(Estimate { mean: mean(&series.values)?, ci95: self.margin(&series, &[runs], 1) })
    }

    /// The mean of `runs` less `baseline`, trial by trial.
    pub fn difference(&self, runs: Trials, baseline: Trials, metric: &Metric) -> Option<Estimate> {
        let differences = Pairs::new(runs, baseline, metric).combine(|value, base| value - base);
        Some(Estimate { mean: mean(&differences.values)?, ci95: self.margin(&differences, &[runs, baseline], 1) })
    }

    /// The ratio of the means less 1, in percent; `None` where it has no value.
    pub fn change(&self, runs: Trials, baseline: Trials, metric: &Metric) -> Option<Estimate> {
        let pairs = Pairs::new(runs, baseline, metric);
        let difference = mean(&pairs.combine(|value, base| value - base).values)?;
        // A cost can be negative, and a share of that would have the wrong sign.
        let (_, base) = pairs.means().filter(|&(_, base)| base >= 0.0)?;
        // Equal values differ by 0% even where both are zero.
        let share = |value: f64| Some(if value == 0.0 { 0.0 } else { value / base }).filter(|share| share.is_finite());
        let change = share(difference)?;
        let residuals = pairs.combine(|value, base| value - (1.0 + change) * base);
        let margin = self.margin(&residuals, &[runs, baseline], 1).and_then(share);
        Some(Estimate { mean: 100.0 * change, ci95: margin.map(|margin| 100.0 * margin) })
    }

    /// How `runs` stand to `others`, trial by trial.
    pub fn standing(&self, runs: Trials, others: Trials, metric: &Metric) -> Standing {
        let pairs = Pairs::new(runs, others, metric);
        let Some((ours, theirs)) = pairs.means().filter(|(ours, theirs)| ours != theirs) else {
            return Standing::Unclear;
        };
        let higher_first = if ours > theirs { pairs } else { Pairs::new(others, runs, metric) };
        let is_above = |pairs: &Pairs, comparisons| self.is_clearly_above(pairs, &[runs, others], comparisons);
        // A few disastrous trials can widen the interval so much that they hide a loss in every other. Cutting them
        // down can only lower the higher mean, so if that is still clearly above, the true one is too.
        let survives_the_count =
            || is_above(&higher_first, self.comparisons) || is_above(&higher_first.capped(), self.comparisons);
        let is_clear = self.chance == Chance::Nothing || (is_above(&higher_first, 1) && survives_the_count());
        match (is_clear, (ours < theirs) == (metric.prefer == Prefer::Less)) {
            (true, true) if !self.may_be_lucky(runs, others) => Standing::Better,
            (true, false) if !self.may_be_lucky(others, runs) => Standing::Worse,
            _ => Standing::Unclear,
        }
    }

    /// The same for a claim that is made of the two. A combination is stopped early because its first trials went badly,
    /// so those trials cannot also prove it worse. Nor do they prove it better: a few may agree exactly, by chance.
    pub fn fair_standing(&self, runs: Trials, others: Trials, metric: &Metric) -> Standing {
        if self.was_either_stopped(runs, others) { Standing::Unclear } else { self.standing(runs, others, metric) }
    }

    pub fn was_either_stopped(&self, runs: Trials, others: Trials) -> bool {
        runs.len().min(others.len()) < self.full_trials
    }

    /// Whether `runs` spend less on checkpoints or copies than `others`, and met too few failures to show what that
    /// risks. Their spread says nothing of a loss that no trial met.
    pub fn may_be_lucky(&self, runs: Trials, others: Trials) -> bool {
        self.met_few_failures(runs) && has_less_protection(runs, others)
    }

    pub fn met_few_failures(&self, runs: Trials) -> bool {
        self.chance == Chance::Failures && interruptions(runs) < LEAST_INTERRUPTIONS
    }

    /// Whether nothing is random.
    pub fn is_exact(&self) -> bool {
        self.chance == Chance::Nothing
    }

    /// Whether the mean of the first of `pairs` is above that of the second, beyond chance.
    fn is_clearly_above(&self, pairs: &Pairs, sources: &[Trials], comparisons: usize) -> bool {
        let Some((high, low)) = pairs.means().filter(|(high, low)| high > low) else { return false };
        // A bad trial tends to multiply every policy's figure, which the logarithm of their ratio cancels.
        let (gap, gaps) = if low > 0.0 {
            (libm::log(high / low), pairs.combine(|first, second| first / high - second / low))
        } else {
            (high - low, pairs.combine(|first, second| first - second))
        };
        self.margin(&gaps, sources, comparisons).is_some_and(|margin| gap > margin)
    }

    /// The half-width of an interval for the mean of `series`, as one of `comparisons` that hold together.
    /// `sources` are the combinations that it comes from.
    fn margin(&self, series: &Series, sources: &[Trials], comparisons: usize) -> Option<f64> {
        let error = self.standard_error(series, sources)?;
        let margin = self.student.t(error.freedom, comparisons) * error.size;
        let Some(luck) = &self.luck else { return Some(margin) };
        // The floor is measured on the log's blocks, so its degrees of freedom are theirs and not the trials'.
        let least_error = luck.least_error(series.by_failures, series.values.len());
        Some(margin.max(self.student.t(BLOCKS - 1, comparisons) * least_error))
    }

    fn standard_error(&self, series: &Series, sources: &[Trials]) -> Option<StandardError> {
        let values = &series.values;
        let count = Some(values.iter().flatten().count()).filter(|&count| count > 1)? as f64;
        let mean = mean(values)?;
        let deviations: Vec<f64> = values.iter().map(|value| value.map_or(0.0, |value| value - mean)).collect();
        let variance = deviations.iter().map(|deviation| deviation * deviation).sum::<f64>() / (count - 1.0);

        // Both are shares of that variance. More trials shrink only the first.
        let of_trials = 1.0 / count;
        let of_log = self
            .luck
            .as_ref()
            .filter(|_| variance > 0.0)
            .map_or(0.0, |luck| luck.share(&deviations, series.by_failures, Exposure::of(sources)));
        // The log's part is measured on a few trials, of a log with few blocks, and is as unsure as both together.
        let weight = of_log / (of_trials + of_log);
        let freedom = 1.0 / (1.0 / (count - 1.0) + weight * weight / (BLOCKS - 1) as f64);
        Some(StandardError { size: (variance * (of_trials + of_log)).sqrt(), freedom: freedom.round() as usize })
    }
}

/// Whether `runs` spend less on checkpoints or copies than `others`, in the trials that both had.
pub fn has_less_protection(runs: Trials, others: Trials) -> bool {
    let [runs, others] = paired(runs, others);
    let spends_less = |name| Metric::named(name).is_some_and(|metric| mean_of(runs, metric) < mean_of(others, metric));
    ["checkpoints", "extra_copies"].into_iter().any(spends_less)
}

/// Over all trials.
pub fn interruptions(runs: Trials) -> f64 {
    values(runs, &Metric::INTERRUPTIONS).into_iter().flatten().sum()
}

/// A metric's mean alone.
pub fn mean_of(runs: Trials, metric: &Metric) -> Option<f64> {
    mean(&values(runs, metric))
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::model::{METRICS, Purpose, Trial};
    use luck::tests::uneven_log;

    /// Runs in which each of the metrics has these values, and every other is 1.
    pub fn runs(columns: &[(&Metric, &[f64])]) -> Vec<Figures> {
        let run = |trial: usize| {
            let value = |metric: &Metric| {
                columns.iter().find(|(own, _)| own.name == metric.name).map_or(1.0, |(_, values)| values[trial])
            };
            Figures(METRICS.iter().map(value).collect())
        };
        (0..columns[0].1.len()).map(run).collect()
    }

    fn wastes(values: &[f64]) -> Vec<Figures> {
        runs(&[(&Metric::WASTE, values)])
    }

    #[test]
    fn intervals_worked_by_hand() {
        let student = Student::default();
        let statistics = Statistics::new(&student, None, Chance::Other, 2);
        let estimate = |values: &[f64]| statistics.mean(&wastes(values), &Metric::WASTE);
        // Variance 2.5, so the standard error is sqrt(0.5).
        let Estimate { mean, ci95 } = estimate(&[1.0, 2.0, 3.0, 4.0, 5.0]).unwrap();
        assert_eq!(mean, 3.0);
        assert!((ci95.unwrap() - 2.776445 * 0.5f64.sqrt()).abs() < 1e-6);
        assert_eq!(estimate(&[0.1; 7]), Some(Estimate { mean: 0.1, ci95: Some(0.0) }));
        assert_eq!(estimate(&[4.0, f64::NAN]), Some(Estimate { mean: 4.0, ci95: None }));
        assert_eq!(estimate(&[f64::NAN]), None);

        let change =
            |values: &[f64]| statistics.change(&wastes(values), &wastes(&[2.0, 4.0, 6.0]), &Metric::WASTE).unwrap();
        assert_eq!(change(&[0.0; 3]), Estimate { mean: -100.0, ci95: Some(0.0) });
        assert_eq!(change(&[1.0, 2.0, 3.0]), Estimate { mean: -50.0, ci95: Some(0.0) });
        // The ratio is a half, which leaves 1, 0 and -1, with a standard deviation of 1.
        assert!((change(&[2.0; 3]).ci95.unwrap() - 100.0 * 4.302653 / (3f64.sqrt() * 4.0)).abs() < 1e-4);
    }

    #[test]
    fn a_few_trials_that_agree_by_chance_still_carry_the_luck_of_the_log() {
        let student = Student::default();
        let statistics = Statistics::new(&student, Some(uneven_log()), Chance::Failures, 2);
        let lost = Metric::named("lost_core_s").unwrap();
        let losing = |lost_work: f64, waste: &[f64]| runs(&[(&Metric::WASTE, waste), (lost, &[lost_work; 2])]);

        // Lost work of 75 and a restart of 1 go with the failures, and t is 2.093024 for 19 degrees of freedom.
        for waste in [[80.0, 80.0], [80.0, 80.01]] {
            let margin = statistics.mean(&losing(75.0, &waste), &Metric::WASTE).unwrap().ci95.unwrap();
            assert!((margin - 2.093024 * 76f64.sqrt()).abs() < 1e-5, "{margin}");
        }

        // One loses work where the other writes checkpoints. A rate 7% higher would close their gap of 5.
        let (bold, careful) = (losing(75.0, &[80.0, 80.01]), losing(0.0, &[85.0, 85.01]));
        assert_eq!(statistics.standing(&bold, &careful, &Metric::WASTE), Standing::Unclear);
        assert_eq!(statistics.difference(&bold, &bold, &Metric::WASTE), Some(Estimate { mean: 0.0, ci95: Some(0.0) }));
    }

    #[test]
    fn a_single_trial_is_clear_only_where_nothing_is_random() {
        let student = Student::default();
        let standing = |chance| {
            Statistics::new(&student, None, chance, 2).standing(&wastes(&[1.0]), &wastes(&[9.0]), &Metric::WASTE)
        };
        assert_eq!([standing(Chance::Nothing), standing(Chance::Other)], [Standing::Better, Standing::Unclear]);
    }

    #[test]
    fn a_few_disasters_do_not_hide_a_loss_in_every_trial_and_are_no_loss_alone() {
        let student = Student::default();
        let statistics = Statistics::new(&student, None, Chance::Other, 12);
        let standing = |usual: [f64; 2]| {
            let mut values = usual.repeat(10);
            values[..3].fill(100.0);
            statistics.standing(&wastes(&values), &wastes(&[10.0; 20]), &Metric::WASTE)
        };
        assert_eq!([standing([13.0, 16.0]), standing([9.0, 11.0])], [Standing::Worse, Standing::Unclear]);
    }

    #[test]
    fn among_many_equals_any_is_clearly_behind_in_at_most_one_sweep_in_twenty() {
        let student = Student::default();
        let statistics = Statistics::new(&student, None, Chance::Other, 12);
        let mut noise = Trial::default().stream(Purpose::Jitter, 0);
        let errs = |_: &u32| {
            let all = [0; 12].map(|_| wastes(&[0; 20].map(|_| 100.0 + 10.0 * noise.normal())));
            all.iter().any(|a| all.iter().any(|b| statistics.standing(a, b, &Metric::WASTE) == Standing::Worse))
        };
        // At most 5% of 400, and three standard deviations. Each pair at 95% would err in most sweeps.
        let errors = (0..400).filter(errs).count();
        assert!((1..=33).contains(&errors), "{errors}");
    }
}
