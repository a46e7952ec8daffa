//! Which runs a plan that stops losers early wants. That follows from the figures of its earlier trials alone,
//! so a sweep that was resumed, or whose shards ran every trial, keeps the same ones.

use crate::experiment::Plan;
use crate::model::{Figures, Metric, Prefer};
use crate::results::ranking::{merit, rank};
use crate::results::statistics::{Chance, Statistics, Student, Trials, mean_of};
use std::ops::Range;

/// Every combination gets so many trials. Those that go on then get half as many again, and so on.
const FIRST_TRIALS: usize = 2;

/// The numbers of the runs that the plan needs, in order, as far as can be told yet.
///
/// `figures` has an entry for each of the plan's runs, which is empty until that run is made.
/// Make the missing ones and ask again, until the answer stays the same.
pub fn wanted(plan: &Plan, figures: &[Figures]) -> Vec<usize> {
    let most = plan.trials as usize;
    if plan.stopping.is_none() {
        return Vec::from_iter(0..plan.runs());
    }
    let mut trials = vec![0; plan.combinations.len()];
    let mut going_on = Vec::from_iter(0..trials.len());
    let mut round = FIRST_TRIALS.min(most);
    loop {
        going_on.iter().for_each(|&index| trials[index] = round);
        let runs_of = |index: usize| &figures[index * most..][..trials[index]];
        if going_on.iter().any(|&index| runs_of(index).iter().any(Figures::is_empty)) {
            break;
        }
        going_on = plan.groups().flat_map(|group| contenders(plan, group, runs_of)).collect();
        // One that is resumed catches up first, whatever the budget.
        if going_on.iter().any(|&index| trials[index] < round) {
            continue;
        }
        let affordable = plan.most_runs().saturating_sub(trials.iter().sum()) / going_on.len();
        let next = (round + round / 2).min(most).min(round + affordable);
        if next == round {
            break;
        }
        round = next;
    }
    trials.iter().enumerate().flat_map(|(index, &trials)| index * most..index * most + trials).collect()
}

/// The combinations of one setting that get more trials: the baseline, any bound, all that are not behind the leader,
/// and any that leads in a partition.
///
/// Those that were stopped are judged afresh, as the leader may since have run out of luck.
fn contenders<'a>(plan: &Plan, group: Range<usize>, runs_of: impl Fn(usize) -> Trials<'a>) -> Vec<usize> {
    let setting = plan.combination(group.start).0;
    let metric = plan.rank_by;
    let ranked = Vec::from_iter(group.clone().filter(|&index| !plan.combination(index).1.is_bound()));
    let trials = Vec::from_iter(ranked.iter().map(|&index| runs_of(index)));
    let student = Student::default();
    let statistics = Statistics::new(&student, None, Chance::of(setting, &plan.policies), 2);
    let Some(first) = rank(&statistics, &trials, metric).iter().position(|placing| placing.rank == 1) else {
        return group.collect();
    };
    let leader = trials[first];
    let is_behind = |runs: Trials| {
        let has_worse_mean = merit(runs, metric) > merit(leader, metric);
        let completes_more = mean_of(runs, &Metric::COMPLETED) > mean_of(leader, &Metric::COMPLETED);
        is_far_behind(runs, leader, metric)
            && has_worse_mean
            && !completes_more
            && !statistics.may_be_lucky(leader, runs)
    };
    let (behind, ahead): (Vec<usize>, Vec<usize>) = ranked.iter().partition(|&&index| is_behind(runs_of(index)));
    let leads_in = |runs: Trials, partition: usize| {
        let merit_there = |of: Trials| {
            merit(&Vec::from_iter(of.iter().take(runs.len()).map(|run| run.of_partition(partition))), metric)
        };
        ahead.iter().all(|&other| merit_there(runs) < merit_there(runs_of(other)))
    };
    let leads_somewhere = |runs: Trials| (0..setting.partitions.len()).any(|partition| leads_in(runs, partition));
    let goes_on = |index: &usize| {
        *index == group.start || behind.binary_search(index).is_err() || leads_somewhere(runs_of(*index))
    };
    group.clone().filter(goes_on).collect()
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
