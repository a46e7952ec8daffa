//! The load table: what a node's local users leave of it.

use crate::error::{Error, Result};
use crate::model::{LoadChange, NodeId, Time};
use crate::text::units;
use crate::trace::formats::{self, planetlab};
use crate::trace::frame::{Field, Schema, cell};
use crate::trace::{Account, Kind, Source};
use std::collections::HashMap;

pub const SCHEMA: Schema = Schema {
    table: "load",
    fields: &[
        Field::text("node", &["node_name", "host", "hostname"]).required(),
        Field::number("time", &["start"]).required(),
        Field::number("cpu_available", &[]),
        Field::number("memory_available", &[]),
        Field::number("log_period", &[]),
    ],
};

#[derive(Clone, Debug)]
pub struct LoadFile {
    /// In order of time. Their nodes index `names`.
    pub changes: Vec<LoadChange>,
    pub names: Vec<String>,
    /// Where each name first stands.
    pub places: Vec<String>,
    pub dated: bool,
    /// For a sample of some other machines' load: how long it is, after which it repeats.
    pub period: Option<Time>,
}

pub fn read_load(source: &Source) -> Result<(Account, LoadFile)> {
    if let Some(shares) = formats::read(source, formats::LOADS)? {
        let changes = (0..)
            .zip(&shares)
            .map(|(step, &cpu)| LoadChange { time: planetlab::STEP * step, node: NodeId(0), cpu, memory: 1.0 })
            .collect();
        let period = Some(planetlab::STEP * shares.len() as i64);
        let name = source.path.file_name().unwrap_or_default().display().to_string();
        return Ok((
            Account { records: shares.len(), ..Account::of("PlanetLab") },
            LoadFile { changes, places: vec![name.clone()], names: vec![name], dated: false, period },
        ));
    }
    let table = Kind::Load.table(source)?;
    if !table.has("cpu_available") && !table.has("memory_available") {
        return Err(Error::new(
            "there is no `cpu_available` or `memory_available` column",
            "add one, with shares from 0 to 1",
        )
        .within(&table.path));
    }
    let times = table.instants("time")?;
    let nodes = table.text("node")?;
    let nodes = table.names("node", &nodes)?;
    let mut rows: Vec<_> = table.filled("time", times.cells)?.into_iter().zip(0..).collect();
    rows.sort_unstable();

    let [cpu, memory] =
        ["cpu_available", "memory_available"].map(|name| table.quantities(name, units::fraction, units::share));
    let period =
        table.spans("log_period", units::seconds)?.into_iter().flatten().max().filter(|&period| period > Time::ZERO);
    let cpu = cpu?;
    let memory = memory?;
    let mut last = HashMap::new();
    let mut file = LoadFile { changes: Vec::new(), names: Vec::new(), places: Vec::new(), dated: times.dated, period };
    for (time, row) in rows {
        let change = last.entry(nodes[row]).or_insert_with(|| {
            file.names.push(nodes[row].into());
            file.places.push(table.place(row));
            LoadChange { time, node: NodeId(file.names.len() as u32 - 1), cpu: 1.0, memory: 1.0 }
        });
        // An empty cell keeps what the node had.
        *change = LoadChange {
            time,
            cpu: cell(&cpu, row).unwrap_or(change.cpu),
            memory: cell(&memory, row).unwrap_or(change.memory),
            ..*change
        };
        file.changes.push(*change);
    }
    Ok((table.account, file))
}
