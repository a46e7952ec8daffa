//! The nodes table, as a platform; and finding nodes by their names.

use crate::error::{Error, Result};
use crate::model::{Node, NodeGroups, NodeId, Platform, Time};
use crate::text::{units, word};
use crate::trace::frame::{Cells, Field, Schema, Table, cell};
use crate::trace::{Account, Kind, Source, formats};
use std::collections::{BTreeMap, HashMap, HashSet};

pub const SCHEMA: Schema = Schema {
    table: "nodes",
    fields: &[
        Field::text("name", &["node", "node_name", "host", "hostname", "id"]).required(),
        Field::number("cores", &["cpus", "ncpus", "procs", "processors", "num_cores"]),
        Field::number("speed", &["mips"]),
        Field::number("gpus", &["ngpus", "num_gpus"]).unguarded(),
        Field::number("memory", &["mem"]).unguarded(),
        Field::text("features", &[]).unguarded(),
        Field::text("site", &[]),
        Field::text("dedicated", &[]),
        Field::text("rack", &[]),
        Field::text("partition", &[]),
        Field::number("time_limit", &["timelimit"]),
    ],
};

/// The longest that a job may run, for each partition that has a limit.
pub type TimeLimits = BTreeMap<String, Time>;

/// What a nodes table holds.
pub struct NodesFile {
    pub platform: Platform,
    pub time_limits: TimeLimits,
}

/// What the user gave for the nodes of which a table does not say it.
#[derive(Clone, Copy, Default)]
pub struct NodeDefaults {
    pub cores: Option<u32>,
    pub speed: Option<f64>,
    pub gpus: u32,
    pub memory: u64,
}

/// A node in several partitions has a row for each.
pub fn read_nodes(source: &Source, defaults: NodeDefaults, partition: Option<&str>) -> Result<(Account, NodesFile)> {
    from_table(table(source)?, defaults, partition)
}

pub fn from_table(mut table: Table, defaults: NodeDefaults, partition: Option<&str>) -> Result<(Account, NodesFile)> {
    let names = table.text("name")?;
    let partitions = table.text("partition")?;
    let names = table.names("name", &names)?;
    table.distinct(&names, partitions.as_ref())?;
    let cores = table.optional("cores", |cores| units::count(cores, 1, Platform::MAX_CORES))?;
    let speeds = table.optional("speed", units::speed)?;
    if defaults.cores.is_none() {
        refuse_gaps(&table, "cores", &cores)?;
    }
    // Beside speeds in MIPS or flop, a speed of 1 cannot be what was meant.
    if defaults.speed.is_none() && speeds.iter().flatten().any(|&speed| speed > 10.0) {
        refuse_gaps(&table, "speed", &speeds)?;
    }
    let gpus = table.numbers("gpus", |gpus| units::count(gpus, 0, Platform::MAX_NODE_GPUS))?;
    let memory = table.quantities("memory", units::size, units::bytes)?;
    let dedicated = table.parsed("dedicated", units::flag)?;
    let sites = numbered(&table, "site")?;
    let racks = numbered(&table, "rack")?;
    let node = |row: usize| Node {
        cores: cell(&cores, row).or(defaults.cores).unwrap_or(1),
        gpus: cell(&gpus, row).unwrap_or(defaults.gpus),
        memory: cell(&memory, row).unwrap_or(defaults.memory),
        speed: cell(&speeds, row).or(defaults.speed).unwrap_or(1.0),
        site: cell(&sites, row).unwrap_or(0),
        rack: cell(&racks, row),
        dedicated: cell(&dedicated, row).unwrap_or(false),
    };
    let partitions = lists(&table, "partition")?;
    let features = lists(&table, "features")?;
    let is_chosen = |row: usize| {
        let listed = partitions.get(row).and_then(Option::as_ref);
        partition.zip(listed).is_none_or(|(wanted, listed)| listed.iter().any(|name| name == wanted))
    };
    let mut seen = HashSet::new();
    let rows: Vec<usize> = (0..table.rows()).filter(|&row| is_chosen(row) && seen.insert(names[row])).collect();
    let refused = |limits| {
        Error::new(
            partition.map_or("the platform is empty or too large".into(), |name| {
                format!("has no node in the partition `{name}`, or too many")
            }),
            format!("list {limits}"),
        )
        .within(&table.path)
    };
    let mut platform = Platform::new(rows.iter().map(|&row| (1, node(row)))).map_err(refused)?;
    platform.names = rows.iter().map(|&row| names[row]).collect();
    let ids: Vec<Option<NodeId>> = names.iter().copied().map(platform.finder()).collect();
    platform.partitions = groups(&ids, &partitions, true);
    platform.features = groups(&ids, &features, false);
    let time_limits = time_limits(&table)?;
    Ok((table.account, NodesFile { platform, time_limits }))
}

/// The names in each cell of a column, which commas or semicolons separate.
fn lists(table: &Table, name: &str) -> Result<Cells<Vec<String>>> {
    table.parsed(name, |text| Ok(text.split([',', ';']).map(|name| name.trim().to_owned()).collect()))
}

/// The nodes whose rows list each name. With `unlisted_in_all`, a row that lists none is in every group.
fn groups(nodes: &[Option<NodeId>], lists: &Cells<Vec<String>>, unlisted_in_all: bool) -> NodeGroups {
    let mut groups = BTreeMap::<String, Vec<NodeId>>::new();
    let mut unlisted = Vec::new();
    for (node, names) in nodes.iter().zip(lists).filter_map(|(node, names)| Some(((*node)?, names))) {
        names.iter().flatten().for_each(|name| groups.entry(name.clone()).or_default().push(node));
        unlisted.extend((unlisted_in_all && names.is_none()).then_some(node));
    }
    for nodes in groups.values_mut() {
        nodes.extend(&unlisted);
        nodes.sort_unstable();
        nodes.dedup();
    }
    groups.into()
}

fn refuse_gaps<T>(table: &Table, name: &str, cells: &Cells<T>) -> Result<()> {
    let Some(row) = cells.iter().position(Option::is_none) else { return Ok(()) };
    let fix = format!("fill it in, or set `{name}` under [platform] for the nodes that lack it");
    Err(table.blame(row, Error::new(format!("the node's `{name}` is not given"), fix)))
}

fn time_limits(table: &Table) -> Result<TimeLimits> {
    let partitions = table.strings("partition")?;
    let limits = table.quantities("time_limit", limit_secs, |secs| match secs {
        f64::INFINITY => Ok(None),
        _ => units::seconds(secs).map(Some),
    })?;
    Ok(partitions.into_iter().zip(limits).filter_map(|(partition, limit)| partition.zip(limit.flatten())).collect())
}

fn limit_secs(text: &str) -> f64 {
    if word(text, &["infinite", "unlimited"]).is_ok() { f64::INFINITY } else { units::secs(text) }
}

fn table(source: &Source) -> Result<Table> {
    formats::read(source, formats::PLATFORMS)?.map_or_else(|| Kind::Platform.table(source), Ok)
}

/// Each row's node, and its partition if it has one.
pub fn read_partitions(source: &Source, platform: &Platform) -> Result<Vec<(NodeId, Option<String>)>> {
    let table = table(source)?;
    let find = platform.finder();
    let names = table.text("name")?;
    let partitions = table.strings("partition")?;
    let row = |(row, name)| Some((find(name)?, partitions.get(row).cloned().flatten()));
    Ok(table.names("name", &names)?.into_iter().enumerate().filter_map(row).collect())
}

/// Numbers the column's names as they first come.
fn numbered(table: &Table, name: &str) -> Result<Cells<u32>> {
    let mut numbers = HashMap::new();
    let mut number = |name: String| {
        let next = numbers.len() as u32;
        *numbers.entry(name).or_insert(next)
    };
    Ok(table.strings(name)?.into_iter().map(|name| name.map(&mut number)).collect())
}

/// The node that each row of `table` names.
pub fn column(table: &Table, platform: &Platform) -> Result<Vec<NodeId>> {
    let find = platform.finder();
    let names = table.text("node")?;
    let node = |(row, name)| find(name).ok_or_else(|| table.blame(row, Error::no_node(name, platform)));
    table.names("node", &names)?.into_iter().enumerate().map(node).collect()
}
