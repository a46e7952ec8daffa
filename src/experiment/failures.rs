//! `[failures]`: of nodes, from a file or synthetic; and of the manager and the repository.

use super::distribution::Of;
use super::fields::{Fields, number, share};
use super::inputs::Inputs;
use super::notes::Topic;
use super::recorded;
use super::workload::Demand;
use crate::error::{Error, Result};
use crate::model::{NodeId, Platform, Time};
use crate::scenario::{Injection, Outages, PRESETS, Playback, RateGroup, Reliability, Renewal, Victims, preset};
use crate::text::{counted, rounded, units, word};
use std::sync::Arc;

pub const KEYS: &[&str] = &[
    "file",
    "files",
    "format",
    "timezone",
    "columns",
    "system",
    "kind",
    "reason",
    "except",
    "rate_scale",
    "preset",
    "rack",
    "nodes",
    "repeat",
    "from",
    "to",
    "map",
    "uptime",
    "downtime",
    "start",
    "share",
    "within",
    "manager",
    "repository",
];

/// A replay's cost follows its events, so one that meets more than this would seem to hang.
const MAX_EVENTS: f64 = 1e9;

/// What fails, and a node's mean time between failures.
pub struct Risk {
    pub outages: Vec<Outages>,
    pub mtbf: Option<Time>,
    /// By node: its failure rate over the rate that `mtbf` gives. Empty where all are alike.
    pub relative_rates: Arc<[f64]>,
}

pub fn read(fields: &mut Fields, platform: &Platform, demand: &Demand, inputs: &mut Inputs) -> Result<Risk> {
    let mut outages = Vec::new();
    for (key, service) in [("manager", NodeId::MANAGER), ("repository", NodeId::REPOSITORY)] {
        let Some(mut fields) = fields.table(key, &["uptime", "downtime"])? else { continue };
        let renewal = renewal(&mut fields, ["uptime", "downtime"], Victims::Service(service), platform, demand)?;
        inputs.notes.add(Topic::Failures, format!("the {key} is {}", describe(&renewal)));
        outages.push(Outages::Renewal(renewal));
    }
    let mut rates = Vec::new();
    if let Some(mut fields) = fields.table("rack", &["uptime", "downtime"])? {
        let renewal = renewal(&mut fields, ["uptime", "downtime"], Victims::Racks, platform, demand)?;
        let share = Victims::Racks.count(platform) as f64 / f64::from(platform.node_count());
        if share == 0.0 {
            return Err(fields.blame(
                "uptime",
                Error::new(
                    "the platform has no racks",
                    "set `rack_size` under [platform], or give its nodes a `rack` column",
                ),
            ));
        }
        inputs.notes.add(Topic::Failures, format!("each rack is {}", describe(&renewal)));
        rates.push(reliability(&renewal, share));
        outages.push(Outages::Renewal(renewal));
    }
    let paths = fields.files()?;
    let nodes = if !paths.is_empty() {
        Some(recorded::read(fields, &paths, platform, demand, inputs)?)
    } else if fields.has("uptime") || fields.has("preset") {
        Some(renewing(fields, platform, demand, inputs)?)
    } else if fields.has("share") {
        Some(injected(fields, platform, demand, inputs)?)
    } else {
        None
    };
    fields.finish(if nodes.is_some() {
        "to these failures"
    } else {
        "without a `file`, an `uptime` or a `share`, or a table of its own"
    })?;
    let mut by_node = None;
    if let Some((source, mut reliability)) = nodes {
        // A script says what happens, and is no sample of how often.
        if let Outages::Recorded(playback) = &source
            && playback.stand_ins.is_some()
            && let Some(own_rates) = playback.rates_by_node(platform)
        {
            inputs.notes.extend(Topic::Caution, thin_evidence(playback, &own_rates, platform));
            let of_racks: f64 = rates.iter().filter_map(|rate| rate.mtbf).map(|mtbf| 1.0 / mtbf.secs()).sum();
            let mean = own_rates.iter().sum::<f64>() / own_rates.len() as f64;
            reliability.mtbf = Some(Time::from_secs(1.0 / mean).max(Time::TICK));
            by_node = Some(own_rates.iter().map(|rate| (rate + of_racks) / (mean + of_racks)).collect());
        }
        outages.push(source);
        rates.push(reliability);
    }
    let mtbf = rates
        .iter()
        .filter_map(|rate| rate.mtbf)
        .reduce(|a, b| Time::from_secs(1.0 / (1.0 / a.secs() + 1.0 / b.secs())).max(Time::TICK));
    let relative_rates: Arc<[f64]> = by_node.unwrap_or_default();
    if let Some(mtbf) = mtbf {
        let whole = Time::from_secs(mtbf.secs() / f64::from(platform.node_count()));
        let share: f64 = rates.iter().map(|rate| rate.down).sum();
        let down = rounded(100.0 * share);
        if share > 0.5 && paths.is_empty() {
            let caution = format!(
                "nodes are down {down}% of the time; check the units, as a bare number is seconds and `m` minutes"
            );
            inputs.notes.add(Topic::Caution, caution);
        }
        inputs.notes.add(
            Topic::Rate,
            format!("MTBF {mtbf} a node, {whole} for the platform; a node is down {down}% of the time"),
        );
        for RateGroup { name, relative_rate, .. } in RateGroup::all(&relative_rates, platform) {
            inputs.notes.add(Topic::Rate, format!("MTBF {} on {name}", mtbf.times(1.0 / relative_rate)));
        }
    } else {
        inputs.notes.add(Topic::Failures, "no node fails".into());
    }
    Ok(Risk { outages, mtbf, relative_rates })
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

/// `keys` name the time up and the time down.
pub fn renewal(
    fields: &mut Fields,
    keys: [&'static str; 2],
    victims: Victims,
    platform: &Platform,
    demand: &Demand,
) -> Result<Renewal> {
    let uptime = Of::Spans.read(fields, keys[0])?.ok_or_else(|| fields.missing(keys[0], "\"30d\""))?;
    let downtime = Of::Spans.or(fields, keys[1], "0")?;
    // A volunteer may have yet to join.
    let starts_steady = victims == Victims::Volunteers;
    let renewal = Renewal { victims, uptime, downtime, starts_steady };
    check_events(
        fields,
        keys[0],
        victims.count(platform) as f64 / (renewal.uptime.mean() + renewal.downtime.mean()),
        platform,
        demand,
    )?;
    Ok(renewal)
}

pub fn describe(renewal: &Renewal) -> String {
    format!("up for {}, then down for {}", renewal.uptime.describe_span(), renewal.downtime.describe_span())
}

/// Refuses an endless stream of events that is too dense.
pub fn check_events(fields: &Fields, key: &str, per_second: f64, platform: &Platform, demand: &Demand) -> Result<()> {
    check_count(fields, key, per_second * demand.duration(platform).max(1.0))
}

/// The top level's `warmup`, whose failures count as events too.
pub fn warmup(fields: &mut Fields, platform: &Platform, risk: &Risk) -> Result<Time> {
    let warmup = fields.get("warmup", units::span)?.unwrap_or_default();
    let failures = risk.mtbf.map_or(0.0, |mtbf| warmup.on(platform.node_count()).secs() / mtbf.secs());
    check_count(fields, "warmup", failures).map(|()| warmup)
}

fn check_count(fields: &Fields, key: &str, events: f64) -> Result<()> {
    if events <= MAX_EVENTS {
        return Ok(());
    }
    Err(fields.blame(
        key,
        Error::new(
            "a run would meet over a billion outages or changes of load",
            "check the units: a bare number is seconds",
        ),
    ))
}

fn renewing(
    fields: &mut Fields,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<(Outages, Reliability)> {
    let victims = Victims::Share(fields.get("share", share)?.unwrap_or(1.0));
    let (uptime, downtime) = match fields.get("preset", |text| word(text, PRESETS))?.and_then(preset) {
        Some((uptime, Some(downtime))) if !fields.has("downtime") => (uptime, downtime),
        Some((uptime, _)) => (uptime, Of::Spans.or(fields, "downtime", "0")?),
        None => renewal(fields, ["uptime", "downtime"], victims, platform, demand)
            .map(|renewal| (renewal.uptime, renewal.downtime))?,
    };
    let starts_steady = fields.get("start", |text| word(text, &["up", "steady"]))? == Some("steady");
    let renewal = Renewal { victims, uptime: uptime.scaled(1.0 / rate_scale(fields)?), downtime, starts_steady };
    check_events(
        fields,
        "rate_scale",
        victims.count(platform) as f64 / (renewal.uptime.mean() + renewal.downtime.mean()),
        platform,
        demand,
    )?;
    let (count, nodes) = (victims.count(platform), u64::from(platform.node_count()));
    let who = if count == nodes { "each node".into() } else { format!("each of {}", counted(count, "faulty node")) };
    inputs.notes.add(Topic::Failures, format!("{who} is {}", describe(&renewal)));
    let reliability = reliability(&renewal, count as f64 / nodes as f64);
    Ok((Outages::Renewal(renewal), reliability))
}

/// When `share` of the nodes are its victims. The others add their whole time to the time up.
fn reliability(renewal: &Renewal, share: f64) -> Reliability {
    let cycle = renewal.uptime.mean() + renewal.downtime.mean();
    let mtbf =
        (share > 0.0).then(|| Time::from_secs(renewal.uptime.mean() + cycle * (1.0 / share - 1.0)).max(Time::TICK));
    Reliability { mtbf, down: share * renewal.down_share(), evidence: None }
}

pub fn rate_scale(fields: &mut Fields) -> Result<f64> {
    Ok(fields.get("rate_scale", number(0.001, 1e6))?.unwrap_or(1.0))
}

fn injected(
    fields: &mut Fields,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<(Outages, Reliability)> {
    let share = fields.require("share", share, "0.1")?;
    let within = fields.or(
        "within",
        units::positive_span,
        Time::from_secs(demand.duration(platform)).clamp(Time::TICK, Time::LIMIT),
    )?;
    let downtime = Of::Spans.read(fields, "downtime")?;
    let (count, length) = (
        Victims::Share(share).count(platform),
        downtime.as_ref().map_or_else(|| "good".into(), |downtime| downtime.describe_span()),
    );
    inputs
        .notes
        .add(Topic::Failures, format!("each of {} fails once within {within}, for {length}", counted(count, "node")));
    let share_of_nodes = count as f64 / f64::from(platform.node_count());
    let down = share_of_nodes * downtime.as_ref().map_or(0.5, |downtime| (downtime.mean() / within.secs()).min(0.5));
    let mtbf = (count > 0).then(|| within.times((1.0 - down) / share_of_nodes).max(Time::TICK));
    Ok((Outages::Injected(Injection { share, within, downtime }), Reliability { mtbf, down, evidence: None }))
}
