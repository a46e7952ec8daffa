//! The nodes table, as a platform.

use super::schema::{Field, Schema};
use super::{Account, Source};
use crate::error::{Error, Result};
use crate::model::{Node, Platform, units};
use std::sync::Arc;

const SCHEMA: Schema = Schema {
    table: "nodes",
    fields: &[
        Field::text("name", &["node", "node_name", "host", "hostname", "id"]).required(),
        Field::number("cores", &["cpus", "ncpus", "procs", "processors", "num_cores"]),
        Field::number("speed", &["mips"]),
    ],
};

#[derive(Debug)]
pub struct NodesFile {
    pub platform: Arc<Platform>,
    pub account: Account,
}

/// `usual` fills the cells that the table leaves out.
pub fn read_nodes(source: &Source, usual: Node) -> Result<NodesFile> {
    let mut table = super::native(source, &SCHEMA)?;
    let names = table.text("name")?;
    let names = table.names("name", &names)?;
    table.distinct(&names)?;
    let cores = table.optional("cores", |cores| units::count(cores, 1, Platform::MAX_CORES))?;
    let speeds = table.optional("speed", units::speed)?;
    let node = |row: usize| Node {
        cores: cores.get(row).copied().flatten().unwrap_or(usual.cores),
        speed: speeds.get(row).copied().flatten().unwrap_or(usual.speed),
    };
    let refused =
        |limits| Error::new("the platform is empty or too large", format!("list {limits}")).within(&table.path);
    let mut platform = Platform::new((0..table.rows()).map(|row| (1, node(row)))).map_err(refused)?;
    platform.names = names.into_iter().collect();
    Ok(NodesFile { platform: Arc::new(platform), account: table.account })
}
