//! How a failure trace's nodes become the platform's.

use super::kinds::{Addition, Kinds};
use super::resampling::{BLOCKS, BlockTotals};
use super::stand_ins::StandIns;
use crate::model::{NodeId, Outage, Platform, Purpose, Trial};
use std::collections::HashSet;

#[derive(Clone, Debug)]
pub enum Mapping {
    Named {
        /// The platform's node for each that the trace names, if it has one; and then the others that it watched.
        targets: Vec<Option<NodeId>>,
        /// The platform's remaining nodes.
        additions: Vec<Addition>,
    },
    /// Each platform node draws one of the `size` nodes that the trace watched.
    Drawn { size: u32 },
}

impl Mapping {
    /// `targets` has an entry for each node that the trace names. It watched all others but the `added` ones.
    pub fn named(mut targets: Vec<Option<NodeId>>, added: &[NodeId], platform: &Platform) -> Mapping {
        let listed: HashSet<NodeId> = targets.iter().flatten().chain(added).copied().collect();
        targets.extend(platform.node_ids().filter(|node| !listed.contains(node)).map(Some));
        let additions = if added.is_empty() { Vec::new() } else { Kinds::of(platform).additions(added, &targets) };
        Mapping::Named { targets, additions }
    }

    pub fn is_random(&self) -> bool {
        !matches!(self, Mapping::Named { additions, .. } if additions.is_empty())
    }

    /// How many nodes the trace speaks for.
    pub fn size(&self) -> u32 {
        match self {
            Mapping::Named { targets, .. } => targets.iter().flatten().count() as u32,
            Mapping::Drawn { size } => *size,
        }
    }

    /// Whether the platform has the outage's node, or may draw it.
    pub fn plays(&self, outage: &Outage) -> bool {
        !matches!(self, Mapping::Named { targets, .. } if targets.get(outage.node.index()) == Some(&None))
    }

    /// A platform larger than the trace is covered by several layers of it, each shifted in time.
    pub fn layers(&self, platform_nodes: u32) -> u32 {
        match self {
            Mapping::Named { additions, .. } => {
                let layers = additions.iter().map(|addition| addition.nodes.len().div_ceil(addition.models.len()));
                1 + layers.max().unwrap_or(0) as u32
            }
            Mapping::Drawn { size } => platform_nodes.div_ceil(*size),
        }
    }

    /// The platform's node in `layer` for each of the trace's.
    pub fn targets(&self, layer: u32, platform_nodes: u32, trial: Trial) -> Vec<Option<NodeId>> {
        let mut stream = trial.stream(Purpose::Mapping, layer);
        match self {
            Mapping::Named { targets, .. } if layer == 0 => targets.clone(),
            Mapping::Named { targets, additions } => {
                let mut targets = vec![None; targets.len()];
                for Addition { nodes, models } in additions {
                    let nodes = nodes.chunks(models.len()).nth(layer as usize - 1).unwrap_or_default();
                    for (&node, drawn) in nodes.iter().zip(stream.choose(nodes.len() as u32, models.len() as u32)) {
                        targets[models[drawn as usize].index()] = Some(node);
                    }
                }
                targets
            }
            &Mapping::Drawn { size } => {
                let mut targets = vec![None; size as usize];
                for (node, source) in (layer * size..).zip(stream.choose(platform_nodes - layer * size, size)) {
                    targets[source as usize] = Some(NodeId(node));
                }
                targets
            }
        }
    }

    /// Drawn nodes are all alike. Named ones keep their place in the machine: a failure stays among nodes of its
    /// kind, and a burst stays where it struck, as those nodes may be neighbours.
    pub fn stand_ins(&self, blocks: [&[Outage]; BLOCKS], platform: &Platform) -> StandIns {
        let targets = match self {
            Mapping::Drawn { size } => return StandIns::new(blocks, &vec![Some(0); *size as usize], |_, _| false),
            Mapping::Named { targets, .. } => targets,
        };
        let kinds = Kinds::of(platform);
        let kinds: Vec<_> = targets.iter().map(|target| target.map(|node| kinds.number(node))).collect();
        let is_in_burst = |outages: &[Outage], index: usize| {
            let outage = outages[index];
            let neighbours = &outages[index.saturating_sub(1)..outages.len().min(index + 2)];
            let is_close =
                |other: &Outage| other.start.max(outage.start) - other.start.min(outage.start) <= BlockTotals::BURST;
            neighbours.iter().any(|other| other.node != outage.node && is_close(other))
        };
        StandIns::new(blocks, &kinds, is_in_burst)
    }
}
