//! Which of a setting's combinations come first. Only a difference beyond chance overrules the metric.

use super::statistics::{Standing, Statistics, Trials, mean_of};
use crate::model::Metric;

/// A figure within this many percent of the best is as good, however sure the difference.
pub const NEAR_PERCENT: f64 = 1.0;

/// Sorts the best mean of `metric` first, and no mean last.
pub fn merit(runs: Trials, metric: &Metric) -> f64 {
    mean_of(runs, metric).map_or(f64::INFINITY, |mean| metric.prefer.sign() * mean)
}

/// Groups combinations by the jobs that they complete. Tier 0 has the one that completes most, and all that
/// do not complete clearly fewer. Tier 1 is the same among the rest, and so on.
pub fn tiers(statistics: &Statistics, combinations: &[Trials]) -> Vec<usize> {
    let merits: Vec<_> = combinations.iter().map(|runs| merit(runs, &Metric::COMPLETED)).collect();
    let mut order = Vec::from_iter(0..combinations.len());
    // Those with the most trials lead the tiers. Against one that was stopped early, no loss of jobs would look clear.
    order.sort_by(|&a, &b| combinations[b].len().cmp(&combinations[a].len()).then(merits[a].total_cmp(&merits[b])));
    let mut tiers = vec![0; combinations.len()];
    let mut leaders: Vec<Trials> = Vec::new();
    for index in order {
        let runs = combinations[index];
        let keeps_up = |leader: &Trials| statistics.standing(runs, leader, &Metric::COMPLETED) != Standing::Worse;
        tiers[index] = leaders.iter().position(keeps_up).unwrap_or(leaders.len());
        if tiers[index] == leaders.len() {
            leaders.push(runs);
        }
    }
    tiers
}

/// A combination's place among the others.
pub struct Placing {
    /// From 1. Combinations that tie share a rank.
    pub rank: usize,
    /// Whether it completes clearly fewer jobs than another.
    pub loses_jobs: bool,
    /// Whether it is first, or cannot be told apart from the first.
    pub rivals_best: bool,
}

/// Ranks by tier, and then by `metric`.
///
/// A combination that was stopped early is never first. Its few trials may have been light ones, so it is placed
/// by how far it was behind the best in those same trials.
pub fn rank(statistics: &Statistics, combinations: &[Trials], metric: &Metric) -> Vec<Placing> {
    let tiers = tiers(statistics, combinations);
    let most = combinations.iter().map(|runs| runs.len()).max().unwrap_or(0);
    let order = |a: &(usize, f64), b: &(usize, f64)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1));
    let mut keys: Vec<_> = tiers.iter().zip(combinations).map(|(&tier, runs)| (tier, merit(runs, metric))).collect();
    let whole = (0..combinations.len()).filter(|&index| combinations[index].len() == most);
    let Some(best) = whole.min_by(|&a, &b| order(&keys[a], &keys[b])) else { return Vec::new() };
    let (least, leader) = (keys[best].1, combinations[best]);
    for (key, runs) in keys.iter_mut().zip(combinations).filter(|(_, runs)| runs.len() < most) {
        key.1 = (least + key.1 - merit(&leader[..runs.len()], metric)).max(least.next_up());
    }
    let mut sorted = keys.clone();
    sorted.sort_by(order);
    let placing = |(key, runs): (&(usize, f64), &Trials)| {
        let rank = 1 + sorted.partition_point(|other| other < key);
        let is_near = || key.1.is_finite() && statistics.standing(runs, leader, metric) != Standing::Worse;
        let mut pairs = runs.chunks(1).zip(leader.chunks(1));
        let fell_behind = runs.len() < most && pairs.all(|(own, best)| merit(own, metric) > merit(best, metric));
        Placing { rank, loses_jobs: key.0 > 0, rivals_best: rank == 1 || (key.0 == 0 && !fell_behind && is_near()) }
    };
    keys.iter().zip(combinations).map(placing).collect()
}

/// Where a combination stands between a short makespan and little resource usage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pareto {
    OnTheFront,
    /// Another is clearly better on one of the two, and not clearly worse on the other.
    Beaten,
    /// It completes clearly fewer jobs than another.
    LosesJobs,
}

/// For `combinations` of which none was stopped early.
pub fn pareto(statistics: &Statistics, combinations: &[Trials]) -> Vec<Pareto> {
    let tiers = tiers(statistics, combinations);
    let beats = |other: Trials, runs: Trials| {
        let standings = [&Metric::USAGE, &Metric::MAKESPAN].map(|metric| statistics.standing(other, runs, metric));
        standings.contains(&Standing::Better) && !standings.contains(&Standing::Worse)
    };
    let contenders = || combinations.iter().zip(&tiers).filter(|&(_, &tier)| tier == 0);
    let judge = |(runs, &tier): (&Trials, &usize)| match tier {
        0 if contenders().any(|(other, _)| beats(other, runs)) => Pareto::Beaten,
        0 => Pareto::OnTheFront,
        _ => Pareto::LosesJobs,
    };
    combinations.iter().zip(&tiers).map(judge).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::statistics::tests::runs;
    use crate::results::statistics::{Chance, Student};

    #[test]
    fn jobs_lost_by_chance_do_not_overrule_the_metric() {
        let student = Student::default();
        let statistics = Statistics::new(&student, None, Chance::Other, 3);
        let with =
            |completed: &[f64], waste: f64| runs(&[(&Metric::COMPLETED, completed), (&Metric::WASTE, &[waste; 6])]);
        let all = with(&[100.0; 6], 112.0);
        let unlucky = with(&[100.0, 99.0, 100.0, 100.0, 99.0, 100.0], 100.0);
        let lossy = with(&[90.0, 91.0, 89.0, 90.0, 91.0, 89.0], 50.0);
        let placings = rank(&statistics, &[&all, &unlucky, &lossy], &Metric::WASTE);
        let found: Vec<_> =
            placings.iter().map(|placing| (placing.rank, placing.loses_jobs, placing.rivals_best)).collect();
        assert_eq!(found, [(2, false, false), (1, false, true), (3, true, false)]);
    }

    #[test]
    fn one_that_was_stopped_goes_by_its_gap_in_the_trials_that_it_had() {
        let student = Student::default();
        let statistics = Statistics::new(&student, None, Chance::Other, 3);
        let wastes = |values: &[f64]| runs(&[(&Metric::WASTE, values)]);
        // The first two trials are light. In them the stopped one wastes 3 more than the best, whose mean is 11.
        let all = [wastes(&[2.0, 2.0, 20.0, 20.0]), wastes(&[5.0, 5.0]), wastes(&[20.0, 20.0, 200.0, 200.0])];
        let placings = rank(&statistics, &all.each_ref().map(Vec::as_slice), &Metric::WASTE);
        assert_eq!(placings.iter().map(|placing| placing.rank).collect::<Vec<_>>(), [1, 2, 3]);
        assert!(!placings[1].rivals_best);
    }

    #[test]
    fn chance_puts_nothing_on_the_pareto_front_and_takes_nothing_off() {
        let student = Student::default();
        let statistics = Statistics::new(&student, None, Chance::Other, 4);
        let with =
            |usage: [f64; 4], makespan: [f64; 4]| runs(&[(&Metric::USAGE, &usage), (&Metric::MAKESPAN, &makespan)]);
        let lean = with([10.0; 4], [50.0; 4]);
        let a_hair_behind = with([9.0, 11.0, 9.0, 11.1], [49.0, 51.0, 49.0, 51.1]);
        let dear_and_a_hair_sooner = with([20.0; 4], [49.0, 51.0, 49.0, 50.9]);
        let dear_and_soon = with([30.0; 4], [20.0; 4]);
        assert_eq!(
            pareto(&statistics, &[&lean, &a_hair_behind, &dear_and_a_hair_sooner, &dear_and_soon]),
            [Pareto::OnTheFront, Pareto::OnTheFront, Pareto::Beaten, Pareto::OnTheFront]
        );
    }
}
