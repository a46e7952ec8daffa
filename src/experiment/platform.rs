//! `[platform]`: a count of nodes, a nodes table, or the machine in the workload's header.

use super::fields::{Fields, count};
use super::inputs::{Inputs, file_name};
use super::notes::Topic;
use crate::error::{Error, Result};
use crate::model::units::{self, counted};
use crate::model::{Node, Platform};
use crate::trace::Machine;
use std::sync::Arc;

pub const KEYS: &[&str] = &["nodes", "cores", "speed", "file"];

pub fn read(fields: &mut Fields, machine: Option<Machine>, inputs: &mut Inputs) -> Result<Arc<Platform>> {
    let cores = fields.get("cores", count(1, Platform::MAX_CORES))?;
    let speed = fields.get("speed", |text| units::speed(units::number(text)))?;
    if let Some(path) = fields.file("file")? {
        fields.finish("to a platform that is read from a file")?;
        let platform = inputs.nodes(&path, Node { cores: cores.unwrap_or(1), speed: speed.unwrap_or(1.0) })?;
        inputs.notes.add(Topic::Platform, format!("{}: {}", file_name(&path), describe(&platform)));
        return Ok(platform);
    }
    let speed = speed.unwrap_or_else(|| fields.assume("speed", 1.0));
    let nodes = fields.get("nodes", count(1, Platform::MAX_NODES))?;
    let groups = match (nodes, cores, machine) {
        (Some(nodes), _, _) => vec![(nodes, cores.unwrap_or_else(|| fields.assume("cores", 1)))],
        (None, Some(cores), Some(machine)) => vec![(fields.assume("nodes", machine.cores.div_ceil(cores)), cores)],
        (None, None, Some(Machine { nodes, cores })) => {
            let nodes = fields.assume("nodes", nodes);
            vec![(cores % nodes, cores / nodes + 1), (nodes - cores % nodes, cores / nodes)]
        }
        (None, _, None) => {
            let fix = "state it: nodes = 100 and cores = 2 under [platform], or --nodes and --cores with --workload";
            return Err(fields.blame("nodes", Error::new("the workload does not say what machine it ran on", fix)));
        }
    };
    let platform = Platform::new(groups.into_iter().map(|(count, cores)| (count, Node { cores, speed })));
    let platform = platform
        .map_err(|limits| fields.blame("nodes", Error::new("the platform is too large", format!("give {limits}"))))?;
    let origin = if nodes.is_none() { ", from the workload's header" } else { "" };
    inputs.notes.add(Topic::Platform, format!("{}{origin}", describe(&platform)));
    Ok(Arc::new(platform))
}

fn describe(platform: &Platform) -> String {
    let speed = match platform.speeds() {
        (1.0, 1.0) => String::new(),
        (low, high) if low == high => format!(", speed {low}"),
        (low, high) => format!(", speeds {low} to {high}"),
    };

    format!("{}, {} in all{speed}", counted(platform.node_count(), "node"), counted(platform.core_count(), "core"))
}
