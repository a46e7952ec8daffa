//! Where the checkpoint cost was assumed, a second sweep tries a third of it and three times as much.

use crate::experiment::{Combination, Plan};
use crate::model::Figures;
use crate::report::AtOtherCost;
use crate::results::summarise;
use std::ops::Range;

const MAX_TRIALS: u32 = 10;

pub struct OtherCosts {
    /// A setting for each cost, in which every one of `tried` runs.
    pub plan: Plan,
    /// The combinations of the first sweep that could come first, in order.
    tried: Vec<usize>,
}

/// How many an unsharded sweep makes: at each cost, those of the winner and of the others that differ only in their checkpoints.
pub fn runs_at_other_costs(plan: &Plan) -> usize {
    if tries_other_costs(plan) { 2 * contenders(plan) * plan.trials.min(MAX_TRIALS) as usize } else { 0 }
}

fn contenders(plan: &Plan) -> usize {
    plan.siblings(0).into_iter().filter(|&index| is_ranked(plan, index)).count()
}

/// Not where the cost was stated or cannot change the answer, or where runs are too dear to spare.
fn tries_other_costs(plan: &Plan) -> bool {
    let setting = plan.combination(0).0;
    let costs = setting.world.checkpointing;
    let is_in_doubt = setting.assumes("checkpointing.cost") && costs.bandwidth.is_none() && costs.mtbf.is_some();
    is_in_doubt
        && plan.tuning.is_none()
        && plan.stopping.is_none()
        && plan.groups().count() == 1
        && contenders(plan) > 1
}

fn is_ranked(plan: &Plan, combination: usize) -> bool {
    !plan.combination(combination).1.is_bound()
}

impl OtherCosts {
    pub fn of(first: &Plan) -> Option<OtherCosts> {
        if !tries_other_costs(first) {
            return None;
        }
        let setting = first.combination(0).0;
        let costs = setting.world.checkpointing;
        let at = |cost| {
            let mut changed = setting.clone();
            changed.world.checkpointing.cost = cost;
            changed.world.checkpointing.restart = costs.restart.filter(|_| !setting.assumes("checkpointing.restart"));
            changed
        };
        let settings = vec![at(costs.cost.divided(3)), at(costs.cost * 3)];
        let tried: Vec<_> = (0..first.combinations.len()).filter(|&index| is_ranked(first, index)).collect();
        let in_setting = |setting| tried.iter().map(move |&index| Combination { setting, ..first.combinations[index] });
        let combinations = (0..settings.len()).flat_map(in_setting).collect();
        let plan = Plan { settings, combinations, trials: first.trials.min(MAX_TRIALS), ..first.clone() };
        Some(OtherCosts { plan, tried })
    }

    /// The runs of the first sweep's combinations `among`.
    pub fn runs(&self, among: &[usize]) -> Vec<usize> {
        (0..self.plan.settings.len())
            .flat_map(|setting| self.places(setting, among))
            .flat_map(|(_, place)| self.trials(place))
            .collect()
    }

    /// How those combinations fare against each other, from the `figures` of those [`runs`](Self::runs).
    pub fn compare(&self, among: &[usize], figures: &[Figures]) -> Vec<AtOtherCost> {
        let each = figures.len() / self.plan.settings.len();
        let at = |(setting, figures)| {
            let (indexes, places): (Vec<_>, Vec<_>) = self.places(setting, among).unzip();
            let combinations = places.iter().map(|&place| self.plan.combinations[place]).collect();
            let summary = summarise(&Plan { combinations, ..self.plan.clone() }, figures);
            let cost = self.plan.settings[setting].world.checkpointing.cost;
            AtOtherCost { cost, trials: self.plan.trials, rows: indexes.into_iter().zip(summary).collect() }
        };
        figures.chunks(each.max(1)).enumerate().map(at).collect()
    }

    /// Each of `among` that is tried, with its place in this plan.
    fn places(&self, setting: usize, among: &[usize]) -> impl Iterator<Item = (usize, usize)> {
        let place = move |index| Some(setting * self.tried.len() + self.tried.binary_search(&index).ok()?);
        among.iter().filter_map(move |&index| Some((index, place(index)?)))
    }

    fn trials(&self, place: usize) -> Range<usize> {
        let trials = self.plan.trials as usize;
        place * trials..(place + 1) * trials
    }
}
