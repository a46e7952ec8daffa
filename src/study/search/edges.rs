//! The candidates beside the best that show how far each value can move.

use super::race::{Point, Race};
use crate::error::Result;
use crate::model::Prefer;
use crate::results::statistics::Trials;
use crate::results::tuning::Judge;

/// Where trials differ, an edge is found to within one of this many parts of its range. That of a count is found exactly.
const PARTS: u32 = 50;

/// A candidate that meets its constraints by this many margins will meet them in fresh trials too.
const ROOM: f64 = 2.0;

/// On both sides of the `best`, in each range.
pub fn beside(race: &mut Race, best: &Point) -> Result<Vec<Point>> {
    let problem = race.problem;
    let mut points = Vec::new();
    for (place, range) in problem.branches[best.branch].ranges.iter().enumerate() {
        let extreme = problem.goal.extreme.as_ref().filter(|(key, _)| *key == range.key).map(|&(_, prefer)| prefer);
        let is_coarse = race.is_random() && !range.is_count() && extreme.is_none();
        let resolution = if is_coarse { range.steps / PARTS } else { 1 };
        for (end, prefer) in [(0, Prefer::Less), (range.steps, Prefer::More)] {
            let side = Side { best, range: place, end, resolution };
            match extreme {
                None => {
                    let [inner, outer] = side.edge(race, |judge, runs, of_best| judge.is_as_good(runs, of_best))?;
                    // Should fresh trials rule out a far edge, one half as far may hold.
                    let start = best.at[place];
                    let is_far = race.is_random() && inner.abs_diff(start) >= 2 * resolution;
                    points.extend(
                        [inner, if is_far { inner.midpoint(start) } else { outer }].map(|at| best.moved(place, at)),
                    );
                }
                Some(sought) if sought == prefer => points.push(side.next()),
                // Should fresh trials overrule the best, the answer lies this way.
                Some(_) => {
                    points.push(side.next());
                    if !race.judge().has_room(race.runs(best), ROOM) {
                        let [_, roomy] = side.edge(race, |judge, runs, _| !judge.has_room(runs, ROOM))?;
                        let start = best.at[place];
                        points.extend([roomy.midpoint(start), roomy].map(|at| best.moved(place, at)));
                    }
                }
            }
        }
    }
    if !race.judge().has_room(race.runs(best), 2.0 * ROOM) {
        points.extend(race.best_with_room(2.0 * ROOM));
    }
    Ok(points)
}

/// From the best to one end of one range.
struct Side<'a> {
    best: &'a Point,
    range: usize,
    end: u32,
    resolution: u32,
}

impl Side<'_> {
    fn next(&self) -> Point {
        let at = self.best.at[self.range];
        self.best.moved(self.range, if self.end > at { at + 1 } else { at.saturating_sub(1).max(self.end) })
    }

    /// The last position up to which `holds` is true, and the first at which it is not, or else the end.
    fn edge(&self, race: &mut Race, holds: impl Fn(&Judge, Trials, Trials) -> bool) -> Result<[u32; 2]> {
        let start = self.best.at[self.range];
        let point = |position| self.best.moved(self.range, position);
        let between = start.min(self.end)..=start.max(self.end);
        let tried = race.along(self.best, self.range).into_iter().map(|point| point.at[self.range]);
        let mut outward: Vec<u32> = tried.chain([self.end]).filter(|at| between.contains(at)).collect();
        outward.sort_by_key(|at| at.abs_diff(start));

        let mut inner = start;
        for mut outer in outward.into_iter().filter(|&at| at != start) {
            if race.holds_as_trials_grow(&point(outer), self.best, &holds)? {
                inner = outer;
                continue;
            }
            while inner.abs_diff(outer) > self.resolution {
                let middle = inner.midpoint(outer);
                if race.holds_as_trials_grow(&point(middle), self.best, &holds)? {
                    inner = middle
                } else {
                    outer = middle
                }
            }
            return Ok([inner, outer]);
        }
        Ok([inner, inner])
    }
}
