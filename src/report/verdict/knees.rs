//! How little will do: the fewest nodes or spares, or the least of any swept number, that is about as good as the best.

use super::Verdict;
use super::sweeps::spelled;
use crate::policy::AxisId;
use crate::policy::scheduler::SPARES;
use crate::results::ranking::NEAR_PERCENT;
use crate::text::counted;

impl Verdict<'_> {
    /// The `best`, or one like it with fewer nodes or spares that is within 1% of it, or cannot be told apart from it.
    pub(super) fn least_hardware(&self, best: usize, firsts: &[usize]) -> usize {
        let will_do = |&index: &usize| {
            self.figure(index).is_some()
                && self.summary[index].trials == self.summary[best].trials
                && (!self.is_behind(index, best, firsts)
                    || self.greatest_gap(index, best).is_some_and(|gap| gap <= NEAR_PERCENT))
        };
        let sizes = self.along_setting("platform.nodes", best, firsts).unwrap_or_default();
        let like = [(0.0, best)].into_iter().chain(sizes).chain(self.along_spares(best)).map(|(_, index)| index);
        let spares = |index: usize| self.plan.combination(index).1.scheduler.get(&SPARES);
        like.filter(will_do).min_by_key(|&index| (self.nodes(index), spares(index))).unwrap_or(best)
    }

    pub(super) fn nodes(&self, index: usize) -> u32 {
        self.plan.combination(index).0.world.platform.node_count()
    }

    /// How little of the swept number `key` does about as well as the `best` of the settings' winners, `firsts`.
    pub(super) fn knee_of_key(&self, key: &str, best: usize, firsts: &[usize]) -> Option<String> {
        let knee = self.knee(best, self.along_setting(key, best, firsts)?)?;
        let value = spelled(self.plan.combination(knee).0.value(key)?);
        Some(format!("With {key} = {value}, {} is within 1% of the best.", self.title(self.rank_by)))
    }

    /// How few spares do about as well as the `best` combination, with its other policies.
    pub(super) fn knee_of_spares(&self, best: usize) -> Option<String> {
        let spares = self.plan.combination(self.knee(best, self.along_spares(best))?).1.scheduler.get(&SPARES);
        Some(format!("With {}, {} is within 1% of the best.", counted(spares, "spare"), self.title(self.rank_by)))
    }

    /// The combinations that differ from the `best` at most in their spares, each with their number.
    fn along_spares(&self, best: usize) -> Vec<(f64, usize)> {
        let policies = |index| self.plan.combination(index).1;
        let all_else = |index| {
            (
                policies(index).scheduler.in_full_without(&SPARES),
                AxisId::Scheduler.left_out_of(policies(index).labels()),
            )
        };
        let siblings = self.group_of(best).filter(|&index| all_else(index) == all_else(best));
        siblings.map(|index| (f64::from(policies(index).scheduler.get(&SPARES)), index)).collect()
    }

    /// The settings' winners, `firsts`, whose setting differs from that of the `best` at most in `key`; each with its value of `key`.
    fn along_setting(&self, key: &str, best: usize, firsts: &[usize]) -> Option<Vec<(f64, usize)>> {
        let value = |index, key| self.plan.combination(index).0.value(key);
        let swept = self.plan.swept();
        let is_sibling =
            |&&index: &&usize| swept.iter().all(|&other| other == key || value(index, other) == value(best, other));
        let along = firsts.iter().filter(is_sibling).map(|&index| Some((value(index, key)?.number()?, index)));
        along.collect()
    }

    /// `along` pairs each value of one swept number with its combination. Walks from the `best` towards the worse end,
    /// and gives the last combination that is surely near the best.
    /// `None` if that is the best itself, or if neither end is clearly behind.
    fn knee(&self, best: usize, mut along: Vec<(f64, usize)>) -> Option<usize> {
        along.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut along: Vec<usize> = along.into_iter().map(|(_, index)| index).collect();
        let gap = |index: usize| self.greatest_gap(index, best).unwrap_or(f64::INFINITY);
        if gap(*along.first()?) >= gap(*along.last()?) {
            along.reverse();
        }
        along.last().filter(|&&end| self.is_behind(end, best, &along))?;
        let from_best = along.into_iter().skip_while(|&index| index != best).skip(1);
        from_best.take_while(|&index| gap(index) <= NEAR_PERCENT).last()
    }

    /// The far end of the interval of its change from the `best`, in percent. `None` if it loses jobs, or chance is unmeasured.
    fn greatest_gap(&self, index: usize, best: usize) -> Option<f64> {
        self.figure(index).filter(|_| self.completed(index) >= self.completed(best))?;
        let change = self.statistics_with(index).change(self.trials(index), self.trials(best), self.rank_by)?;
        let margin = change.ci95.or((!self.plan.is_random()).then_some(0.0))?;
        Some(change.mean.abs() + margin)
    }
}
