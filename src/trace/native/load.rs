//! The load table: what a node's local users leave of it.

use super::nodes;
use crate::error::{Error, Result};
use crate::model::{LoadChange, NodeId, Platform, Time, units};
use crate::trace::frame::{self, Field, Schema};
use crate::trace::{Account, Source};
use std::collections::HashMap;

const SCHEMA: Schema = Schema {
    table: "load",
    fields: &[
        Field::text("node", &["node_name", "host", "hostname"]).required(),
        Field::number("time", &["start"]).required(),
        Field::number("cpu_available", &[]),
        Field::number("memory_available", &[]),
    ],
};

/// The changes in order of time, on the clock of a workload whose time 0 is the Unix time `epoch`.
pub fn read_load(source: &Source, platform: &Platform, epoch: Option<Time>) -> Result<(Account, Vec<LoadChange>)> {
    let table = frame::read(source, &SCHEMA)?;
    if !table.has("cpu_available") && !table.has("memory_available") {
        return Err(Error::new(
            "there is no `cpu_available` or `memory_available` column",
            "add one, with shares from 0 to 1",
        )
        .within(&table.path));
    }
    let times = table.instants("time")?;
    let undated = || {
        table.blame(
            0,
            Error::new(
                "the load has dates, and the workload has none",
                "write `time` in seconds on the workload's clock",
            ),
        )
    };
    let origin = if times.dated { epoch.ok_or_else(undated)? } else { Time::ZERO };
    let nodes = nodes::column(&table, platform, &[("network", NodeId::NETWORK)])?;
    let mut rows: Vec<_> = table.filled("time", times.cells)?.into_iter().zip(0..).collect();
    rows.sort_unstable();

    let [cpu, memory] =
        ["cpu_available", "memory_available"].map(|name| table.quantities(name, units::fraction, units::share));
    let (cpu, memory, mut last) = (cpu?, memory?, HashMap::new());
    let change = |(time, row): (Time, usize)| {
        // An empty cell keeps what the node had.
        let shares: &mut (f64, f64) = last.entry(nodes[row]).or_insert((1.0, 1.0));
        *shares = (
            cpu.get(row).copied().flatten().unwrap_or(shares.0),
            memory.get(row).copied().flatten().unwrap_or(shares.1),
        );
        LoadChange { time: time - origin, node: nodes[row], cpu: shares.0, memory: shares.1 }
    };
    Ok((table.account, rows.into_iter().map(change).collect()))
}
