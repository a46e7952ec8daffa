use super::{Backlog, Chooser, candidates};
use crate::model::{JobId, NodeId, Purpose, Stream};
use crate::policy::scheduler::rank_by_time;
use crate::policy::{Count, Flag, Number, Param, Scheduler, Spec, View};

const ANTS: Param<Count> =
    Param { name: "ants", about: "Nodes drawn in each iteration", kind: Count(1, 1000), default: "10" };
const ITERATIONS: Param<Count> =
    Param { name: "iterations", about: "For each job", kind: Count(1, 1000), default: "3" };
const ALPHA: Param<Number> =
    Param { name: "alpha", about: "The weight of pheromone", kind: Number(0.0, 10.0), default: "1" };
const BETA: Param<Number> =
    Param { name: "beta", about: "The weight of speed over load", kind: Number(0.0, 10.0), default: "2" };
const RHO: Param<Number> = Param {
    name: "rho",
    about: "The share of pheromone that evaporates in an iteration",
    kind: Number(0.0, 1.0),
    default: "0.5",
};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "aco",
    about: "An ant colony picks each job's node by load and failure rate. A node above the mean failure rate is passed over unless every trusted node has twice its load.",
    source: "adaptive checkpointing, with the textbook Ant System",
    params: &[&ANTS, &ITERATIONS, &ALPHA, &BETA, &RHO],
    flags: &[Flag::OneNode, Flag::FollowsNodes, Flag::Random, Flag::Learns],
    build: |args, briefing| {
        let colony = Colony {
            ants: args.get(&ANTS),
            iterations: args.get(&ITERATIONS),
            alpha: args.get(&ALPHA),
            beta: args.get(&BETA),
            rho: args.get(&RHO),
            stream: briefing.trial.stream(Purpose::Policy, 0),
            nodes: vec![Appeal::default(); briefing.platform.node_count() as usize],
            wheel: Vec::new(),
            trails: Vec::new(),
            tours: Vec::new(),
        };
        super::build(colony, briefing)
    },
};

/// So that a node that has failed every job is very dear, and not infinitely so.
const LEAST_SUCCESS: f64 = 0.01;

#[derive(Clone, Copy, Default)]
struct Appeal {
    load: f64,
    /// The Ant System's heuristic, to the power beta.
    weight: f64,
}

struct Colony {
    ants: u32,
    iterations: u32,
    alpha: f64,
    beta: f64,
    rho: f64,
    stream: Stream,
    nodes: Vec<Appeal>,
    /// The allowed nodes, each with the sum of the weights up to it.
    wheel: Vec<(f64, NodeId)>,
    trails: Vec<Trail>,
    /// Those of one iteration.
    tours: Vec<Tour>,
}

/// On a node that ants have visited.
struct Trail {
    node: NodeId,
    pheromone: f64,
    /// What that adds to the node's chance.
    chance: f64,
}

#[derive(Clone, Copy)]
struct Tour {
    node: NodeId,
    length: f64,
}

impl Colony {
    fn fill_wheel(&mut self, job: JobId, nodes: &[Backlog], view: &View) {
        // The wheel first holds every candidate, with twice its load unless it is trusted. The loops have no branches,
        // because the processor cannot foresee which nodes are trusted.
        let is_trusted = |node| view.faults().against_threshold(node).is_le();
        let mut least = f64::INFINITY;
        self.wheel.clear();
        for (node, _) in candidates(nodes, job, view) {
            let load = self.nodes[node.index()].load;
            let is_trusted = is_trusted(node);
            least = least.min([f64::INFINITY, load][usize::from(is_trusted)]);
            self.wheel.push(([2.0 * load, f64::NEG_INFINITY][usize::from(is_trusted)], node));
        }
        let most = if least > 0.0 { least } else { f64::NEG_INFINITY };
        let mut sum = 0.0;
        let mut kept = 0;
        for place in 0..self.wheel.len() {
            let (twice_load, node) = self.wheel[place];
            let is_allowed = twice_load <= most;
            sum += self.nodes[node.index()].weight * f64::from(u8::from(is_allowed));
            self.wheel[kept] = (sum, node);
            kept += usize::from(is_allowed);
        }
        self.wheel.truncate(kept);
    }

    /// A node, with a chance of pheromone^alpha x weight. Those with no trail all have `level`. The chances add up to `total`.
    fn draw(&mut self, level: f64, total: f64) -> NodeId {
        let mut point = self.stream.unit() * total;
        for &Trail { node, chance, .. } in &self.trails {
            if point < chance {
                return node;
            }
            point -= chance;
        }
        let index = self.wheel.partition_point(|&(sum, _)| sum * level < point);
        self.wheel[index.min(self.wheel.len() - 1)].1
    }
}

impl Chooser for Colony {
    fn changed(&mut self, node: NodeId, backlog: &Backlog, view: &View) {
        let platform = view.platform();
        let speed = platform.node(node).speed / platform.speeds().1 * view.availability(node).max(LEAST_SUCCESS);
        self.nodes[node.index()] =
            Appeal { load: backlog.load(), weight: libm::pow(speed / (1.0 + backlog.load()), self.beta) };
    }

    /// Each job gets a colony of its own. A tour is one node, and its length the job's expected
    /// finish there over the chance that it succeeds.
    fn choose(&mut self, job: JobId, nodes: &[Backlog], view: &View) -> Option<NodeId> {
        let width = view.width(job);
        self.fill_wheel(job, nodes, view);
        let &(total, last) = self.wheel.last()?;
        let length = |node: NodeId| {
            let finish = nodes[node.index()].wait(width, view.now()) + view.computing_on(job, node).micros() as f64;
            (finish + 1.0) / success(node, view)
        };
        let mut best = Tour { node: last, length: f64::INFINITY };
        // On every node that has no trail.
        let mut pheromone = 1.0;
        self.trails.clear();
        for _ in 0..self.iterations {
            let level = libm::pow(pheromone, self.alpha);
            for trail in &mut self.trails {
                trail.chance = (libm::pow(trail.pheromone, self.alpha) - level) * self.nodes[trail.node.index()].weight;
            }
            let total = level * total + self.trails.iter().map(|trail| trail.chance).sum::<f64>();
            self.tours.clear();
            for _ in 0..self.ants {
                let node = self.draw(level, total);
                let tour = Tour { node, length: length(node) };
                best = if tour.length < best.length { tour } else { best };
                self.tours.push(tour);
            }
            pheromone *= 1.0 - self.rho;
            self.trails.iter_mut().for_each(|trail| trail.pheromone *= 1.0 - self.rho);
            for &Tour { node, length } in &self.tours {
                let laid = best.length / length;
                match self.trails.iter_mut().find(|trail| trail.node == node) {
                    Some(trail) => trail.pheromone += laid,
                    None => self.trails.push(Trail { node, pheromone: pheromone + laid, chance: 0.0 }),
                }
            }
        }
        Some(best.node)
    }

    fn rank(&mut self, job: JobId, node: NodeId, view: &View) -> Option<f64> {
        Some(rank_by_time(job, node, view)? / success(node, view))
    }
}

fn success(node: NodeId, view: &View) -> f64 {
    (1.0 - view.faults().rate(node)).max(LEAST_SUCCESS)
}
