//! Kinds of node. A log's nodes fail at their kind's rate, and a node that was added since fails as its kind did.

use crate::error::quoted;
use crate::model::{NodeId, Platform};
use crate::text::counted;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// With fewer failures than this, a kind's own rate would be mostly chance.
const ENOUGH_FAILURES: f64 = 10.0;

/// Nodes are of one kind if they are built alike, and their names differ only in their digits.
pub struct Kinds {
    /// By node.
    numbers: Vec<u32>,
    /// By kind, in the order of their first nodes.
    kinds: Vec<Kind>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Kind {
    family: String,
    cores: u32,
    gpus: u32,
    /// The nearest power of two, as the memory of like nodes is reported with small differences.
    memory: u32,
    speed: u64,
    site: u32,
    dedicated: bool,
}

/// Nodes that a log did not watch, and the watched ones that they fail like.
#[derive(Clone, Debug)]
pub struct Addition {
    pub nodes: Vec<NodeId>,
    /// As the log numbers them.
    pub models: Vec<NodeId>,
}

impl Kinds {
    pub fn of(platform: &Platform) -> Kinds {
        let mut known = HashMap::new();
        let mut kinds = Vec::new();
        let number = |id: NodeId| {
            let node = platform.node(id);
            let kind = Kind {
                family: platform.names.get(id.index()).unwrap_or_default().replace(|c: char| c.is_ascii_digit(), ""),
                cores: node.cores,
                gpus: node.gpus,
                memory: libm::log2(node.memory as f64).round() as u32,
                speed: node.speed.to_bits(),
                site: node.site,
                dedicated: node.dedicated,
            };
            *known.entry(kind).or_insert_with_key(|kind| {
                kinds.push(kind.clone());
                kinds.len() as u32 - 1
            })
        };
        Kinds { numbers: platform.node_ids().map(number).collect(), kinds }
    }

    pub fn number(&self, node: NodeId) -> u32 {
        self.numbers[node.index()]
    }

    /// Each of the `added` nodes goes with the most alike kind that has watched nodes.
    /// `targets` has the platform's node for each of the log's.
    pub fn additions(&self, added: &[NodeId], targets: &[Option<NodeId>]) -> Vec<Addition> {
        let mut watched = BTreeMap::<u32, Vec<NodeId>>::new();
        for (source, target) in (0..).zip(targets).filter_map(|(source, target)| Some((NodeId(source), (*target)?))) {
            watched.entry(self.number(target)).or_default().push(source);
        }
        let mut nearest = HashMap::new();
        let mut groups = BTreeMap::<u32, Vec<NodeId>>::new();
        for &node in added {
            let own = self.number(node);
            let distance = |&other: &u32| (other != own, self.distance(own, other), Reverse(watched[&other].len()));
            if let Some(kind) = *nearest.entry(own).or_insert_with(|| watched.keys().copied().min_by_key(distance)) {
                groups.entry(kind).or_default().push(node);
            }
        }
        groups.into_iter().map(|(kind, nodes)| Addition { nodes, models: watched[&kind].clone() }).collect()
    }

    /// Names count before GPUs, as a node that no job used has none inferred.
    fn distance(&self, first: u32, second: u32) -> impl Ord + use<> {
        let a = &self.kinds[first as usize];
        let b = &self.kinds[second as usize];
        (a.gpus > 0 && b.gpus == 0, a.family != b.family, a.gpus.abs_diff(b.gpus), a.cores.abs_diff(b.cores))
    }

    /// By kind: failures in a second of a node's time up, from each watched node's failures and seconds up.
    /// Kinds with too few failures share one rate. `None` if that leaves them all alike.
    pub fn rates(&self, watched: impl Iterator<Item = (NodeId, f64, f64)>) -> Option<Vec<f64>> {
        let add = |sum: (f64, f64), more: &(f64, f64)| (sum.0 + more.0, sum.1 + more.1);
        let mut totals = vec![(0.0, 0.0); self.kinds.len()];
        for (node, failures, up) in watched {
            let total = &mut totals[self.number(node) as usize];
            *total = add(*total, &(failures, up));
        }
        let stands_alone = |&(failures, up): &(f64, f64)| failures >= ENOUGH_FAILURES && up > 0.0;
        if !totals.iter().any(stands_alone) || totals.iter().filter(|(_, up)| *up > 0.0).count() < 2 {
            return None;
        }
        let all = totals.iter().fold((0.0, 0.0), add);
        let rest = totals.iter().filter(|total| !stands_alone(total)).fold((0.0, 0.0), add);
        // One more failure at the whole log's rate, so that no kind is taken never to fail.
        let shared = (rest.0 + 1.0) / (rest.1 + all.1 / all.0);
        Some(totals.iter().map(|total| if stands_alone(total) { total.0 / total.1 } else { shared }).collect())
    }
}

/// The nodes that share a failure rate, as messages name them.
pub struct RateGroup {
    pub name: String,
    pub nodes: u32,
    pub relative_rate: f64,
}

impl RateGroup {
    /// How many are worth naming.
    const MOST: usize = 6;

    /// The largest first; none where there are no `relative_rates`.
    pub fn all(relative_rates: &[f64], platform: &Platform) -> Vec<RateGroup> {
        let mut groups = BTreeMap::new();
        for (index, rate) in relative_rates.iter().enumerate() {
            groups.entry(rate.to_bits()).or_insert((index, 0)).1 += 1;
        }
        let mut groups: Vec<(usize, u32)> = groups.into_values().collect();
        groups.sort_by_key(|&(first, nodes)| (Reverse(nodes), first));
        let group = |(first, nodes): (usize, u32)| {
            let example = quoted(&platform.names.name(first));
            let name = if nodes == 1 { example } else { format!("the {} like {example}", counted(nodes, "node")) };
            RateGroup { name, nodes, relative_rate: relative_rates[first] }
        };
        groups.into_iter().take(Self::MOST).map(group).collect()
    }
}
