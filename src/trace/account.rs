//! What was read from a file, what was left out, and what had to be inferred.

use crate::model::CoreTime;
use crate::text::{grouped, rounded, units};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Account {
    pub format: &'static str,
    pub records: usize,
    /// How many records were skipped, by reason.
    pub skipped: BTreeMap<&'static str, usize>,
    /// The core time that a log shows and that is not replayed, by reason.
    pub left_out: BTreeMap<&'static str, CoreTime>,
    pub ignored_columns: Vec<String>,
    /// How many empty cells took their column's default, by column.
    pub defaulted: BTreeMap<&'static str, usize>,
    /// What was inferred, in words for the user.
    pub remarks: Vec<String>,
}

impl Account {
    pub(super) fn of(format: &'static str) -> Account {
        Account { format, ..Account::default() }
    }

    /// With the first one's format.
    pub fn sum<'a>(accounts: impl IntoIterator<Item = &'a Account>) -> Account {
        accounts.into_iter().cloned().reduce(Account::plus).unwrap_or_default()
    }

    fn plus(mut self, more: Account) -> Account {
        self.records += more.records;
        more.skipped.into_iter().for_each(|(reason, count)| *self.skipped.entry(reason).or_default() += count);
        more.left_out.into_iter().for_each(|(reason, time)| *self.left_out.entry(reason).or_default() += time);
        more.defaulted.into_iter().for_each(|(column, count)| *self.defaulted.entry(column).or_default() += count);
        add_new(&mut self.ignored_columns, more.ignored_columns);
        add_new(&mut self.remarks, more.remarks);
        self
    }

    pub(super) fn skip(&mut self, reason: &'static str) {
        *self.skipped.entry(reason).or_default() += 1;
    }

    /// Notes that `seconds` on `cores` are not replayed. Either may be unknown, which counts as none.
    pub(super) fn leave_out(&mut self, reason: &'static str, seconds: f64, cores: f64) {
        if let Ok(span) = units::seconds(seconds)
            && seconds > 0.0
            && cores >= 1.0
        {
            *self.left_out.entry(reason).or_default() += span.on(cores as u32);
        }
    }

    /// `3 (a job step), 1 (no run time)`.
    pub fn describe_skipped(&self) -> Option<String> {
        let reasons = self.skipped.iter().map(|(reason, count)| format!("{} ({reason})", grouped(count)));
        (!self.skipped.is_empty()).then(|| reasons.collect::<Vec<_>>().join(", "))
    }

    /// `12 core-hours, 4% of the log: 10 (not finished), 2 (suspended)`.
    pub fn describe_left_out(&self, replayed: CoreTime) -> Option<String> {
        let hours = |time: CoreTime| rounded(time.secs() / 3600.0);
        let all: CoreTime = self.left_out.values().copied().sum();
        let share = rounded(100.0 * all.secs() / (all + replayed).secs());
        let reasons: Vec<_> =
            self.left_out.iter().map(|(reason, &time)| format!("{} ({reason})", hours(time))).collect();
        (!reasons.is_empty()).then(|| format!("{} core-hours, {share}% of the log: {}", hours(all), reasons.join(", ")))
    }
}

fn add_new(known: &mut Vec<String>, more: Vec<String>) {
    for item in more {
        if !known.contains(&item) {
            known.push(item);
        }
    }
}
