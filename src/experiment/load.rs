//! `[load]`: what else the nodes do.

use super::demand::Demand;
use super::distribution::Drawn;
use super::fields::Fields;
use super::inputs::{Files, Inputs, files_name};
use super::keys::scalars::{Share, Span};
use super::notes::Topic;
use super::reading::TraceKeys;
use super::renewal::check_events;
use crate::error::{Error, Result};
use crate::model::{LoadChange, NodeId, Platform, Time};
use crate::scenario::{Distribution, Load, LoadModel};
use crate::text::{counted, rounded, same_name};
use crate::trace::{self, Kind};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct LoadKeys {
    #[schemars(flatten)]
    trace: TraceKeys,
    /// The share of a node's CPU that its local users leave
    cpu_available: Drawn<Share>,
    /// The same for its memory
    memory_available: Drawn<Share>,
    /// The same for all bandwidth between nodes
    network_available: Drawn<Share>,
    /// How long the shares last before they are drawn anew
    period: Drawn<Span>,
}

pub fn read(
    fields: &mut Fields,
    keys: &LoadKeys,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<Load> {
    let paths = keys.trace.paths(fields)?;
    if !paths.is_empty() {
        let files = keys.trace.files(fields, paths, Kind::Load, demand.files.as_ref())?;
        fields.finish("to load that is read from a file")?;
        return recorded(fields, &keys.trace, &files, platform, demand, inputs);
    }
    if ![&keys.cpu_available, &keys.memory_available, &keys.network_available].iter().any(|key| key.is_stated()) {
        fields.finish("without a `cpu_available`, a `memory_available` or a `network_available`")?;
        return Ok(Load::None);
    }
    let mut available = |key, what| -> Result<Distribution> {
        let Some(share) = fields.drawn(key)? else { return Ok(Distribution::Fixed(1.0)) };
        let percent = share.describe(|share| format!("{}%", rounded(100.0 * share)));
        inputs.notes.add(Topic::Load, format!("{percent} of {what} is available"));
        Ok(share)
    };
    let cpu = available(&keys.cpu_available, "a node's CPU")?;
    let memory = available(&keys.memory_available, "a node's memory")?;
    let network = available(&keys.network_available, "the bandwidth")?;
    let period = fields.drawn_or(&keys.period, Time::MINUTE * 5)?;
    check_events(fields, &keys.period, f64::from(platform.node_count()) / period.mean(), platform, demand)?;
    Ok(Load::Generated(LoadModel { cpu, memory, network, period }))
}

fn recorded(
    fields: &mut Fields,
    key: &TraceKeys,
    Files { paths, reading }: &Files,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<Load> {
    let mut changes = Vec::new();
    let mut samples = Vec::new();
    let find = platform.finder();
    for path in paths {
        let file = inputs.open(path, reading, trace::read_load)?;
        if let Some(period) = file.period {
            let of_host = |host| {
                file.changes
                    .iter()
                    .copied()
                    .filter(|change| change.node.index() == host && change.time < period)
                    .collect::<Vec<_>>()
            };
            samples.extend(
                (0..file.names.len()).map(|host| (period, of_host(host))).filter(|(_, changes)| !changes.is_empty()),
            );
            continue;
        }
        let undated = || {
            Error::new(
                "the load has dates, and the workload has none",
                "write `time` in seconds on the workload's clock",
            )
            .within(path)
        };
        let origin = if file.dated { demand.origin.epoch.ok_or_else(undated)? } else { Time::ZERO };
        let node = |(name, place): (&String, &String)| {
            find(name)
                .or(same_name(name, "network").then_some(NodeId::NETWORK))
                .ok_or_else(|| Error { place: place.clone(), ..Error::no_node(name, platform) })
        };
        let nodes = file.names.iter().zip(&file.places).map(node).collect::<Result<Vec<_>>>()?;
        changes.extend(file.changes.iter().map(|change| LoadChange {
            time: change.time - origin,
            node: nodes[change.node.index()],
            ..*change
        }));
    }
    if samples.is_empty() {
        inputs.notes.add(Topic::Load, format!("{}: {}", files_name(paths), counted(changes.len(), "change")));
        changes.sort_by_key(|change| change.time);
        return Ok(Load::Recorded(changes.into()));
    }
    if !changes.is_empty() {
        return Err(fields.blame(
            key,
            Error::new(
                "some files name the platform's nodes, and some are samples of other machines",
                "join files of one kind",
            ),
        ));
    }
    let densest = samples.iter().map(|(period, changes)| changes.len() as f64 / period.secs()).fold(0.0, f64::max);
    check_events(fields, key, f64::from(platform.node_count()) * densest, platform, demand)?;
    inputs.notes.add(
        Topic::Load,
        format!("{}: the nodes take its {} in turn, repeated", files_name(paths), counted(samples.len(), "host")),
    );
    Ok(Load::Sampled(samples.into()))
}
