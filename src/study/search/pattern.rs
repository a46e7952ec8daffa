//! Finds the best of one branch: a coarse grid, then a pattern search whose steps halve.

use super::race::{Point, Race};
use super::smoothing;
use crate::error::Result;
use crate::experiment::tuning::Range;
use crate::model::Prefer;
use crate::results::tuning::Meets;
use std::collections::BTreeSet;

/// A count that only just meets a constraint, or only just misses it, gets up to this many times the trials.
const CLOSE_CALL: u32 = 8;

pub fn best_of(race: &mut Race, branch: usize) -> Result<Point> {
    let problem = race.problem;
    let ranges = &problem.branches[branch].ranges;
    let gaps: u32 = match ranges.len() {
        0 | 1 => 6,
        2 => 4,
        _ => 2,
    };
    let coarse = grid(branch, ranges, gaps);
    let start = race.run(coarse.clone(), race.trials)?.remove(0);
    let mut best = refine(race, start, ranges, gaps)?;
    let mut visited = BTreeSet::new();
    while visited.insert(best.clone()) {
        let leap = leap(race, &best, ranges, &coarse)?;
        if leap != best {
            best = refine(race, leap, ranges, gaps)?;
        }
    }
    if race.is_random() && race.judge().meets(race.runs(&best)) != Meets::SurelyNot {
        for range in (0..ranges.len()).filter(|&range| !ranges[range].is_count() && problem.goal.extreme.is_none()) {
            best = smoothing::smoothed(race, best, range)?;
        }
        if !problem.goal.constraints.is_empty() {
            best = settle_close_calls(race, best, ranges)?;
        }
    }
    Ok(best)
}

/// From the `best` of a grid with so many `gaps`, until the steps are single or no longer matter.
fn refine(race: &mut Race, mut best: Point, ranges: &[Range], gaps: u32) -> Result<Point> {
    let mut steps: Vec<u32> = ranges.iter().map(|range| range.steps.div_ceil(2 * gaps)).collect();
    let mut visited = BTreeSet::from([best.clone()]);
    loop {
        let points = around(&best, ranges, &steps);
        let count = points.len();
        let left = race.run(points, race.trials)?;
        best = left[0].clone();
        let has_moved = visited.insert(best.clone());
        // Finer steps would only follow the noise.
        let is_flat = left.len() == count && left.iter().all(|point| race.judge().meets(race.runs(point)).is_sure());
        if (race.is_random() && is_flat) || (!has_moved && steps.iter().all(|&step| step == 1)) {
            return Ok(best);
        }
        // Along one range, what lies a step beyond the new best has been tried already.
        if !has_moved || ranges.len() == 1 {
            steps.iter_mut().for_each(|step| *step = step.div_ceil(2));
        }
    }
}

/// One node fewer may take far more of something else. So this races the `best` against one step further towards the
/// extreme that is sought, with the other ranges all over the `coarse` grid.
fn leap(race: &mut Race, best: &Point, ranges: &[Range], coarse: &[Point]) -> Result<Point> {
    let goal = &race.problem.goal;
    let place = ranges.iter().position(|range| goal.is_extreme_of(&range.key)).filter(|_| ranges.len() > 1);
    let (Some(place), Some((_, prefer))) = (place, &goal.extreme) else { return Ok(best.clone()) };
    let at = best.at[place];
    let further = if *prefer == Prefer::Less { at.saturating_sub(1) } else { (at + 1).min(ranges[place].steps) };
    let points = BTreeSet::from_iter(coarse.iter().map(|point| point.moved(place, further)).chain([best.clone()]));
    Ok(race.run(points.into_iter().collect(), race.trials)?.remove(0))
}

/// Races the `best` against the counts beside it, until it stays the best.
fn settle_close_calls(race: &mut Race, mut best: Point, ranges: &[Range]) -> Result<Point> {
    let goal = &race.problem.goal;
    let Some(range) = ranges.iter().position(|range| range.is_count() && goal.is_extreme_of(&range.key)) else {
        return Ok(best);
    };
    let steps: Vec<u32> = (0..ranges.len()).map(|other| u32::from(other == range)).collect();
    let mut visited = BTreeSet::new();
    while visited.insert(best.clone()) {
        best = race.run(around(&best, ranges, &steps), race.trials * CLOSE_CALL)?.remove(0);
    }
    Ok(best)
}

/// With each range cut into so many equal `gaps`.
fn grid(branch: usize, ranges: &[Range], gaps: u32) -> Vec<Point> {
    let mut points = BTreeSet::from([Point { branch, at: vec![0; ranges.len()] }]);
    for (place, range) in ranges.iter().enumerate() {
        let position = |gap: u32| (f64::from(range.steps) * f64::from(gap) / f64::from(gaps)).round() as u32;
        points = points.iter().flat_map(|point| (0..=gaps).map(move |gap| point.moved(place, position(gap)))).collect();
    }
    points.into_iter().collect()
}

/// The `centre` and the points a step from it in one range or two. Moving in two lets it follow a constraint's edge.
fn around(centre: &Point, ranges: &[Range], steps: &[u32]) -> Vec<Point> {
    let beside = |point: &Point, range: usize| {
        let at = point.at[range];
        [at.saturating_sub(steps[range]), at.saturating_add(steps[range]).min(ranges[range].steps)]
            .map(|position| point.moved(range, position))
    };
    let mut points = BTreeSet::from([centre.clone()]);
    for first in 0..ranges.len() {
        for point in beside(centre, first) {
            points.extend((0..first).flat_map(|second| beside(&point, second)));
            points.insert(point);
        }
    }
    points.into_iter().collect()
}
