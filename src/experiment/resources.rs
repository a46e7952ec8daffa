//! Where the jobs ask for GPUs, memory or features that the platform does not state, or states otherwise.

use super::notes::{Notes, Topic};
use crate::cluster::Shapes;
use crate::error::{Error, Result, quoted};
use crate::model::{Node, NodeId, Platform, Workload};
use crate::text::{counted, grouped};
use crate::trace::JobsFile;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

/// `platform`, with the GPUs that the log shows if it states none, and without memory that the log shows to be no limit.
pub fn reconcile(mut platform: Platform, log: &JobsFile, notes: &mut Notes) -> Result<Platform> {
    // A log speaks of nodes by name.
    if platform.names.is_empty() {
        return Ok(platform);
    }
    if platform.gpu_count() == 0 && log.any_asks(|request| request.gpus > 0) {
        let gpus = log.most_used(&platform, |request| request.gpus.into(), true)?;
        let with_gpus =
            |id: NodeId, node| Node { gpus: gpus[id.index()].min(Platform::MAX_NODE_GPUS.into()) as u32, ..node };
        platform = platform.with_nodes(with_gpus).unwrap_or(platform);
        if platform.gpu_count() > 0 {
            let nodes = counted(gpus.iter().filter(|&&gpus| gpus > 0).count(), "node");
            let gpus = counted(platform.gpu_count(), "GPU");
            notes.add(Topic::Note, format!("the platform states no GPUs, so it has the {gpus} on {nodes} that the log shows in use; `sinfo` gives them all with %G"));
        }
    }
    if platform.has_memory() && log.any_asks(|request| request.memory > 0) {
        let memory = log.most_used(&platform, |request| request.memory, false)?;
        let is_overfull = |&id: &NodeId| (1..memory[id.index()]).contains(&platform.node(id).memory);
        let overfull = platform.node_ids().filter(is_overfull).count();
        // A few nodes may since have lost memory.
        if 10 * overfull > memory.iter().filter(|&&bytes| bytes > 0).count() {
            platform = platform.with_nodes(|_, node| Node { memory: 0, ..node }).unwrap_or(platform);
            let nodes = counted(overfull, "node");
            notes.add(
                Topic::Note,
                format!(
                    "on {nodes} the log's jobs asked for more memory at once than there is, so memory limits no job"
                ),
            );
        }
    }
    Ok(platform)
}

/// Refuses bare numbers for memory, which would be bytes, beside sizes that have units.
pub fn check_memory_units(workload: &Workload, platform: &Platform) -> Result<()> {
    const LEAST_LIKELY: u64 = 1_000_000;
    let of_jobs =
        workload.ids().filter_map(|job| workload.request(job)).map(|request| request.memory).max().unwrap_or(0);
    let of_nodes = platform.node_ids().map(|node| platform.node(node).memory).max().unwrap_or(0);
    let (whose, most) = if of_jobs < of_nodes { ("job asks for", of_jobs) } else { ("node has", of_nodes) };
    if most == 0 || most >= LEAST_LIKELY || of_jobs.max(of_nodes) < 1000 * LEAST_LIKELY {
        return Ok(());
    }
    let problem = format!("no {whose} more than {} of memory, as a bare number is bytes", counted(most, "byte"));
    Err(Error::new(problem, "write each size with its unit, such as 4000 MiB or 64 GB"))
}

/// Notes what the jobs ask for that is ignored or cannot be had. Gives whether any needs several nodes.
pub fn check(workload: &Workload, platform: &Platform, notes: &mut Notes) -> bool {
    let requests = || workload.ids().filter_map(|job| workload.request(job));
    if platform.gpu_count() == 0 && requests().any(|request| request.gpus > 0) {
        let caution = "the jobs ask for GPUs and the platform has none, so that is ignored; set `gpus` under [platform], or --gpus";
        notes.add(Topic::Caution, caution.into());
    }
    if !platform.has_memory() && requests().any(|request| request.memory > 0) {
        notes.add(Topic::Note, "memory limits no job here, so what the jobs ask for is ignored".into());
    }
    notes.extend(Topic::Caution, unknown_partitions(workload, platform));
    if platform.features.is_empty() && requests().any(|request| !request.constraint.is_empty()) {
        notes.add(Topic::Note, "the platform states no features, so the jobs' constraints are ignored".into());
    }
    let Some(shapes) = requests().next().and_then(|_| Shapes::new(platform, workload)) else { return false };
    let impossible = || workload.ids().filter(|&job| !shapes.is_possible(job));
    if let Some(example) = impossible().next() {
        let caution = format!(
            "{} of the jobs will be rejected, such as {}, as the nodes that they may use lack the cores, GPUs, memory or features",
            grouped(impossible().count()),
            quoted(&workload.name(example))
        );
        notes.add(Topic::Caution, caution);
    }
    workload.ids().any(|job| shapes.is_possible(job) && !shapes.fits_one_node(job))
}

/// A slip in a partition's name would let its jobs run on any node.
fn unknown_partitions(workload: &Workload, platform: &Platform) -> Option<String> {
    if platform.partitions.len() < 2 {
        return None;
    }
    let mut known = HashMap::new();
    let mut strays = workload.ids().filter_map(|job| workload.request(job)).filter(|request| {
        let is_unknown = || !request.partition.is_empty() && request.partitions_on(platform).is_empty();
        *known.entry(Arc::as_ptr(request)).or_insert_with(is_unknown)
    });
    let example = quoted(&strays.next()?.partition);
    Some(format!(
        "the platform lacks the partition of {}, such as {example}, and they may run on any node; correct the names, or add those partitions",
        counted(1 + strays.count(), "job")
    ))
}

/// The partitions that the jobs name, each with whether they use GPUs. Empty unless there are several.
pub fn partitions(workload: &Workload, platform: &Platform) -> BTreeMap<String, bool> {
    let mut partitions = BTreeMap::new();
    let mut seen = HashSet::new();
    for request in
        workload.ids().filter_map(|job| workload.request(job)).filter(|request| seen.insert(Arc::as_ptr(request)))
    {
        *partitions.entry(request.partitions_on(platform)).or_default() |= request.gpus > 0 && platform.gpu_count() > 0;
    }
    if partitions.len() > 1 && platform.partitions.len() > 1 { partitions } else { BTreeMap::new() }
}
