use super::plan::Plan;
use super::search::{Problem, Schedule};
use super::{Planner, list};
use crate::model::{JobId, NodeId, Purpose, Stream, Time};
use crate::policy::{Count, Flag, Param, Scheduler, Spec, View, Word};

const ITERATIONS: Param<Count> = Param {
    name: "iterations",
    about: "Rounds of the search, for each plan",
    kind: Count(0, 1_000_000),
    default: "20",
};
const START: Param<Word<Start>> = Param {
    name: "start",
    about: "The schedule that the search begins from",
    kind: Word(&[("random", Start::Random), ("heft", Start::Heft)]),
    default: "random",
};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Start {
    #[default]
    Random,
    Heft,
}

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "abifts",
    about: "Tries each job on each host, round after round, for the least makespan and then the least computing plus network time, and mutates after a round with no gain. Plans all waiting jobs again on a failure, or when a job finishes too late for the makespan to hold.",
    source: "Sridevi and Golda Jeyasheeli",
    params: &[&ITERATIONS, &START],
    flags: &[Flag::OneNode, Flag::FollowsNodes, Flag::Random],
    build: |args, briefing| {
        let b_levels = briefing.jobs.b_levels(briefing.platform);
        let abifts = Abifts {
            iterations: args.get(&ITERATIONS),
            from_heft: args.get(&START) == Start::Heft,
            stream: briefing.trial.stream(Purpose::Policy, 0),
            latest_finishes: vec![None; b_levels.len()],
            b_levels,
        };
        super::build(abifts, briefing)
    },
};

const MUTATION_CHANCE: f64 = 0.5;

struct Abifts {
    iterations: u32,
    from_heft: bool,
    stream: Stream,
    b_levels: Vec<Time>,
    /// The ALFT of each job that has been planned.
    latest_finishes: Vec<Option<Time>>,
}

impl Planner for Abifts {
    fn plan(&mut self, plan: &mut Plan, view: &View) {
        plan.loosen(plan.placed(), view);
        let mut waiting = plan.batch(view, |job| self.b_levels[job.index()]);
        if self.from_heft {
            waiting.iter().for_each(|&job| list::place(job, view.platform().node_ids(), plan, view));
            waiting.sort_by_key(|&job| plan.entry(job).key());
        }
        let problem = Problem::new(plan, &waiting, view);
        let running = plan.running().count();
        let first_node = |job: JobId| {
            let node = plan.entry(job).node;
            let was_planned = self.latest_finishes[job.index()].is_some();
            let stays = plan.ahead(job).is_some() || (was_planned && view.could_fit_on(job, node));
            if stays { node } else { any_node(job, &mut self.stream, view) }
        };
        let first = problem.schedule(problem.jobs().map(first_node).collect());
        let best = self.search(&problem, first, &waiting, view);

        // With jobs of mixed widths, the search cannot always pack a node as HEFT did.
        let heft = problem.jobs().map(|job| plan.entry(job).finish).fold(view.now(), Time::max);
        if self.from_heft && heft < best.score.0 {
            return problem.jobs().for_each(|job| self.latest_finishes[job.index()] = Some(plan.entry(job).finish));
        }
        plan.loosen(plan.placed(), view);
        for (index, &job) in (running..).zip(&waiting) {
            plan.place(job, best.nodes[index], best.spans[index].clone(), view);
        }
        for (job, latest) in problem.jobs().zip(problem.latest_finishes(&best)) {
            self.latest_finishes[job.index()] = Some(latest);
        }
    }

    fn is_late(&self, job: JobId, now: Time) -> bool {
        self.latest_finishes[job.index()].is_some_and(|latest| now > latest)
    }
}

impl Abifts {
    fn search(&mut self, problem: &Problem, mut current: Schedule, waiting: &[JobId], view: &View) -> Schedule {
        let mut best = current.clone();
        for _ in 0..self.iterations {
            let next = problem.improve(&current);
            if next.score < best.score {
                best = next.clone();
            }
            current = if next.score < current.score {
                next
            } else {
                problem.schedule(self.mutate(next.nodes, waiting, view))
            };
        }
        best
    }

    /// Gives about half of the waiting jobs another node: any, or another job's in exchange.
    fn mutate(&mut self, mut all: Vec<NodeId>, waiting: &[JobId], view: &View) -> Vec<NodeId> {
        let running = all.len() - waiting.len();
        let nodes = &mut all[running..];
        let swaps = self.stream.below(2) == 0;
        for (index, &job) in waiting.iter().enumerate() {
            if self.stream.unit() >= MUTATION_CHANCE {
                continue;
            }
            if !swaps {
                nodes[index] = any_node(job, &mut self.stream, view);
                continue;
            }
            let other = self.stream.below(waiting.len() as u64) as usize;
            if view.could_fit_on(job, nodes[other]) && view.could_fit_on(waiting[other], nodes[index]) {
                nodes.swap(index, other);
            }
        }
        all
    }
}

/// A batch holds only jobs that some node takes, so this ends.
fn any_node(job: JobId, stream: &mut Stream, view: &View) -> NodeId {
    loop {
        let node = NodeId(stream.below(view.platform().node_count().into()) as u32);
        if view.could_fit_on(job, node) {
            return node;
        }
    }
}
