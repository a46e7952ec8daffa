//! Jobs sorted by what they need of the platform. Jobs of one shape fit, or do not, together.

use super::NodeSet;
use crate::model::{Job, JobId, Node, NodeId, Platform, Request, Workload};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// Cores, GPUs and bytes of memory.
pub type Amounts = [u64; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub cores: u32,
    /// 0 for any number, in which case it needs no GPUs or memory.
    pub nodes: u32,
    /// In all. Each of its nodes must have [`gpus_each`](Self::gpus_each) free.
    pub gpus: u32,
    pub memory_each: u64,
    pub exclusive: bool,
    /// The set of nodes that it may use.
    pub pool: usize,
    /// Jobs that name the same partitions share a queue, which has its own head.
    pub queue: usize,
}

impl Shape {
    #[inline]
    pub fn gpus_each(&self) -> u32 {
        if self.gpus == 0 { 0 } else { self.gpus.div_ceil(self.nodes) }
    }

    pub fn amounts(&self) -> Amounts {
        [self.cores.into(), self.gpus.into(), self.memory_each.saturating_mul(self.nodes.into())]
    }

    /// Whether nodes on which it can use these numbers of cores, each with how many such nodes there are, can hold it.
    /// They must come in falling order.
    pub fn is_held_by(&self, usable: impl Iterator<Item = (u32, u32)>) -> bool {
        let mut nodes_left = if self.nodes == 0 { u32::MAX } else { self.nodes };
        let mut cores = 0;
        for (each, count) in usable.take_while(|&(each, _)| each > 0) {
            cores += u64::from(each) * u64::from(count.min(nodes_left));
            nodes_left -= count.min(nodes_left);
            if nodes_left == 0 {
                break;
            }
        }
        (self.nodes == 0 || nodes_left == 0) && cores >= self.cores.into()
    }

    /// Whether an empty `node` has the GPUs and the memory for its part.
    fn suits(&self, node: &Node) -> bool {
        self.gpus_each() <= node.gpus && (node.memory == 0 || self.memory_each <= node.memory)
    }
}

#[derive(Default)]
pub struct Shapes {
    pub all: Vec<Shape>,
    /// By shape: whether the whole platform, empty, could hold it.
    is_possible: Vec<bool>,
    of_job: Vec<u32>,
    /// The first is the whole platform.
    pub(super) pools: Vec<Pool>,
    /// By queue: the pool of all its partitions' nodes.
    pub(super) queue_pools: Vec<usize>,
    /// By queue: the names of those partitions.
    pub queue_names: Vec<String>,
}

pub(super) struct Pool {
    pub nodes: NodeSet,
    /// One node of each size, with how many there are; the most cores first.
    sizes: Vec<(Node, u32)>,
}

impl Pool {
    fn new(nodes: NodeSet, platform: &Platform) -> Pool {
        let mut sizes = BTreeMap::new();
        for node in nodes.iter().map(|node| platform.node(node)) {
            sizes.entry((node.cores, node.gpus, node.memory)).or_insert((node, 0)).1 += 1;
        }
        Pool { nodes, sizes: sizes.into_values().rev().collect() }
    }

    pub fn widest_node(&self) -> u32 {
        self.sizes.first().map_or(0, |(node, _)| node.cores)
    }

    fn can_hold(&self, shape: &Shape) -> bool {
        shape.is_held_by(
            self.sizes.iter().filter(|(node, _)| shape.suits(node)).map(|(node, count)| (node.cores, *count)),
        )
    }
}

impl Shapes {
    /// `None` where a count of free cores is all that any job needs.
    pub fn new(platform: &Platform, workload: &Workload) -> Option<Shapes> {
        workload.needs_particular_nodes(platform).then(|| Shapes::always(platform, workload))
    }

    /// The jobs that were withdrawn at the platform's site are numbered after the workload's.
    pub fn always(platform: &Platform, workload: &Workload) -> Shapes {
        let mut sorter = Sorter {
            platform,
            has_memory: platform.has_memory(),
            shapes: Shapes::default(),
            numbers: Numbers::default(),
        };
        sorter.pool(NodeSet::new(platform.node_count(), platform.node_ids()));
        let usual = Arc::default();
        let mut known = HashMap::new();
        let shape = |(job, request): (&Job, &Arc<Request>)| {
            *known
                .entry((job.cores, job.nodes, Arc::as_ptr(request)))
                .or_insert_with(|| sorter.shape(job.cores, job.nodes, request))
        };
        let jobs = workload.ids().map(|id| (workload.job(id), workload.request(id).unwrap_or(&usual)));
        let withdrawn = platform.site.iter().flat_map(|site| site.withdrawn.iter());
        let of_job = jobs.chain(withdrawn.map(|each| (&each.job, &each.request))).map(shape).collect();
        Shapes { of_job, ..sorter.shapes }
    }

    #[inline]
    pub fn number(&self, job: JobId) -> usize {
        self.of_job[job.index()] as usize
    }

    #[inline]
    pub fn of(&self, job: JobId) -> &Shape {
        &self.all[self.number(job)]
    }

    /// Whether the whole platform, empty, could hold `job`.
    pub fn is_possible(&self, job: JobId) -> bool {
        self.is_possible[self.number(job)]
    }

    pub fn nodes_of(&self, pool: usize) -> impl Iterator<Item = NodeId> {
        self.pools[pool].nodes.iter()
    }

    /// The nodes that `shape` may use.
    #[inline]
    pub fn pool(&self, shape: &Shape) -> &NodeSet {
        &self.pools[shape.pool].nodes
    }

    /// Whether `shape` may use `node`, and that has the GPUs and the memory for its part.
    pub fn can_use(&self, shape: &Shape, node: NodeId, platform: &Platform) -> bool {
        self.pool(shape).contains(node) && shape.suits(&platform.node(node))
    }

    /// The nodes that `shape` may use and that, empty, have room for it with at least `least` cores.
    pub fn suitable(&self, shape: &Shape, least: u32, platform: &Platform) -> NodeSet {
        let suits = |&node: &NodeId| platform.node(node).cores >= least && shape.suits(&platform.node(node));
        NodeSet::new(platform.node_count(), self.pool(shape).iter().filter(suits))
    }

    /// Shapes that have the same key here have the same [`suitable`](Self::suitable) nodes.
    pub fn suitability(&self, shape: &Shape, least: u32) -> (usize, Vec<bool>) {
        let sizes = &self.pools[shape.pool].sizes;
        (shape.pool, sizes.iter().map(|(node, _)| node.cores >= least && shape.suits(node)).collect())
    }

    /// The cores of each of those nodes, if they are all of one size and `shape` takes the whole of each.
    pub fn whole_size(&self, shape: &Shape, least: u32) -> Option<u32> {
        let suitable = self.pools[shape.pool].sizes.iter().filter(|(node, _)| node.cores >= least && shape.suits(node));
        let mut sizes = suitable.map(|(node, _)| node.cores);
        sizes.next().filter(|&size| (shape.exclusive || size == least) && sizes.all(|other| other == size))
    }

    /// By queue: the lowest queue with which it shares nodes, directly or through others.
    pub fn islands(&self) -> Vec<usize> {
        let mut islands: Vec<usize> = (0..self.queues()).collect();
        for (first, second) in (0..self.queues()).flat_map(|second| (0..second).map(move |first| (first, second))) {
            let kept = islands[first].min(islands[second]);
            let merged = islands[first].max(islands[second]);
            if kept != merged && self.queue_nodes(first).shares_at_least(1, self.queue_nodes(second)) {
                islands.iter_mut().filter(|island| **island == merged).for_each(|island| *island = kept);
            }
        }
        islands
    }

    /// The nodes of the partitions of `queue`, whatever their features.
    pub fn queue_nodes(&self, queue: usize) -> &NodeSet {
        &self.pools[self.queue_pools[queue]].nodes
    }

    /// The fewest cores that `shape` has on a node: an even share, unless its nodes are too unlike for that.
    pub fn least_cores(&self, shape: &Shape) -> u32 {
        let is_ample = |node: &Node| shape.suits(node) && node.cores.saturating_mul(shape.nodes) >= shape.cores;
        let ample: u32 =
            self.pools[shape.pool].sizes.iter().filter(|(node, _)| is_ample(node)).map(|(_, count)| count).sum();
        if shape.nodes > 0 && ample >= shape.nodes { shape.cores / shape.nodes } else { 1 }
    }

    pub fn queues(&self) -> usize {
        self.queue_pools.len()
    }

    /// The fewest nodes that `job` can be on.
    pub fn fewest_nodes(&self, job: JobId) -> u32 {
        let shape = self.of(job);
        if shape.nodes > 0 { shape.nodes } else { shape.cores.div_ceil(self.pools[shape.pool].widest_node().max(1)) }
    }

    /// Whether one of the nodes that `job` may use, empty, could hold all of it.
    pub fn fits_one_node(&self, job: JobId) -> bool {
        let shape = self.of(job);
        shape.nodes <= 1 && self.pools[shape.pool].can_hold(&Shape { nodes: 1, ..*shape })
    }
}

/// Numbers shapes, pools and queues as they first come.
struct Sorter<'a> {
    platform: &'a Platform,
    has_memory: bool,
    shapes: Shapes,
    numbers: Numbers,
}

#[derive(Default)]
struct Numbers {
    shapes: HashMap<Shape, u32>,
    pools: HashMap<NodeSet, usize>,
    /// The pool and the queue, by the text of a partition and a constraint.
    places: HashMap<(String, String), (usize, usize)>,
    /// By the platform's partitions that jobs name.
    queues: HashMap<String, usize>,
}

impl Sorter<'_> {
    fn shape(&mut self, cores: u32, stated_nodes: u32, request: &Request) -> u32 {
        let (pool, queue) = self.place(request);
        let gpus = if self.platform.gpu_count() > 0 { request.gpus } else { 0 };
        let memory = if self.has_memory { request.memory } else { 0 };
        let on = |nodes: u32| {
            let memory_each = memory.div_ceil(nodes.max(1).into());
            Shape { cores, nodes, gpus, memory_each, exclusive: request.exclusive, pool, queue }
        };
        let pool = &self.shapes.pools[pool];
        let shape = if gpus == 0 && memory == 0 && !request.exclusive {
            // One core is on one node anyway, and so is each of them where nodes have only one.
            let is_implied = cores == 1 || (self.platform.widest_node() == 1 && stated_nodes == cores);
            on(if is_implied { 0 } else { stated_nodes })
        } else if stated_nodes > 0 {
            on(stated_nodes)
        } else {
            let most = cores.min(self.platform.node_count());
            let fewest = (cores.div_ceil(pool.widest_node().max(1))..=most).map(on).find(|shape| pool.can_hold(shape));
            fewest.unwrap_or(on(1))
        };
        *self.numbers.shapes.entry(shape).or_insert_with(|| {
            self.shapes.all.push(shape);
            self.shapes.is_possible.push(pool.can_hold(&shape));
            self.shapes.all.len() as u32 - 1
        })
    }

    /// A job that names none of the platform's partitions may run in any.
    fn place(&mut self, request: &Request) -> (usize, usize) {
        let key = (request.partition.clone(), request.constraint.clone());
        if let Some(&place) = self.numbers.places.get(&key) {
            return place;
        }
        let platform = self.platform;
        let name = request.partitions_on(platform);
        let nodes = name.split(',').filter_map(|name| platform.partitions.get(name)).flatten().copied();
        let queue_pool = if name.is_empty() { 0 } else { self.pool(NodeSet::new(platform.node_count(), nodes)) };
        let queue = *self.numbers.queues.entry(name).or_insert_with_key(|name| {
            self.shapes.queue_pools.push(queue_pool);
            self.shapes.queue_names.push(name.clone());
            self.shapes.queue_pools.len() - 1
        });

        let mut pool = queue_pool;
        if !request.constraint.is_empty() && !platform.features.is_empty() {
            let has = |node, feature: &str| {
                platform.features.get(feature).is_some_and(|nodes| nodes.binary_search(&node).is_ok())
            };
            let meets = |&node: &NodeId| request.is_met(|feature| has(node, feature));
            pool = self
                .pool(NodeSet::new(platform.node_count(), self.shapes.pools[queue_pool].nodes.iter().filter(meets)));
        }
        self.numbers.places.insert(key, (pool, queue));
        (pool, queue)
    }

    fn pool(&mut self, nodes: NodeSet) -> usize {
        *self.numbers.pools.entry(nodes).or_insert_with_key(|nodes| {
            self.shapes.pools.push(Pool::new(nodes.clone(), self.platform));
            self.shapes.pools.len() - 1
        })
    }
}
