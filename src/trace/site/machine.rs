//! A site's nodes, and which partitions they are in.

use super::conf::Conf;
use super::entry::{Entry, Pair};
use crate::error::{Error, Result, quoted};
use crate::model::{Platform, Time};
use crate::text::{grouped, units};
use crate::trace::formats::hostlist::{HostList, too_many_nodes};
use crate::trace::formats::slurm_resources::{self, MEBIBYTE};
use crate::trace::frame::{Rows, Table};
use crate::trace::native::nodes;
use crate::trace::{Account, Source};
use std::collections::{BTreeSet, HashMap};

#[derive(Clone, PartialEq)]
pub struct Machine {
    /// In Slurm's order, and then those that a what-if adds.
    nodes: Vec<Node>,
    partitions: Vec<Partition>,
    /// How many nodes the real machine has in its partitions.
    pub real_nodes: u32,
}

#[derive(Clone, PartialEq)]
struct Node {
    name: String,
    cores: u32,
    gpus: f64,
    /// Bytes; `None` where it limits no job.
    memory: Option<f64>,
    features: String,
    weight: u32,
}

#[derive(Clone, PartialEq)]
struct Partition {
    name: String,
    is_default: bool,
    time_limit: Option<Time>,
    /// Places in the machine's list.
    nodes: BTreeSet<usize>,
}

impl Machine {
    pub fn of(conf: &Conf) -> Result<Machine> {
        let resources = conf.settings.text(&["SelectTypeParameters"]).to_lowercase();
        let limits_memory = resources.is_empty() || resources.contains("memory");
        let mut nodes = Vec::new();
        for entry in conf.nodes.iter().filter(|entry| !is_future(entry)) {
            let node = Node::of(entry, limits_memory)?;
            nodes.extend(names(entry.peek(&["NodeName"]))?.into_iter().map(|name| Node { name, ..node.clone() }));
            if nodes.len() > Platform::MAX_NODES as usize {
                return Err(too_many_nodes());
            }
        }
        nodes.sort_by_cached_key(|node| natural_order(&node.name));
        nodes.dedup_by(|a, b| a.name == b.name);
        let mut machine = Machine { nodes, partitions: Vec::new(), real_nodes: 0 };
        machine.partitions =
            conf.partitions.iter().map(|entry| machine.partition(entry, conf)).collect::<Result<_>>()?;
        machine.real_nodes = machine.used().len() as u32;
        let real = machine.clone();
        for (place, entry) in conf.partitions.iter().enumerate() {
            machine.change_partition(place, entry, conf)?;
        }
        machine.check_partitions(&real)?;
        Ok(machine)
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Grows or shrinks the default partition, or else the largest, until the machine has `count` nodes.
    pub fn resize(&mut self, count: u32) -> Result<()> {
        if self.partitions.is_empty() {
            let nodes = (0..self.nodes.len()).collect();
            self.partitions.push(Partition { name: String::new(), is_default: true, time_limit: None, nodes });
        }
        let partitions = self.partitions.iter().enumerate();
        let main = partitions
            .max_by_key(|(_, partition)| (partition.is_default, partition.nodes.len()))
            .map_or(0, |(place, _)| place);
        let elsewhere = self.used().len() - self.partitions[main].nodes.len();
        if count as usize <= elsewhere {
            let problem = format!("the site has {} nodes outside its main partition", grouped(elsewhere));
            return Err(Error::new(
                problem,
                "give more than that, or set slurm.partition.NAME.TotalNodes for each partition",
            ));
        }
        let before = self.clone();
        self.resize_partition(main, count as usize - elsewhere);
        self.check_partitions(&before)
    }

    /// Refuses a change that has left a partition with no node, as its jobs would then run anywhere.
    fn check_partitions(&self, before: &Machine) -> Result<()> {
        let mut pairs = self.partitions.iter().zip(&before.partitions);
        let Some((emptied, _)) = pairs.find(|(now, before)| now.nodes.is_empty() && !before.nodes.is_empty()) else {
            return Ok(());
        };
        let problem =
            format!("the what-if takes every node of the partition {} out of the machine", quoted(&emptied.name));
        Err(Error::new(problem, "keep more nodes; to change only which a partition has, list them in its `Nodes`"))
    }

    /// As a table of nodes, with a row for each partition that a node is in.
    pub fn table(&self, source: &Source) -> Result<Table> {
        let mut rows = Rows::new(["name", "partition", "features"], ["cores", "time_limit", "gpus", "memory"]);
        for (place, node) in self.nodes.iter().enumerate() {
            let mut add = |partition: &str, limit: Option<Time>| {
                let figures =
                    [node.cores.into(), limit.map_or(f64::NAN, Time::secs), node.gpus, node.memory.unwrap_or(f64::NAN)];
                rows.push(1, [&node.name, partition, &node.features], figures);
            };
            self.partitions
                .iter()
                .filter(|each| each.nodes.contains(&place))
                .for_each(|each| add(&each.name, each.time_limit));
            if self.partitions.is_empty() {
                add("", None);
            }
        }
        let account = Account { records: self.nodes.len(), ..Account::of(super::FORMAT.name) };
        rows.finish(source, &nodes::SCHEMA, account)
    }

    /// By `platform`'s nodes, or empty if all are alike.
    pub fn weights(&self, platform: &Platform) -> Vec<u32> {
        let weights: HashMap<&str, u32> = self.nodes.iter().map(|node| (node.name.as_str(), node.weight)).collect();
        let all: Vec<u32> = platform.names.iter().map(|name| weights.get(name).copied().unwrap_or(1)).collect();
        if all.iter().all(|&weight| weight == all[0]) { Vec::new() } else { all }
    }

    /// Jobs can have no others.
    fn used(&self) -> BTreeSet<usize> {
        match self.partitions.is_empty() {
            true => (0..self.nodes.len()).collect(),
            false => self.partitions.iter().flat_map(|partition| &partition.nodes).copied().collect(),
        }
    }

    /// As the site has it, with no what-if.
    fn partition(&self, entry: &Entry, conf: &Conf) -> Result<Partition> {
        let stated = entry.pairs().iter().rfind(|pair| !pair.is_what_if && pair.key.eq_ignore_ascii_case("Nodes"));
        Ok(Partition {
            name: entry.peek_text(&["PartitionName"]).into(),
            is_default: entry.flag(&["Default"])?,
            time_limit: entry.minutes(&["MaxTime"])?,
            nodes: stated.map(|pair| self.members(pair, conf)).transpose()?.unwrap_or_default(),
        })
    }

    /// A what-if may list a partition's nodes, or count them.
    fn change_partition(&mut self, place: usize, entry: &Entry, conf: &Conf) -> Result<()> {
        let count = |text: &str| units::count(units::number(text), 1, Platform::MAX_NODES);
        let total = entry.count(&["TotalNodes"])?.filter(|_| entry.is_what_if(&["TotalNodes"]));
        let stated = count(entry.text(&["Nodes"])).ok();
        if let Some(pair) = entry.peek(&["Nodes"]).filter(|pair| pair.is_what_if) {
            match stated {
                Some(count) => self.resize_partition(place, count as usize),
                None => self.partitions[place].nodes = self.members(pair, conf)?,
            }
        }
        if let Some((total, pair)) = total.zip(entry.peek(&["TotalNodes"])) {
            count(&pair.text).map_err(|expected| pair.refuse("TotalNodes", &expected))?;
            self.resize_partition(place, total as usize);
        }
        Ok(())
    }

    /// Takes its last nodes out of the machine, or adds copies of its last to every partition that has that one.
    fn resize_partition(&mut self, place: usize, count: usize) {
        let members = self.partitions[place].nodes.clone();
        for gone in members.iter().skip(count) {
            self.partitions.iter_mut().for_each(|partition| _ = partition.nodes.remove(gone));
        }
        let Some(&model) = members.last() else { return };
        for number in 1..=count.saturating_sub(members.len()) {
            let new = self.nodes.len();
            self.nodes.push(Node {
                name: format!("{}-new{number}", self.partitions[place].name),
                ..self.nodes[model].clone()
            });
            self.partitions
                .iter_mut()
                .filter(|each| each.nodes.contains(&model))
                .for_each(|each| _ = each.nodes.insert(new));
        }
    }

    /// The nodes in a list, which may be `ALL` or name a `NodeSet`.
    fn members(&self, list: &Pair, conf: &Conf) -> Result<BTreeSet<usize>> {
        let places: HashMap<&str, usize> =
            self.nodes.iter().enumerate().map(|(place, node)| (node.name.as_str(), place)).collect();
        let mut members = BTreeSet::new();
        for name in names(Some(list))? {
            if let Some(&place) = places.get(name.as_str()) {
                members.insert(place);
            } else if name.eq_ignore_ascii_case("all") {
                members.extend(0..self.nodes.len());
            } else if let Some(set) = conf.node_sets.iter().find(|set| set.peek_text(&["NodeSet"]) == name) {
                let feature = set.peek_text(&["Feature"]);
                let has_feature =
                    |&place: &usize| self.nodes[place].features.split_terminator(',').any(|own| own == feature);
                members.extend((0..self.nodes.len()).filter(has_feature));
                members.extend(names(set.peek(&["Nodes"]))?.iter().filter_map(|name| places.get(name.as_str())));
            } else if !is_future_node(&name, conf) {
                let fix = "define it in a NodeName line; to add nodes in a what-if, set TotalNodes";
                return Err(list.blame(Error::new(format!("the site has no node {}", quoted(&name)), fix)));
            }
        }
        Ok(members)
    }
}

/// Whether `entry` defines nodes that are yet to be installed.
fn is_future(entry: &Entry) -> bool {
    entry.peek_text(&["State"]).eq_ignore_ascii_case("future")
}

fn is_future_node(name: &str, conf: &Conf) -> bool {
    let future = conf.nodes.iter().filter(|entry| is_future(entry));
    future.flat_map(|entry| names(entry.peek(&["NodeName"])).unwrap_or_default()).any(|own| own == name)
}

impl Node {
    fn of(entry: &Entry, limits_memory: bool) -> Result<Node> {
        let count = |names| Ok(entry.count(names)?.unwrap_or(1));
        let sockets = match entry.count(&["SocketsPerBoard"])? {
            Some(on_each) => on_each.saturating_mul(count(&["Boards"])?),
            None => count(&["Sockets"])?,
        };
        let threads = sockets.saturating_mul(count(&["CoresPerSocket"])?).saturating_mul(count(&["ThreadsPerCore"])?);
        let cores = entry.count(&["CPUEfctv"])?.or(entry.count(&["CPUs", "Procs", "CPUTot"])?).unwrap_or(threads);
        // Slurm gives 1 to a node that states none.
        let mebibytes = entry.number(&["RealMemory"])?.filter(|&mebibytes| mebibytes > 1.0 && limits_memory);
        let kept_back = entry.number(&["MemSpecLimit"])?.unwrap_or(0.0);
        Ok(Node {
            name: String::new(),
            cores,
            gpus: slurm_resources::generic_gpus(entry.text(&["Gres"]), 1.0).max(0.0),
            memory: mebibytes.map(|mebibytes| (mebibytes - kept_back) * MEBIBYTE),
            features: entry.text(&["Features", "Feature", "AvailableFeatures"]).into(),
            weight: count(&["Weight"])?,
        })
    }
}

/// The names in a list such as `c[01-12],g1`.
pub fn names(list: Option<&Pair>) -> Result<Vec<String>> {
    let Some(pair) = list.filter(|pair| !["", "(null)"].contains(&pair.text.trim())) else { return Ok(Vec::new()) };
    let list = HostList::parse(pair.text.trim())
        .ok_or_else(|| pair.refuse(&pair.key, "a list of nodes such as c[01-12],g1"))?;
    list.check().map_err(|error| pair.blame(error))?;
    Ok(list.names().collect())
}

/// Sorts `n9` before `n10`.
fn natural_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let pieces = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    pieces.map(|piece| (if piece[0].is_ascii_digit() { piece.len() } else { 0 }, piece.into())).collect()
}
