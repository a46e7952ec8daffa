//! Which runs a plan that stops losers early wants. That follows from the figures of its earlier trials alone,
//! so a sweep that was resumed, or whose shards ran every trial, keeps the same ones.

use crate::experiment::Plan;
use crate::model::{Figures, Metric, Prefer};
use crate::results::ranking::rank;
use crate::results::statistics::{Chance, Statistics, Student, Trials, mean_of};
use std::ops::Range;

/// Every combination gets so many trials. Those that go on then get half as many again, and so on.
const FIRST_TRIALS: usize = 2;

/// In order. `figures` has one for each of the plan's runs, which is empty if that has yet to run.
/// While some that are wanted are empty, more may be wanted after them.
pub fn wanted(plan: &Plan, figures: &[Figures]) -> Vec<usize> {
    let most = plan.trials as usize;
    if plan.stopping.is_none() {
        return Vec::from_iter(0..plan.runs());
    }
    let mut trials = vec![0; plan.combinations.len()];
    let mut going_on = Vec::from_iter(0..trials.len());
    let mut done = 0;
    let mut next = FIRST_TRIALS.min(most);
    while next > done {
        going_on.iter().for_each(|&index| trials[index] = next);
        done = next;
        let runs_of = |index: usize| &figures[index * most..][..done];
        if going_on.iter().any(|&index| runs_of(index).iter().any(Figures::is_empty)) {
            break;
        }
        going_on = plan.groups().flat_map(|group| contenders(plan, group, &going_on, runs_of)).collect();
        let affordable = plan.most_runs().saturating_sub(trials.iter().sum()) / going_on.len();
        next = (done + done / 2).min(most).min(done + affordable);
    }
    trials.iter().enumerate().flat_map(|(index, &trials)| index * most..index * most + trials).collect()
}

/// Those of one `group` that still go on: its baseline, any bound, and all that have not fallen behind its leader.
fn contenders<'a>(
    plan: &Plan,
    group: Range<usize>,
    so_far: &[usize],
    runs_of: impl Fn(usize) -> Trials<'a>,
) -> Vec<usize> {
    let so_far = &so_far
        [so_far.partition_point(|&index| index < group.start)..so_far.partition_point(|&index| index < group.end)];
    let is_bound = |index: usize| plan.combination(index).1.is_bound();
    let ranked: Vec<usize> = so_far.iter().copied().filter(|&index| !is_bound(index)).collect();
    let student = Student::default();
    let statistics = Statistics::new(&student, None, Chance::of(plan.combination(group.start).0, &plan.policies), 2);
    let placings = rank(&statistics, &ranked.iter().map(|&index| runs_of(index)).collect::<Vec<_>>(), plan.rank_by);
    let leader = ranked.iter().zip(&placings).find(|(_, placing)| placing.rank == 1).map(|(&index, _)| runs_of(index));
    let is_behind = |runs: Trials, leader: Trials| {
        let completes_more = mean_of(runs, &Metric::COMPLETED) > mean_of(leader, &Metric::COMPLETED);
        is_far_behind(runs, leader, plan.rank_by) && !completes_more && !statistics.may_be_lucky(leader, runs)
    };
    let goes_on = |&index: &usize| {
        index == group.start || is_bound(index) || leader.is_none_or(|leader| !is_behind(runs_of(index), leader))
    };
    so_far.iter().copied().filter(goes_on).collect()
}

/// Whether `runs` are worse in every trial: by 100% if there are two, by 25% if four, and never by less than 5%.
///
/// This does not look at how much the trials vary. A test that did would stop just those whose intervals were too narrow by chance.
fn is_far_behind(runs: Trials, leader: Trials, metric: &Metric) -> bool {
    let gap = (4.0 / (runs.len() * runs.len()) as f64).max(0.05);
    let is_worse = |(run, best): (&Figures, &Figures)| {
        let (own, best) = (run.get(metric.position()?)?, best.get(metric.position()?)?);
        let (high, low) = if metric.prefer == Prefer::Less { (own, best) } else { (best, own) };
        Some(high - low > gap * low.abs())
    };
    runs.iter().zip(leader).all(|pair| is_worse(pair) == Some(true))
}
