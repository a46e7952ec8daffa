//! What the verdict says of swept settings themselves.

use super::{Verdict, list};
use crate::error::quoted;
use crate::experiment::Cell;
use std::collections::HashMap;

impl Verdict<'_> {
    /// Where the time went under the best of the first setting.
    pub(super) fn in_first_setting(&self) -> Option<String> {
        let best = self.best(self.plan.groups().next()?);
        Some(format!("The first setting: {}", self.wall_clock(best)?.replacen("Under", "under", 1)))
    }

    /// With one combination in each setting: the swept keys that changed no figure.
    pub(super) fn idle_keys(&self) -> Option<String> {
        let swept = self.plan.swept();
        let is_idle = |key: &&str| {
            let mut known = HashMap::new();
            (0..self.summary.len()).all(|index| {
                let setting = self.plan.combination(index).0;
                let others = swept.iter().filter(|other| *other != key);
                let others: Vec<_> = others.map(|other| setting.value(other).map(Cell::to_string)).collect();
                let figures =
                    |index: usize| self.trials(index).iter().flat_map(|run| run.0.iter().map(|value| value.to_bits()));
                figures(*known.entry(others).or_insert(index)).eq(figures(index))
            })
        };
        let idle: Vec<_> = swept.iter().copied().filter(is_idle).map(quoted).collect();
        (!idle.is_empty()).then(|| format!("The values tried made no difference for {}.", list(idle)))
    }
}
