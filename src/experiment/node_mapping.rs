//! Which of a failure log's nodes each of the platform's fails like.

use super::demand::Demand;
use super::failure_log::FailureLog;
use super::fields::Fields;
use super::keys::Key;
use super::keys::scalars::{Nodes, Word};
use crate::error::{Error, Result, quoted};
use crate::model::{NodeId, OutageTrace, Platform, TraceKind};
use crate::scenario::Mapping;
use crate::text::{counted, grouped};
use schemars::JsonSchema;
use serde::Deserialize;

/// If jobs ran on nearly all the nodes that failed, they ran on nearly all nodes. It takes this many failed nodes to tell.
const ENOUGH_NODES: usize = 3;

#[derive(Deserialize, JsonSchema)]
pub struct MappingKeys {
    /// How many nodes the log covers, healthy ones included
    nodes: Key<Nodes>,
    /// "name" leaves out nodes that the platform lacks; "draw" ignores names
    pub map: Key<Word<Map>>,
}

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Map {
    Name,
    Draw,
}

pub fn read(
    fields: &mut Fields,
    keys: &MappingKeys,
    log: &FailureLog,
    platform: &Platform,
    demand: &Demand,
) -> Result<Mapping> {
    let FailureLog { trace, file, .. } = log;
    let targets: Vec<_> = trace.names.iter().map(platform.finder()).collect();
    let stated = fields.get(&keys.map);
    let by_name = trace.kind == TraceKind::Script
        || targets.is_empty()
        || (!platform.names.is_empty() && targets.iter().any(Option::is_some));
    if stated.map_or(!by_name, |map| map == Map::Draw) {
        return drawn(fields, &keys.nodes, trace);
    }
    let size = fields.get(&keys.nodes).or(platform.site.as_ref().and_then(|site| site.real_nodes));
    // A log may well cover more of a machine than the platform does.
    if let Some(stranger) = targets
        .iter()
        .position(Option::is_none)
        .filter(|_| (stated.is_none() && trace.kind == TraceKind::Script) || targets.iter().all(Option::is_none))
    {
        let Error { problem, fix, .. } = Error::no_node(&trace.names.name(stranger), platform);
        let fix = format!(
            "{fix}; or under [failures] set map = \"name\" to leave out such nodes, or map = \"draw\" to ignore names"
        );
        return Err(Error {
            place: file.places.get(trace.names.name(stranger).as_str()).cloned().unwrap_or_default(),
            problem,
            fix,
        });
    }
    let added = match &platform.whole {
        _ if trace.kind == TraceKind::Script => Vec::new(),
        // A stated size is that of the whole machine.
        Some(whole) if size.is_some() => {
            let find = platform.finder();
            added(trace, size, whole, demand)?.iter().filter_map(|node| find(&whole.names.name(node.index()))).collect()
        }
        _ => added(trace, size, platform, demand)?,
    };
    Ok(Mapping::named(targets, &added, platform))
}

/// The nodes that the logged machine did not have. A failure log is as silent about them as about healthy ones, so
/// it takes the machine's stated `size`, or a job log that shows nearly all of the machine, to tell them apart.
fn added(trace: &OutageTrace, size: Option<u32>, platform: &Platform, demand: &Demand) -> Result<Vec<NodeId>> {
    let targets: Vec<_> = trace.names.iter().map(platform.finder()).collect();
    let mut is_known = vec![false; platform.node_count() as usize];
    if let Some(file) = &demand.file {
        file.nodes_used(platform)?.into_iter().for_each(|node| is_known[node.index()] = true);
    }
    let failed: Vec<NodeId> = targets.iter().copied().flatten().collect();
    let failed_and_used = failed.iter().filter(|node| is_known[node.index()]).count();
    let jobs_show_machine = failed.len() >= ENOUGH_NODES && 10 * failed_and_used >= 9 * failed.len();
    failed.iter().for_each(|node| is_known[node.index()] = true);
    let mut unknown: Vec<NodeId> = platform.node_ids().filter(|node| !is_known[node.index()]).collect();
    let count = match size {
        Some(size) => {
            let strangers = targets.len() - failed.len();
            (is_known.len() + strangers).saturating_sub(size as usize)
        }
        None if jobs_show_machine => unknown.len(),
        None => 0,
    };
    Ok(unknown.split_off(unknown.len().saturating_sub(count)))
}

fn drawn(fields: &mut Fields, key: &Key<Nodes>, trace: &OutageTrace) -> Result<Mapping> {
    let named = trace.names.len() as u32;
    let size = fields.get(key).or_else(|| trace.size.map(|size| fields.assume(key, size.max(1))));
    let problem = match size {
        Some(size) if size >= named => return Ok(Mapping::Drawn { size }),
        Some(size) => {
            format!("the failure log names {}, more than the {} stated", counted(named, "node"), grouped(size))
        }
        None => format!("the failure log names the {} that failed, but not how many did not", counted(named, "node")),
    };
    let fix = "give the size of the machine that it recorded: nodes = N under [failures], or --failure-nodes N with --failures";
    Err(fields.blame(key, Error::new(problem, fix)))
}

pub fn describe(mapping: &Mapping, platform: &Platform) -> String {
    match mapping {
        Mapping::Drawn { size } => format!("each node draws one of its {}", grouped(size)),
        Mapping::Named { targets, additions } => {
            let mut text = "nodes matched by name".to_owned();
            if let strangers @ 1.. = targets.iter().filter(|target| target.is_none()).count() {
                text += &format!(", leaving out {} that the platform lacks", grouped(strangers));
            }
            if let Some(example) = additions.iter().flat_map(|addition| &addition.nodes).min() {
                let count = grouped(additions.iter().map(|addition| addition.nodes.len()).sum::<usize>());
                let example = quoted(&platform.names.name(example.index()));
                text += &format!(
                    ", and {count} that the log did not watch, such as {example}, fail like others of their kind"
                );
            }
            text
        }
    }
}

/// Names that differ by a slip would hide failures.
pub fn left_out(trace: &OutageTrace, mapping: &Mapping) -> Option<String> {
    let Mapping::Named { targets, .. } = mapping else { return None };
    let strays = || trace.outages.iter().filter(|outage| targets.get(outage.node.index()) == Some(&None));
    let example = quoted(&trace.names.name(strays().next()?.node.index()));
    Some(format!(
        "{} of the log's {} are left out, as the platform has no node such as {example}; give the whole machine with --platform, correct the names, or set map = \"name\" if that is meant",
        grouped(strays().count()),
        counted(trace.outages.len(), "outage")
    ))
}
