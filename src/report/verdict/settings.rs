//! Which policies are best over several settings.

use super::{Lines, Part, Verdict, list};
use crate::model::Prefer;
use crate::results::Row;
use crate::results::overall::Record;
use crate::results::statistics::{mean_of, paired};
use crate::text::counted;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

impl Verdict<'_> {
    pub(super) fn across_settings(&self, records: &[Record], lines: &mut Lines) {
        // Where a setting can be chosen, the first page is about that.
        let [advice, sureness] =
            if self.depends_on_setting() { [Part::Advice, Part::Sureness] } else { [Part::Detail; 2] };
        let settings = self.plan.groups().count();
        let mut rows: BTreeMap<usize, Vec<&Row>> = BTreeMap::new();
        let has_values = |group: &Range<usize>| {
            self.summary[group.clone()].iter().any(|row| row.rank.is_some() && row.mean(self.plan.rank_by).is_some())
        };
        for index in self.plan.groups().filter(has_values).flatten() {
            rows.entry(self.plan.combinations[index].policies).or_default().push(&self.summary[index]);
        }
        let firsts = |rows: &[&Row]| rows.iter().filter(|row| row.is_first()).count();
        let mut wins: Vec<_> = rows.iter().map(|(&policies, rows)| (policies, firsts(rows))).collect();
        wins.sort_by_key(|&(_, wins)| Reverse(wins));
        let Some(&(best, won)) = wins.first() else { return };
        let near = rows[&best].iter().filter(|row| !row.is_first() && row.rivals_best).count();
        lines.add(
            Part::Detail,
            [format!(
                "Best by {} most often: {}, first in {won} of {settings} settings{}.",
                self.title(self.plan.rank_by),
                self.plan.name(best),
                if near == 0 { String::new() } else { format!(", and not told apart from the first in {near} more") }
            )],
        );
        let blank = settings - self.plan.groups().filter(has_values).count();
        if blank > 0 {
            lines.add(
                sureness,
                [format!("In {}, none is first, as no run has a value for it.", counted(blank, "setting"))],
            );
        }
        lines.add(sureness, self.shortfall(best));

        // Being first most often may be chance, if another is never clearly behind where it is not.
        let is_level = |policies: &usize| {
            let as_good = |rows: &[&Row]| rows.iter().filter(|row| row.rivals_best).count();
            *policies != best && as_good(&rows[policies]) >= won + near
        };
        let level: Vec<_> = wins.iter().map(|(policies, _)| policies).filter(|policies| is_level(policies)).collect();
        if !level.is_empty() && self.plan.trials > 1 {
            let names = list(level.into_iter().map(|&policies| self.plan.name(policies)).collect());
            lines.add(sureness, [format!("First, or not told apart from the first, in as many settings: {names}.")]);
        }
        if best != 0 {
            lines.add(advice, self.against_baseline(&records[best], settings));
        }
        let others = wins[1..].iter().filter(|&&(_, won)| won > 0);
        let others: Vec<_> = others.map(|&(other, won)| format!("{} in {won}", self.plan.name(other))).collect();
        lines.add(sureness, (!others.is_empty()).then(|| format!("Also first: {}.", list(others))));
    }

    /// How far one of the plan's policies falls behind in the settings where it is clearly not the best.
    fn shortfall(&self, policies: usize) -> Option<String> {
        let metric = self.plan.rank_by;
        let behind = |group: Range<usize>| {
            let index = group.clone().find(|&index| self.plan.combinations[index].policies == policies)?;
            let [ours, theirs] =
                paired(self.trials(index), self.trials(self.best(group))).map(|runs| mean_of(runs, metric));
            let (ours, theirs) = (ours?, theirs?);
            let is_worse = ours != theirs && (ours > theirs) == (metric.prefer == Prefer::Less);
            (is_worse && !self.summary[index].rivals_best).then_some((ours, theirs))
        };
        let cases: Vec<_> = self.plan.groups().filter_map(behind).collect();
        let ratio = |&(ours, theirs): &(f64, f64)| ours.max(theirs) / ours.min(theirs);
        let &(ours, theirs) = cases.iter().max_by(|a, b| ratio(a).total_cmp(&ratio(b)))?;
        let (ours, theirs) = metric.say_apart(ours, theirs);
        let gap = format!("behind the first in {}: at worst {ours}, against {theirs}", counted(cases.len(), "setting"));
        Some(match self.stopped().is_empty() {
            true => format!("It is clearly {gap}."),
            false => format!("It is {gap}, in the trials that both had."),
        })
    }

    fn against_baseline(&self, record: &Record, settings: usize) -> Vec<String> {
        let baseline = self.plan.name(0);
        let title = self.title(self.plan.rank_by);
        if record.compared == 0 {
            return vec![format!("The baseline, {baseline}, could not run in any setting in which it did.")];
        }
        let mut lines = vec![match (record.better, record.worse) {
            (0, 0) => format!("It cannot be told apart from the baseline, {baseline}, in any setting."),
            (better, worse) => format!(
                "Against the baseline, {baseline}, it is clearly {}.",
                in_settings([("better", better), ("worse", worse)])
            ),
        }];
        if record.more_jobs + record.fewer_jobs > 0 {
            let jobs = in_settings([("more jobs", record.more_jobs), ("fewer jobs", record.fewer_jobs)]);
            lines.push(format!("It completes {jobs}, so there the two are measured on different jobs."));
        }
        let changes = || record.changes.iter().map(|change| change.mean);
        if let Some((least, most)) = changes().reduce(f64::min).zip(changes().reduce(f64::max)) {
            let left_out = in_settings([
                ("one of the two could not run", settings - record.compared),
                (
                    "there is no ratio, for want of a value or with a baseline of 0,",
                    record.compared - record.changes.len(),
                ),
            ]);
            let scope = match record.changes.len() {
                count if count == settings => format!("all {settings} settings"),
                count => format!("{count} of {settings} settings; {left_out}"),
            };
            lines.push(format!("The change in {title} ranges from {least:+.1}% to {most:+.1}% over {scope}."));
            lines.extend(
                record.ratio().map(|ratio| format!("By their geometric mean it is {}.", ratio.as_change().percent())),
            );
        }
        lines
    }
}

/// `better in 3 settings and worse in 1 setting`, without what holds in none.
fn in_settings(counts: [(&str, usize); 2]) -> String {
    let held = counts.into_iter().filter(|&(_, count)| count > 0);
    held.map(|(what, count)| format!("{what} in {}", counted(count, "setting"))).collect::<Vec<_>>().join(" and ")
}
