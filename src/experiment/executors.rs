//! `[executors]` and `[load]`: how nodes keep in touch with the manager, and what else they do.

use super::distribution::Of;
use super::failures;
use super::fields::Fields;
use super::inputs::{Inputs, file_name};
use super::notes::Topic;
use super::workload::Demand;
use crate::error::{Error, Result};
use crate::model::units::{self, counted, rounded};
use crate::model::{Executors, Heartbeat, Platform, Time};
use crate::scenario::{Distribution, Load, LoadModel, Outages, Victims};
use crate::trace;

pub const KEYS: &[&str] = &["heartbeat", "timeout", "poll", "present", "absent"];
pub const LOAD_KEYS: &[&str] = &["file", "cpu_available", "memory_available", "network_available", "period"];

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
    if let Some(path) = fields.file("file")? {
        fields.finish("to load that is read from a file")?;
        let changes = inputs.open(&path, |source| trace::read_load(source, platform, demand.origin.epoch))?;
        inputs.notes.add(Topic::Load, format!("{}: {}", file_name(&path), counted(changes.len(), "change")));
        return Ok(Load::Recorded(changes.into()));
    }
    let mut shares = [None; 3];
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
    if shares == [None; 3] {
        fields.finish("without a `cpu_available`, a `memory_available` or a `network_available`")?;
        return Ok(Load::None);
    }
    let [cpu, memory, network] = shares.map(|share| share.unwrap_or(Distribution::Fixed(1.0)));
    let period = Of::Spans.or(fields, "period", "5m")?;
    failures::check_events(fields, "period", f64::from(platform.node_count()) / period.mean(), platform, demand)?;
    Ok(Load::Generated(LoadModel { cpu, memory, network, period }))
}
