//! The verdict of a sweep over several settings.

use super::{Verdict, list};
use crate::model::Prefer;
use crate::model::units::counted;
use crate::results::Row;
use std::cmp::Ordering;
use std::collections::BTreeMap;

impl Verdict<'_> {
    pub(super) fn across_settings(&self) -> Vec<String> {
        let (metric, settings) = (self.plan.rank_by, self.plan.groups().count());
        let mut rows: BTreeMap<usize, Vec<&Row>> = BTreeMap::new();
        self.plan
            .combinations
            .iter()
            .zip(self.summary)
            .for_each(|(of, row)| rows.entry(of.policies).or_default().push(row));
        let count = |rows: &[&Row], holds: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| holds(row)).count();
        let mut wins: Vec<_> =
            rows.iter().map(|(&policies, rows)| (policies, count(rows, &|row| row.is_first()), rows)).collect();
        wins.sort_by_key(|&(_, wins, _)| std::cmp::Reverse(wins));
        let (best, won, rows) = wins[0];
        let mut lines = vec![format!(
            "Best by {} most often: {}, first in {won} of {settings} settings{}.",
            metric.title(),
            self.plan.name(best),
            match count(rows, &|row| !row.is_first() && row.rivals_best) {
                0 => String::new(),
                more => format!(", and not told apart from the first in {more} more"),
            }
        )];
        // Percentages mean something only where the baseline ran, and completed as many jobs.
        let with_baseline =
            self.plan.groups().filter(|group| self.plan.combinations[group.start].policies == 0).flatten();
        let paired = with_baseline
            .filter(|&index| self.plan.combinations[index].policies == best)
            .map(|index| &self.summary[index]);
        let (rows, uneven): (Vec<&Row>, Vec<&Row>) = paired.partition(|row| row.completes == Ordering::Equal);
        let (rows, more) = (&rows, count(&uneven, &|row| row.completes == Ordering::Greater));
        if !uneven.is_empty() {
            lines.push(format!(
                "It completes more jobs than the baseline in {}, and fewer in {}.",
                counted(more, "setting"),
                uneven.len() - more
            ));
        }
        let changes = || rows.iter().filter_map(|row| Some(row.change(metric)?.mean));
        if let Some((least, most)) = changes().reduce(f64::min).zip(changes().reduce(f64::max)).filter(|_| best != 0) {
            let sign = if metric.prefer == Prefer::Less { 1.0 } else { -1.0 };
            let clearly = |sign: f64| {
                count(rows, &|row| {
                    row.change(metric).is_some_and(|change| sign * change.mean > change.ci95.unwrap_or(0.0))
                })
            };
            lines.push(format!(
                "Against the baseline, {}, it ranges from {least:+.1}% to {most:+.1}%: {}better in {} and worse in {}.",
                self.plan.name(0),
                if self.plan.trials > 1 { "beyond the 95% interval, " } else { "" },
                counted(clearly(-sign), "setting"),
                clearly(sign)
            ));
        }
        let others: Vec<_> = wins[1..]
            .iter()
            .filter(|other| other.1 > 0)
            .map(|(other, won, _)| format!("{} in {won}", self.plan.name(*other)))
            .collect();
        lines.extend((!others.is_empty()).then(|| format!("Also first: {}.", list(others))));
        lines
    }
}
