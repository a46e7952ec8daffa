//! The nodes table, as a platform; and finding nodes by their names.

use crate::error::{Error, Result};
use crate::model::{Node, NodeId, Platform, units};
use crate::trace::frame::{self, Field, Schema, Table};
use crate::trace::{Account, Source};
use std::collections::HashMap;

const SCHEMA: Schema = Schema {
    table: "nodes",
    fields: &[
        Field::text("name", &["node", "node_name", "host", "hostname", "id"]).required(),
        Field::number("cores", &["cpus", "ncpus", "procs", "processors", "num_cores"]),
        Field::number("speed", &["mips"]),
        Field::text("site", &[]),
        Field::text("dedicated", &[]),
    ],
};

/// `usual` fills the cells that the table leaves out.
pub fn read_nodes(source: &Source, usual: Node) -> Result<(Account, Platform)> {
    let mut table = frame::read(source, &SCHEMA)?;
    let names = table.text("name")?;
    let names = table.names("name", &names)?;
    table.distinct(&names, None)?;
    let cores = table.optional("cores", |cores| units::count(cores, 1, Platform::MAX_CORES))?;
    let speeds = table.optional("speed", units::speed)?;
    let (dedicated, sites) =
        (table.parsed("dedicated", units::flag)?, table.parsed("site", |text| Ok(text.to_owned()))?);
    let mut numbers = HashMap::new();
    let node = |row: usize| {
        let next = numbers.len() as u32;
        let site = *numbers.entry(sites.get(row)).or_insert(next);
        let (cores, speed) = (cores.get(row).copied().flatten(), speeds.get(row).copied().flatten());
        let dedicated = dedicated.get(row).copied().flatten().unwrap_or(usual.dedicated);
        (1, Node { cores: cores.unwrap_or(usual.cores), speed: speed.unwrap_or(usual.speed), site, dedicated })
    };
    let refused =
        |limits| Error::new("the platform is empty or too large", format!("list {limits}")).within(&table.path);
    let mut platform = Platform::new((0..table.rows()).map(node)).map_err(refused)?;
    platform.names = names.into_iter().collect();
    Ok((table.account, platform))
}

/// The node, or one of `services`, that each row of `table` names.
pub fn column(table: &Table, platform: &Platform, services: &[(&str, NodeId)]) -> Result<Vec<NodeId>> {
    let (find, names) = (platform.finder(), table.text("node")?);
    let service = |name| services.iter().find(|(service, _)| units::same_name(service, name)).map(|&(_, id)| id);
    let node = |(row, name)| {
        find(name).or_else(|| service(name)).ok_or_else(|| table.blame(row, Error::no_node(name, platform)))
    };
    table.names("node", &names)?.into_iter().enumerate().map(node).collect()
}
