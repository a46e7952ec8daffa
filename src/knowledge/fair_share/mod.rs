//! Each association's past usage, and the fair-share factor that follows from it.
//!
//! Slurm brings usage up to date once a period. Here the periods that have passed are worked out together, when next asked for.

mod classic;
mod tree;

use super::Accounts;
use crate::model::site::{FairShareRule, PriorityRules};
use crate::model::{JobId, Time};
use std::collections::BTreeMap;
use tree::ShareTree;

pub struct FairShare {
    rule: FairShareRule,
    tree: ShareTree,
    period: Time,
    /// The share of usage that is left after a second.
    decay: f64,
    /// The end of the last period that has been worked out.
    updated: Time,
    /// By association: its own usage, and what its jobs that began before `updated` add to it each second.
    usage: Vec<f64>,
    rates: Vec<f64>,
    running: BTreeMap<JobId, Charge>,
    /// Those of them that began since.
    begun: Vec<JobId>,
    factors: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Charge {
    association: usize,
    rate: f64,
    start: Time,
    is_in_rates: bool,
}

impl FairShare {
    /// With no usage. Periods are counted from `origin`, which is no later than any time that is asked about.
    pub fn new(rules: &PriorityRules, accounts: &Accounts, origin: Time) -> FairShare {
        let count = accounts.all.len();
        let mut fair_share = FairShare {
            rule: rules.fair_share,
            tree: ShareTree::new(accounts),
            period: rules.period,
            // Slurm's own figure for the logarithm of 2.
            decay: if rules.half_life > Time::ZERO { (1.0 - 0.693 / rules.half_life.secs()).max(0.0) } else { 1.0 },
            updated: origin,
            usage: vec![0.0; count],
            rates: vec![0.0; count],
            running: BTreeMap::new(),
            begun: Vec::new(),
            factors: vec![0.0; count],
        };
        fair_share.work_out_factors();
        fair_share
    }

    /// From 0 to 1, as of [`updated`](Self::updated).
    #[inline]
    pub fn factor(&self, association: usize) -> f64 {
        self.factors[association]
    }

    /// By association: how many distinct factors are higher than its own.
    pub fn ranks(&self) -> Vec<u32> {
        let mut distinct = self.factors.clone();
        distinct.sort_by(|a, b| b.total_cmp(a));
        distinct.dedup();
        self.factors.iter().map(|factor| distinct.partition_point(|other| other > factor) as u32).collect()
    }

    pub fn updated(&self) -> Time {
        self.updated
    }

    pub fn next_update(&self) -> Time {
        self.updated + self.period
    }

    /// From `now` on, `job` adds `rate` a second to the usage of `association`.
    pub fn start(&mut self, job: JobId, association: usize, rate: f64, now: Time) {
        self.advance(now);
        self.running.insert(job, Charge { association, rate, start: now, is_in_rates: false });
        self.begun.push(job);
    }

    /// Does nothing for a job that is not running.
    pub fn stop(&mut self, job: JobId, now: Time) {
        self.advance(now);
        let Some(charge) = self.running.remove(&job) else { return };
        self.usage[charge.association] += charge.rate * self.weighed(now - charge.start.max(self.updated));
        if charge.is_in_rates {
            self.rates[charge.association] = (self.rates[charge.association] - charge.rate).max(0.0);
        }
    }

    /// Works out every period that has ended by `now`.
    #[inline]
    pub fn advance(&mut self, now: Time) {
        if now >= self.next_update() {
            let passed = (now - self.updated).floor(self.period);
            self.pass(self.period);
            self.pass(passed - self.period);
            self.work_out_factors();
        }
    }

    /// Lets whole periods go by. Only the first may have jobs that began within it.
    fn pass(&mut self, span: Time) {
        if span == Time::ZERO {
            return;
        }
        self.updated += span;
        let left = libm::pow(self.decay, span.secs());
        let left_after_period = libm::pow(self.decay, self.period.secs());
        // What each period adds decays through the later ones, which makes a geometric series.
        let periods = if left_after_period < 1.0 {
            (1.0 - left) / (1.0 - left_after_period)
        } else {
            span.secs() / self.period.secs()
        };
        let added = periods * self.weighed(self.period);
        for (usage, rate) in self.usage.iter_mut().zip(&self.rates) {
            *usage = *usage * left + rate * added;
        }
        while let Some(job) = self.begun.pop() {
            let Some(&charge) = self.running.get(&job).filter(|charge| !charge.is_in_rates) else { continue };
            self.usage[charge.association] += charge.rate * self.weighed(self.updated - charge.start);
            self.rates[charge.association] += charge.rate;
            self.running.insert(job, Charge { is_in_rates: true, ..charge });
        }
    }

    /// The seconds that Slurm counts for a stretch of running: all of it decays as if from its start.
    fn weighed(&self, stretch: Time) -> f64 {
        stretch.secs() * libm::pow(self.decay, stretch.secs())
    }

    fn work_out_factors(&mut self) {
        let totals = self.tree.totals(&self.usage);
        match self.rule {
            FairShareRule::FairTree => self.tree.rank(&totals, &mut self.factors),
            FairShareRule::Classic { dampening, is_depth_oblivious } => {
                self.factors = classic::factors(&self.tree, &totals, dampening, is_depth_oblivious);
            }
        }
    }
}
