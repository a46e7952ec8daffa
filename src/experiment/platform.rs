//! `[platform]`: a count of nodes, a nodes table, or the machine in the workload's header.

use super::demand::Demand;
use super::fields::Fields;
use super::inputs::{Inputs, file_name};
use super::keys::Key;
use super::keys::scalars::{Bandwidth, Cores, Count, Nodes, Share, Size, Speed, Text};
use super::notes::Topic;
use super::reading::LayoutKeys;
use super::what_ifs::Twin;
use super::{resources, site};
use crate::error::{Error, Result, quoted};
use crate::model::{CoreTime, Network, Node, NodeId, Platform, Time};
use crate::text::{counted, rounded};
use crate::trace::{self, Kind, Machine, NodeDefaults, NodesFile, Origin, TimeLimits};
use schemars::JsonSchema;
use serde::Deserialize;
use std::sync::Arc;

#[derive(Deserialize, JsonSchema)]
pub struct PlatformKeys {
    /// How many
    nodes: Key<Nodes>,
    /// For each node
    cores: Key<Cores>,
    /// For each node
    gpus: Key<Count<0, { Platform::MAX_NODE_GPUS }>>,
    /// For each node
    memory: Key<Size>,
    /// A job's run time is divided by it
    speed: Key<Speed>,
    /// Speeds rise evenly from the first node to this at the last
    max_speed: Key<Speed>,
    /// Splits the nodes evenly into this many sites
    sites: Key<Nodes>,
    /// The share of nodes, from the first, that never poll, leave or carry synthetic load
    dedicated: Key<Share>,
    /// A nodes table or the output of sinfo, in place of `nodes`
    file: Key<Text>,
    #[schemars(flatten)]
    layout: LayoutKeys,
    /// Nodes to a rack
    rack_size: Key<Nodes>,
    /// Between the nodes of a site, and to the user
    bandwidth: Key<Bandwidth>,
    /// Between sites
    wan_bandwidth: Key<Bandwidth>,
}

/// With the time limits of the partitions that its file states.
pub fn read(
    fields: &mut Fields,
    keys: &PlatformKeys,
    twin: Option<&Twin>,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<(Arc<Platform>, TimeLimits)> {
    let mut limits = TimeLimits::new();
    let local = fields.get(&keys.bandwidth);
    let network = Network { local, wide: fields.get(&keys.wan_bandwidth).or(local) };
    let cores = fields.get(&keys.cores);
    let stated_speed = fields.get(&keys.speed);
    let gpus = fields.get(&keys.gpus).unwrap_or(0);
    let memory = fields.get(&keys.memory).unwrap_or(0);
    let usual = Node { gpus, memory, ..Node::new(cores.unwrap_or(1), stated_speed.unwrap_or(1.0)) };
    let defaults = NodeDefaults { cores, speed: stated_speed, gpus, memory };
    let of_site = twin
        .filter(|_| !keys.file.is_stated())
        .map(|twin| of_site(fields, keys, twin, defaults, demand))
        .transpose()?
        .flatten();
    let is_unstated =
        of_site.is_none() && !keys.nodes.is_stated() && !keys.file.is_stated() && demand.origin.machine.is_none();
    let used = demand.file.as_ref().filter(|_| is_unstated).map(|file| file.platform()).transpose()?.flatten();
    let (mut platform, origin) = if let Some(path) = fields.file(&keys.file)? {
        let reading = keys.layout.reading(fields, Kind::Platform)?;
        let mut read =
            |partition| inputs.open(&path, &reading, |source| trace::read_nodes(source, defaults, partition));
        let mut file = read(demand.partition.as_deref())?;
        if demand.partition.is_some() {
            file.platform.whole = Some(Arc::new(read(None)?.platform));
        }
        limits = file.time_limits;
        inputs.notes.extend(Topic::Caution, lacking_nodes(demand, &file.platform, &file_name(&path))?);
        (file.platform, format!(", from {}", file_name(&path)))
    } else if let Some(file) = of_site {
        limits = file.time_limits;
        if twin.is_some_and(|twin| twin.is_real) && !keys.nodes.is_stated() {
            inputs.notes.extend(Topic::Caution, lacking_nodes(demand, &file.platform, "the site")?);
        }
        (file.platform, ", from the site".into())
    } else if let Some(used) = used {
        let platform = used
            .with_nodes(|_, node| Node { cores: cores.unwrap_or(node.cores), ..usual })
            .map_err(|limits| too_large(fields, keys, &limits))?;
        (platform, ", as far as the log's jobs used them; `sinfo --all --Node` gives the whole machine".into())
    } else if is_unstated && demand.file.as_ref().is_some_and(|file| file.has_cut_lists()) {
        let fix = "export the jobs again with --parsable2, or give the output of sinfo with --platform";
        return Err(fields
            .blame(&keys.nodes, Error::new("sacct cut lists of nodes short, so they do not show the machine", fix)));
    } else {
        let speed = stated_speed.unwrap_or_else(|| fields.assume(&keys.speed, 1.0));
        (
            counted_out(fields, keys, cores, Node { speed, ..usual }, demand.origin.machine)?,
            if keys.nodes.is_stated() { "" } else { ", from the workload's header" }.into(),
        )
    };
    if let Some(size) = fields.get(&keys.rack_size) {
        platform = platform
            .with_nodes(|id, node| Node { rack: Some(id.0 / size), ..node })
            .map_err(|limits| too_large(fields, keys, &limits))?;
    }
    fields.finish(if keys.file.is_stated() { "beside `file`, which lists the nodes" } else { "to this platform" })?;
    platform.network = network;
    if let Some(log) = &demand.file {
        platform = resources::reconcile(platform, log, &mut inputs.notes)?;
    }
    inputs.notes.add(Topic::Platform, format!("{}{origin}", describe(&platform)));
    if let Some(twin) = twin {
        let mut site = site::rules_on(twin, &platform, demand, inputs)?;
        site.real_nodes = Some(twin.machine.real_nodes).filter(|&nodes| nodes > 0 && !keys.file.is_stated());
        site.is_real = twin.is_real
            && (!keys.nodes.is_stated() || site.real_nodes.is_none_or(|nodes| nodes == platform.node_count()));
        platform.site = Some(Arc::new(site));
    }
    if !demand.origin.in_flop {
        return Ok((Arc::new(platform), limits));
    }
    if platform.speeds().1 == 1.0 && demand.longest > Time::SECOND {
        let error = Error::new(
            "the workflow's sizes are flop, and the platform's speed is 1",
            "give it in flop a second, as in speed = 1e9 under [platform]",
        );
        return Err(fields.blame(&keys.speed, error));
    }
    platform
        .with_nodes(|_, node| Node { speed: node.speed / Origin::FLOP, ..node })
        .map(|platform| (Arc::new(platform), limits))
        .map_err(|limits| too_large(fields, keys, &limits))
}

/// `None` for a site that has no nodes of its own.
fn of_site(
    fields: &mut Fields,
    keys: &PlatformKeys,
    twin: &Twin,
    defaults: NodeDefaults,
    demand: &Demand,
) -> Result<Option<NodesFile>> {
    if twin.machine.is_empty() {
        return Ok(None);
    }
    if keys.cores.is_stated() {
        return Err(fields.blame(&keys.cores, Error::new("the site states each node's cores", "remove `cores`")));
    }
    let mut machine = twin.machine.clone();
    if let Some(count) = fields.get(&keys.nodes) {
        machine.resize(count).map_err(|error| fields.blame(&keys.nodes, error))?;
    }
    let mut file = twin.description.platform(&machine, defaults, demand.partition.as_deref())?;
    if let Some(file) = file.as_mut().filter(|_| demand.partition.is_some()) {
        file.platform.whole =
            twin.description.platform(&machine, defaults, None)?.map(|whole| Arc::new(whole.platform));
    }
    Ok(file)
}

/// Jobs of a partition that `sinfo` hid would queue for the nodes that it showed.
fn lacking_nodes(demand: &Demand, platform: &Platform, name: &str) -> Result<Option<String>> {
    let Some(file) = &demand.file else { return Ok(None) };
    let Some((jobs, example)) = file.strays(platform)? else { return Ok(None) };
    let work: CoreTime = jobs.iter().map(|&id| file.workload.job(id)).map(|job| job.runtime.on(job.cores)).sum();
    Ok(Some(format!(
        "{}, with {}% of the work, ran on nodes that the platform lacks, such as {}, and must now share those of {name}; \
        `sinfo --all` lists hidden partitions too, and --partition replays just one",
        counted(jobs.len(), "job"),
        rounded(100.0 * work.secs() / file.workload.work().secs()),
        quoted(&example)
    )))
}

fn counted_out(
    fields: &mut Fields,
    keys: &PlatformKeys,
    cores: Option<u32>,
    usual: Node,
    machine: Option<Machine>,
) -> Result<Platform> {
    let speed = usual.speed;
    let groups = match (fields.get(&keys.nodes), cores, machine) {
        (Some(nodes), _, _) => vec![(nodes, cores.unwrap_or_else(|| fields.assume(&keys.cores, 1)))],
        (None, Some(cores), Some(machine)) => vec![(fields.assume(&keys.nodes, machine.cores.div_ceil(cores)), cores)],
        (None, None, Some(Machine { nodes, cores })) => {
            vec![(cores % nodes, cores / nodes + 1), (nodes - cores % nodes, cores / nodes)]
        }
        (None, _, None) => {
            let fix = "state it: nodes = 100 and cores = 2 under [platform], or --nodes and --cores, or --platform, with --workload";
            return Err(fields.blame(&keys.nodes, Error::new("the workload does not say what machine it ran on", fix)));
        }
    };
    let platform = Platform::new(groups.into_iter().map(|(count, cores)| (count, Node { cores, ..usual })))
        .map_err(|limits| too_large(fields, keys, &limits))?;
    let nodes = f64::from(platform.node_count());
    let fastest = fields.get(&keys.max_speed);
    let sites = fields.within(&keys.sites, 1, platform.node_count())?;
    let dedicated = fields.get(&keys.dedicated);
    if (fastest, sites, dedicated) == (None, None, None) {
        return Ok(platform);
    }
    let vary = |NodeId(number), node| Node {
        speed: speed + (fastest.unwrap_or(speed) - speed) * f64::from(number) / (nodes - 1.0).max(1.0),
        site: (f64::from(number) * f64::from(sites.unwrap_or(1)) / nodes) as u32,
        dedicated: f64::from(number) < (dedicated.unwrap_or(0.0) * nodes).round(),
        ..node
    };
    platform.with_nodes(vary).map_err(|limits| too_large(fields, keys, &limits))
}

fn too_large(fields: &Fields, keys: &PlatformKeys, limits: &str) -> Error {
    fields.blame(&keys.nodes, Error::new("the platform is too large", format!("give {limits}")))
}

fn describe(platform: &Platform) -> String {
    let speed = match platform.speeds() {
        (1.0, 1.0) => String::new(),
        (low, high) if low == high => format!(", speed {low}"),
        (low, high) => format!(", speeds {low} to {high}"),
    };
    let gpus =
        if platform.gpu_count() > 0 { format!(" and {}", counted(platform.gpu_count(), "GPU")) } else { String::new() };
    let partitions =
        Some(platform.partitions.len()).filter(|&count| count > 1).map(|count| format!(" in {count} partitions"));
    let nodes = counted(platform.node_count(), "node");
    let cores = counted(platform.core_count(), "core");
    format!("{nodes}{}, {cores}{gpus} in all{speed}", partitions.unwrap_or_default())
}
