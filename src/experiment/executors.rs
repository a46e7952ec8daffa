//! `[executors]` and `[load]`: how nodes keep in touch with the manager, and what else they do.

use super::distribution::Of;
use super::fields::Fields;
use super::inputs::{Inputs, files_name};
use super::notes::Topic;
use super::workload::Demand;
use super::{failures, reading};
use crate::error::{Error, Result};
use crate::model::{Executors, Heartbeat, LoadChange, NodeId, Platform, Time};
use crate::scenario::{Distribution, Load, LoadModel, Outages, Victims};
use crate::text::{counted, rounded, same_name, units};
use crate::trace::{self, Kind};
use std::path::PathBuf;

pub const KEYS: &[&str] = &["heartbeat", "timeout", "poll", "present", "absent"];
pub const LOAD_KEYS: &[&str] = &[
    "file",
    "files",
    "format",
    "timezone",
    "columns",
    "cpu_available",
    "memory_available",
    "network_available",
    "period",
];

/// With the outages of nodes that leave and join.
pub fn read(
    fields: &mut Fields,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<(Executors, Option<Outages>)> {
    let heartbeat = match (fields.get("heartbeat", units::positive_span)?, fields.get("timeout", units::positive_span)?)
    {
        (None, None) => None,
        (Some(interval), None) => Some(Heartbeat { interval, timeout: fields.assume("timeout", interval * 3) }),
        (None, Some(timeout)) => {
            Some(Heartbeat { interval: fields.assume("heartbeat", timeout.min(Time::SECOND * 5)), timeout })
        }
        (Some(interval), Some(timeout)) if timeout >= interval => Some(Heartbeat { interval, timeout }),
        _ => {
            return Err(fields.blame(
                "timeout",
                Error::new(
                    "`timeout` is shorter than `heartbeat`, so live nodes would be declared dead",
                    "lengthen it",
                ),
            ));
        }
    };
    let executors = Executors { heartbeat, poll: fields.get("poll", units::positive_span)? };
    if !fields.has("present") && !fields.has("absent") {
        return Ok((executors, None));
    }
    let renewal = failures::renewal(fields, ["present", "absent"], Victims::Volunteers, platform, demand)?;
    let (present, absent) = (renewal.uptime.describe_span(), renewal.downtime.describe_span());
    inputs
        .notes
        .add(Topic::Load, format!("a node that is not dedicated stays for {present}, then leaves for {absent}"));
    Ok((executors, Some(Outages::Renewal(renewal))))
}

pub fn read_load(fields: &mut Fields, platform: &Platform, demand: &Demand, inputs: &mut Inputs) -> Result<Load> {
    let paths = fields.files()?;
    if !paths.is_empty() {
        return recorded_load(fields, &paths, platform, demand, inputs);
    }
    let mut shares = [None, None, None];
    for (share, (key, what)) in shares.iter_mut().zip([
        ("cpu_available", "a node's CPU"),
        ("memory_available", "a node's memory"),
        ("network_available", "the bandwidth"),
    ]) {
        *share = Of::Shares.read(fields, key)?;
        share.iter().for_each(|share| {
            inputs.notes.add(
                Topic::Load,
                format!("{} of {what} is available", share.describe(|share| format!("{}%", rounded(100.0 * share)))),
            )
        });
    }
    if shares.iter().all(Option::is_none) {
        fields.finish("without a `cpu_available`, a `memory_available` or a `network_available`")?;
        return Ok(Load::None);
    }
    let [cpu, memory, network] = shares.map(|share| share.unwrap_or(Distribution::Fixed(1.0)));
    let period = Of::Spans.or(fields, "period", "5m")?;
    failures::check_events(fields, "period", f64::from(platform.node_count()) / period.mean(), platform, demand)?;
    Ok(Load::Generated(LoadModel { cpu, memory, network, period }))
}

fn recorded_load(
    fields: &mut Fields,
    paths: &[PathBuf],
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<Load> {
    let reading = reading::read(fields, Kind::Load, demand.timezone.as_ref())?;
    fields.finish("to load that is read from a file")?;
    let (mut changes, mut samples, find) = (Vec::new(), Vec::new(), platform.finder());
    for path in paths {
        let file = inputs.open(path, &reading, trace::read_load)?;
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
            "files",
            Error::new(
                "some files name the platform's nodes, and some are samples of other machines",
                "join files of one kind",
            ),
        ));
    }
    let densest = samples.iter().map(|(period, changes)| changes.len() as f64 / period.secs()).fold(0.0, f64::max);
    failures::check_events(fields, "file", f64::from(platform.node_count()) * densest, platform, demand)?;
    inputs.notes.add(
        Topic::Load,
        format!("{}: the nodes take its {} in turn, repeated", files_name(paths), counted(samples.len(), "host")),
    );
    Ok(Load::Sampled(samples.into()))
}
