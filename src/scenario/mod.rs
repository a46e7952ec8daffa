//! One trial's world: synthetic jobs, failures and load, and recorded ones fitted to a platform.

mod distribution;
mod fit;
mod imitation;
mod jobs;
mod kinds;
mod load;

mod lublin;
mod mapping;
mod merge;
mod outages;
mod playback;
mod presets;
mod reliability;
mod resampling;
mod shape;
mod stand_ins;

pub(crate) use distribution::Distribution;
pub(crate) use fit::{Fit, Sample};
pub(crate) use imitation::{Behaviour, FailureLog, Imitation};
pub(crate) use jobs::{Base, Generator, Jobs, Sizes};
pub(crate) use kinds::RateGroup;
pub(crate) use load::{Load, LoadModel};
pub(crate) use mapping::Mapping;
pub(crate) use outages::{Injection, Outages, Renewal, Victims};
pub(crate) use playback::{Playback, Recording};
pub(crate) use presets::{PRESETS, Preset, preset};
pub(crate) use reliability::Reliability;
pub(crate) use resampling::{BLOCKS, BlockTotals, LogBlocks, draw_blocks};
pub(crate) use shape::Shape;

use crate::model::{
    Checkpointing, Cure, Executors, LoadChange, NodeId, Outage, Patience, Platform, Scenario, Tariff, Time, Trial,
    Workload,
};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// A cluster, its jobs and its troubles, from which each trial's scenario is drawn.
#[derive(Clone, Debug)]
pub struct World {
    /// The same in every trial.
    pub platform: Arc<Platform>,
    pub(crate) jobs: Jobs,
    pub(crate) outages: Vec<Outages>,
    pub(crate) cure: Option<Cure>,
    pub(crate) load: Load,
    /// What checkpoints cost, and the MTBF that policies are told.
    pub checkpointing: Checkpointing,
    /// As in a [`Scenario`].
    pub(crate) relative_rates: Arc<[f64]>,
    pub(crate) executors: Executors,
    /// For how long before the first submit the manager learns how nodes fail.
    pub(crate) warmup: Time,
    pub(crate) tariff: Tariff,
}

/// Synthetic events a node, with nothing running, after which waiting jobs are unfinished.
const PATIENCE: u64 = 1000;

impl World {
    /// Whether trials differ.
    pub fn is_random(&self) -> bool {
        self.jobs.is_random() || self.outages.iter().any(Outages::is_random) || self.load.is_random()
    }

    /// The failure log that its trials resample, if there is one.
    pub(crate) fn log_blocks(&self) -> Option<LogBlocks> {
        self.outages.iter().find_map(|source| match source {
            Outages::Recorded(playback) => playback.log_blocks(self.platform.node_count()),
            Outages::Renewal(_) | Outages::Injected(_) => None,
        })
    }

    /// The scenario of `trial`, whose workload the caller holds.
    pub(crate) fn scenario<'a>(&'a self, workload: &'a Workload, trial: Trial) -> Scenario<'a> {
        let start = workload.first_submit();
        let warmup = self.warmup;
        // Drawn only if a policy asks.
        let past = (warmup > Time::ZERO).then_some(Trial { rehearsal: 1, ..trial }).into_iter();
        let past = past
            .flat_map(move |trial| self.outages(start - warmup, trial))
            .take_while(move |outage| outage.start < start);
        let tariff = Some(&self.tariff).filter(|tariff| tariff.power.is_some() || tariff.prices.is_some());
        Scenario { warmup, past: Box::new(past), tariff, ..self.scenario_before(Time::ZERO, workload, trial) }
    }

    /// The scenario in which the workload meets the outages and load of `lead` earlier.
    pub(crate) fn scenario_before<'a>(&'a self, lead: Time, workload: &'a Workload, trial: Trial) -> Scenario<'a> {
        let start = workload.first_submit() - lead;
        let later = move |outage: Outage| Outage { start: outage.start + lead, end: outage.end + lead, ..outage };
        let load = self
            .load
            .changes(&self.platform, start, trial)
            .map(move |change| LoadChange { time: change.time + lead, ..change });
        Scenario {
            outages: Box::new(self.draw(false, start, trial).map(later)),
            defects: Box::new(self.draw(true, start, trial).map(later)),
            cure: self.cure,
            load: Box::new(load),
            patience: self.patience(start),
            checkpointing: self.checkpointing,
            relative_rates: &self.relative_rates,
            executors: self.executors,
            trial,
            ..Scenario::new(&self.platform, workload)
        }
    }

    /// The outages that a replay beginning at `start` meets if it cures no bad node, sorted by their start.
    pub fn outages(&self, start: Time, trial: Trial) -> impl Iterator<Item = Outage> {
        merge::by_key(
            |outage: &Outage| outage.start,
            [false, true].into_iter().map(move |are_defects| self.draw(are_defects, start, trial)),
        )
    }

    /// Those that one met within `span`, in which it made these `cures`; in no order.
    pub(crate) fn outages_met(
        &self,
        span: &Range<Time>,
        trial: Trial,
        cures: &BTreeMap<NodeId, Time>,
    ) -> impl Iterator<Item = Outage> {
        let within =
            |are_defects| self.draw(are_defects, span.start, trial).take_while(|outage| outage.start < span.end);
        let defects = within(true).filter(|outage| cures.get(&outage.node).is_none_or(|&cured| outage.start <= cured));
        within(false).chain(defects).filter(|outage| outage.end >= span.start)
    }

    fn draw(&self, are_defects: bool, start: Time, trial: Trial) -> impl Iterator<Item = Outage> {
        let sources = self.outages.iter().filter(move |source| source.are_defects() == are_defects);
        merge::by_key(
            |outage: &Outage| outage.start,
            sources.map(move |source| source.draw(&self.platform, start, trial)),
        )
    }

    fn patience(&self, start: Time) -> Patience {
        let nodes = u64::from(self.platform.node_count());
        let load_changes =
            if matches!(self.load, Load::Generated(_) | Load::Sampled(_)) { PATIENCE * nodes } else { u64::MAX };
        let mut patience = Patience { until: start, load_changes, ..Patience::default() };
        let mut is_endless = false;
        for source in &self.outages {
            match source {
                Outages::Recorded(playback) if playback.repeat => {
                    patience.span = patience.span.max(playback.recording.period())
                }
                Outages::Recorded(playback) => {
                    patience.until = patience.until.max(playback.origin + playback.recording.period())
                }
                Outages::Injected(injection) => {
                    patience.until = patience.until.max(
                        start
                            + injection.within
                            + injection.downtime.as_ref().map_or(Time::ZERO, |down| down.mean_span() * 100),
                    )
                }
                Outages::Renewal(renewal) => patience.outages += PATIENCE * renewal.victims.count(&self.platform),
            }
            is_endless |= matches!(source, Outages::Renewal(_)) || patience.span > Time::ZERO;
        }
        Patience { until: if is_endless { patience.until } else { Time::NEVER }, ..patience }
    }
}
