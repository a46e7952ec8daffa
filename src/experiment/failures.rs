//! `[failures]`: of nodes, from a file or synthetic; of racks; and of the manager and the repository.

use super::bad_nodes::{self, BadKeys};
use super::demand::Demand;
use super::distribution::Drawn;
use super::fields::Fields;
use super::inputs::Inputs;
use super::keys::scalars::{Factor, RateScale, Span, Text};
use super::keys::{Key, Slot};
use super::notes::{Notes, Topic};
use super::recorded::{self, RecordedKeys};
use super::renewal;
use super::synthetic::{self, SyntheticKeys};
use crate::error::{Error, Result};
use crate::model::{Cure, NodeId, Platform, Time};
use crate::scenario::{Outages, Playback, RateGroup, Reliability, Renewal, Victims};
use crate::text::{counted, rounded};
use schemars::JsonSchema;
use serde::Deserialize;
use std::sync::Arc;

#[derive(Deserialize, JsonSchema)]
pub struct FailureKeys {
    /// What tables and charts call this one, in a list of several
    name: Key<Text>,
    #[schemars(flatten)]
    recorded: RecordedKeys,
    #[schemars(flatten)]
    synthetic: SyntheticKeys,
    #[schemars(flatten)]
    scales: ScaleKeys,
    /// A share of the nodes that fail more often
    bad: Slot<BadKeys>,
    /// Failures of each whole rack
    rack: Slot<CycleKeys>,
    /// Failures of the manager
    manager: Slot<CycleKeys>,
    /// Failures of the checkpoint repository
    repository: Slot<CycleKeys>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ScaleKeys {
    /// Failures come this many times as often, and last as long
    pub rate_scale: Key<RateScale>,
    /// Repairs take this many times as long
    pub repair_scale: Key<Factor>,
}

#[derive(Deserialize, JsonSchema)]
struct CycleKeys {
    /// The time to its next failure
    uptime: Drawn<Span>,
    /// The time to repair it
    downtime: Drawn<Span>,
}

impl CycleKeys {
    fn read(&self, fields: &mut Fields, victims: Victims, platform: &Platform, demand: &Demand) -> Result<Renewal> {
        renewal::read(fields, &self.uptime, &self.downtime, victims, platform, demand)
    }
}

/// What fails, and a node's mean time between failures.
pub struct Risk {
    pub outages: Vec<Outages>,
    pub cure: Option<Cure>,
    pub mtbf: Option<Time>,
    /// By node: its failure rate over the rate that `mtbf` gives. Empty where all are alike.
    pub relative_rates: Arc<[f64]>,
    /// The share of a node's failures that are of its whole rack.
    pub rack_share: f64,
}

pub fn read(
    fields: &mut Fields,
    keys: &FailureKeys,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<Risk> {
    fields.get(&keys.name);
    let mut outages = Vec::new();
    for (key, service) in [(&keys.manager, NodeId::MANAGER), (&keys.repository, NodeId::REPOSITORY)] {
        let Some(cycle) = fields.table(key) else { continue };
        let renewal = cycle.read(fields, Victims::Service(service), platform, demand)?;
        inputs.notes.add(Topic::Failures, format!("the {} is {}", key.as_ref(), renewal::describe(&renewal)));
        outages.push(Outages::Renewal(renewal));
    }
    let mut rates = Vec::new();
    if let Some(cycle) = fields.table(&keys.rack) {
        let mut renewal = cycle.read(fields, Victims::Racks, platform, demand)?;
        renewal.downtime = renewal.downtime.scaled(fields.get(&keys.scales.repair_scale).unwrap_or(1.0));
        let share = Victims::Racks.count(platform) as f64 / f64::from(platform.node_count());
        if share == 0.0 {
            let fix = "set `rack_size` under [platform], or give its nodes a `rack` column";
            return Err(fields.blame(&cycle.uptime, Error::new("the platform has no racks", fix)));
        }
        inputs.notes.add(Topic::Failures, format!("each rack is {}", renewal::describe(&renewal)));
        rates.push(renewal::reliability(&renewal, share));
        outages.push(Outages::Renewal(renewal));
    }

    let of_racks: f64 = rates.iter().filter_map(|rate| rate.mtbf).map(|mtbf| 1.0 / mtbf.secs()).sum();

    let from_file = recorded::read(fields, &keys.recorded, &keys.scales, platform, demand, inputs)?;
    let is_synthetic = from_file.is_none();
    let of_nodes = match from_file {
        None => synthetic::read(fields, &keys.synthetic, &keys.scales, platform, demand, inputs)?,
        from_file => from_file,
    };
    let mut cure = None;
    if let Some((Outages::Renewal(ordinary), _)) = &of_nodes
        && let Some(bad) = fields.table(&keys.bad)
    {
        let defects = bad_nodes::read(fields, bad, ordinary, platform, demand, &mut inputs.notes)?;
        rates.push(defects.reliability);
        outages.push(Outages::Renewal(defects.renewal));
        cure = defects.cure;
    }
    fields.finish(match of_nodes {
        Some(_) => "to these failures",
        None => "without a `file`, an `uptime` or a `share`, or a table of its own",
    })?;

    let mut relative_rates = Arc::default();
    if let Some((source, mut reliability)) = of_nodes {
        if let Outages::Recorded(playback) = &source
            && playback.is_sample()
            && let Some(own_rates) = playback.rates_by_node(platform)
        {
            inputs.notes.extend(Topic::Caution, thin_evidence(playback, &own_rates, platform));
            let mean = own_rates.iter().sum::<f64>() / own_rates.len() as f64;
            reliability.mtbf = Some(Time::from_secs(1.0 / mean).max(Time::TICK));
            relative_rates = own_rates.iter().map(|rate| (rate + of_racks) / (mean + of_racks)).collect();
        }
        outages.push(source);
        rates.push(reliability);
    }
    let combined = |a: Time, b: Time| Time::from_secs(1.0 / (1.0 / a.secs() + 1.0 / b.secs())).max(Time::TICK);
    let mtbf = rates.iter().filter_map(|rate| rate.mtbf).reduce(combined);
    let rack_share = mtbf.map_or(0.0, |mtbf| (of_racks * mtbf.secs()).min(1.0));
    let risk = Risk { outages, cure, mtbf, relative_rates, rack_share };
    describe(&risk, rates.iter().map(|rate| rate.down).sum(), is_synthetic, platform, &mut inputs.notes);
    Ok(risk)
}

/// A node is down for the share `down` of the time.
fn describe(risk: &Risk, down: f64, is_synthetic: bool, platform: &Platform, notes: &mut Notes) {
    let Some(mtbf) = risk.mtbf else { return notes.add(Topic::Failures, "no node fails".into()) };
    let whole = Time::from_secs(mtbf.secs() / f64::from(platform.node_count()));
    let percent = rounded(100.0 * down);
    if down > 0.5 && is_synthetic {
        let caution = format!(
            "nodes are down {percent}% of the time; check the units, as a bare number is seconds and `m` minutes"
        );
        notes.add(Topic::Caution, caution);
    }
    notes.add(
        Topic::Rate,
        format!("MTBF {mtbf} a node, {whole} for the platform; a node is down {percent}% of the time"),
    );
    for RateGroup { name, relative_rate, .. } in RateGroup::all(&risk.relative_rates, platform) {
        notes.add(Topic::Rate, format!("MTBF {} on {name}", mtbf.times(1.0 / relative_rate)));
    }
}

/// A log with enough failures in all may have too few on some kind of node.
fn thin_evidence(playback: &Playback, rates: &[f64], platform: &Platform) -> Vec<String> {
    let caution = |RateGroup { name, relative_rate, .. }| {
        let failures = playback.failures_on(|node| rates[node.index()] == relative_rate);
        (failures < Reliability::ENOUGH).then(|| {
            format!(
                "the failure log has only {} on {name}, too few to support a conclusion about checkpoints there",
                counted(failures, "failure")
            )
        })
    };
    RateGroup::all(rates, platform).into_iter().filter_map(caution).collect()
}

/// The top level's `warmup`, whose failures count as events too.
pub fn warmup(fields: &mut Fields, key: &Key<Span>, platform: &Platform, risk: &Risk) -> Result<Time> {
    let warmup = fields.get(key).unwrap_or_default();
    let failures = risk.mtbf.map_or(0.0, |mtbf| warmup.on(platform.node_count()).secs() / mtbf.secs());
    renewal::check_count(fields, key, failures).map(|()| warmup)
}
