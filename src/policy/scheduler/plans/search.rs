//! A schedule as a host for each job, with the jobs in one fixed order, and a search for a better one.
//!
//! The makespan is the longest path through the edges and each core's sequence of jobs. Taking the
//! jobs in order, those before are settled and those after are untouched, so the makespan of a
//! move follows from the job's own neighbours: a round costs jobs x hosts, not jobs x that.

use super::plan::Plan;
use crate::model::{CoreTime, JobId, Link, NodeId, Time};
use crate::policy::View;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;

/// Less is better: the makespan, then computing plus communication time.
pub type Score = (Time, CoreTime);

struct Task {
    job: JobId,
    width: usize,
    /// Other tasks, by index, with the edges' bytes.
    parents: Vec<(usize, u64)>,
    children: Vec<(usize, u64)>,
    /// When it is expected to finish, if it is already running.
    running: Option<Time>,
}

/// Running jobs come first.
pub struct Problem<'a> {
    tasks: Vec<Task>,
    /// Where each node's lanes begin, and the last one's end. A lane is a core.
    lanes: Vec<usize>,
    view: &'a View<'a>,
}

#[derive(Clone, Debug, Default)]
pub struct Schedule {
    pub nodes: Vec<NodeId>,
    /// The first of each task's adjacent lanes.
    lanes: Vec<usize>,
    pub spans: Vec<Range<Time>>,
    pub score: Score,
}

/// For each task, the longest path from its finish and from its start, and who follows it on each of its lanes.
struct Tails {
    after: Vec<Time>,
    from: Vec<Time>,
    followers: Vec<Vec<Time>>,
    /// The longest path from each lane's first task.
    firsts: Vec<Time>,
}

impl<'a> Problem<'a> {
    /// `waiting` has parents before children.
    pub fn new(plan: &Plan, waiting: &[JobId], view: &'a View<'a>) -> Problem<'a> {
        let jobs: Vec<JobId> = plan.running().chain(waiting.iter().copied()).collect();
        let indexes: HashMap<JobId, usize> = jobs.iter().copied().zip(0..).collect();
        let among =
            |links: &[Link]| links.iter().filter_map(|link| Some((*indexes.get(&link.job)?, link.bytes))).collect();
        let task = |&job: &JobId| Task {
            job,
            width: view.width(job) as usize,
            parents: among(view.graph().parents(job)),
            children: among(view.graph().children(job)),
            running: plan.is_running(job).then(|| plan.entry(job).finish.max(view.now())),
        };
        let tasks: Vec<Task> = jobs.iter().map(task).collect();
        // Cores beyond what all the jobs could use at once only slow the search.
        let useful = tasks.len() * tasks.iter().map(|task| task.width).max().unwrap_or(1);
        let mut lanes = vec![0];
        for node in view.platform().node_ids() {
            lanes.push(lanes[node.index()] + useful.min(view.platform().node(node).cores as usize));
        }
        Problem { tasks, lanes, view }
    }

    pub fn jobs(&self) -> impl Iterator<Item = JobId> {
        self.tasks.iter().map(|task| task.job)
    }

    /// Each task in turn takes the lanes of its node that are free first.
    pub fn schedule(&self, nodes: Vec<NodeId>) -> Schedule {
        let mut schedule = Schedule { nodes, ..Schedule::default() };
        let mut free = vec![self.view.now(); self.lane_count()];
        for (index, task) in self.tasks.iter().enumerate() {
            let node = schedule.nodes[index];
            let lane = self.hosts(task, node).min_by_key(|&lane| latest(&free, lane, task)).unwrap_or_default();
            self.append(index, lane, &mut schedule, &mut free);
        }
        schedule
    }

    /// Tries each waiting job, in order, on each host, and keeps the best.
    pub fn improve(&self, old: &Schedule) -> Schedule {
        let view = self.view;
        let count = self.tasks.len();
        let Tails { from, followers, mut firsts, .. } = self.tails(old);
        // The longest path that begins at a task after each one.
        let mut later = vec![Time::ZERO; count];
        for index in (1..count).rev() {
            later[index - 1] = later[index].max(self.release(&self.tasks[index], old.nodes[index]) + from[index]);
        }
        let mut new = Schedule { nodes: old.nodes.clone(), ..Schedule::default() };
        let mut free = vec![view.now(); self.lane_count()];
        // Paths along edges from settled tasks, each with the task that the edge leads to.
        let mut crossing: BinaryHeap<(Time, usize)> = BinaryHeap::new();
        for (index, task) in self.tasks.iter().enumerate() {
            let mut lane = old.lanes[index];
            firsts[lane..lane + task.width].copy_from_slice(&followers[index]);
            while crossing.peek().is_some_and(|&(_, target)| target <= index) {
                crossing.pop();
            }
            if task.running.is_none() {
                let along_lanes = free.iter().zip(&firsts).map(|(&free, &first)| free + first);
                let without = along_lanes.chain(crossing.peek().map(|&(path, _)| path)).fold(later[index], Time::max);
                let mut best = None;
                for node in view.platform().node_ids().filter(|&node| view.could_fit_on(task.job, node)) {
                    let (ready, length, mut usage) = self.inbound(task, node, &new);
                    let mut onward = Time::ZERO;
                    for &(child, bytes) in &task.children {
                        let transfer = view.transfer(bytes, node, old.nodes[child]);
                        onward = onward.max(transfer + from[child]);
                        usage += transfer.on(1);
                    }
                    for lane in self.hosts(task, node) {
                        let through =
                            ready.max(latest(&free, lane, task)) + length + onward.max(latest(&firsts, lane, task));
                        // Among equals, the shorter path leaves room for later moves; and else it stays.
                        let candidate = (without.max(through), usage, through, lane != old.lanes[index], lane, node);
                        best = Some(best.map_or(candidate, |best| candidate.min(best)));
                    }
                }
                (lane, new.nodes[index]) = best.map_or((lane, old.nodes[index]), |(.., lane, node)| (lane, node));
            }
            self.append(index, lane, &mut new, &mut free);
            let node = new.nodes[index];
            let finish = new.spans[index].end;
            crossing.extend(
                task.children.iter().map(|&(child, bytes)| {
                    (finish + view.transfer(bytes, node, old.nodes[child]) + from[child], child)
                }),
            );
        }
        new
    }

    /// The latest that each task can finish without lengthening the schedule: its ALFT.
    pub fn latest_finishes(&self, schedule: &Schedule) -> Vec<Time> {
        self.tails(schedule).after.into_iter().map(|after| schedule.score.0 - after).collect()
    }

    fn append(&self, index: usize, lane: usize, schedule: &mut Schedule, free: &mut [Time]) {
        let task = &self.tasks[index];
        let span = match task.running {
            Some(finish) => self.view.now()..finish,
            None => {
                let (ready, length, usage) = self.inbound(task, schedule.nodes[index], schedule);
                let start = ready.max(latest(free, lane, task));
                schedule.score.1 += usage;
                start..start + length
            }
        };
        free[lane..lane + task.width].iter_mut().for_each(|free| *free = span.end.max(*free));
        schedule.score.0 = schedule.score.0.max(span.end);
        schedule.lanes.push(lane);
        schedule.spans.push(span);
    }

    /// On `node`: when the task's data is there, how long it takes, and its computing plus incoming transfers.
    #[inline]
    fn inbound(&self, task: &Task, node: NodeId, schedule: &Schedule) -> (Time, Time, CoreTime) {
        let length = self.view.expect_on(task.job, node);
        let mut usage = length.on(task.width as u32) + self.view.transfers(task.job, node).map(|time| time.on(1)).sum();
        let mut ready = self.release(task, node);
        for &(parent, bytes) in &task.parents {
            let transfer = self.view.transfer(bytes, schedule.nodes[parent], node);
            ready = ready.max(schedule.spans[parent].end + transfer);
            usage += transfer.on(1);
        }
        (ready, length, usage)
    }

    fn release(&self, task: &Task, node: NodeId) -> Time {
        self.view.now() + self.view.data_wait(task.job, node)
    }

    fn tails(&self, schedule: &Schedule) -> Tails {
        let count = self.tasks.len();
        let mut tails = Tails {
            after: vec![Time::ZERO; count],
            from: vec![Time::ZERO; count],
            followers: vec![Vec::new(); count],
            firsts: vec![Time::ZERO; self.lane_count()],
        };
        for (index, task) in self.tasks.iter().enumerate().rev() {
            let lane = schedule.lanes[index];
            let node = schedule.nodes[index];
            let span = &schedule.spans[index];
            let edges = task
                .children
                .iter()
                .map(|&(child, bytes)| self.view.transfer(bytes, node, schedule.nodes[child]) + tails.from[child]);
            tails.after[index] = edges.fold(latest(&tails.firsts, lane, task), Time::max);
            tails.from[index] = span.end - span.start + tails.after[index];
            tails.followers[index] = tails.firsts[lane..lane + task.width].to_vec();
            tails.firsts[lane..lane + task.width].fill(tails.from[index]);
        }
        tails
    }

    /// The first lanes at which the task can sit on `node`.
    fn hosts(&self, task: &Task, node: NodeId) -> impl Iterator<Item = usize> + use<> {
        (self.lanes[node.index()]..=self.lanes[node.index() + 1] - task.width).step_by(task.width)
    }

    fn lane_count(&self) -> usize {
        self.lanes[self.lanes.len() - 1]
    }
}

#[inline]
fn latest(times: &[Time], lane: usize, task: &Task) -> Time {
    times[lane..lane + task.width].iter().copied().fold(Time::ZERO, Time::max)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Draft, Edge, Job, Node, Platform, Purpose, Scenario, Trial, Workload};
    use crate::policy::Policies;

    /// Jobs in seconds and cores, on nodes of `cores` cores that exchange a byte a second.
    fn with_problem(
        jobs: &[(i64, u32)],
        edges: &[(u32, u32, u64)],
        speeds: &[f64],
        cores: u32,
        check: impl FnOnce(&Problem, &Workload, &Platform),
    ) {
        let mut platform = Platform::new(speeds.iter().map(|&speed| (1, Node::new(cores, speed)))).unwrap();
        platform.network.local = Some(1.0);
        let jobs = jobs.iter().map(|&(secs, cores)| Job::new(Time::ZERO, Time::SECOND * secs, cores)).collect();
        let edges = edges
            .iter()
            .map(|&(parent, child, bytes)| Edge { parent: JobId(parent), child: JobId(child), bytes })
            .collect();
        let workload = Draft { jobs, edges, ..Draft::default() }.finish().unwrap();
        let scenario = Scenario::new(&platform, &workload);
        let policies = Policies::default();
        let briefing = crate::policy::Briefing::of(&scenario);
        let view = View::new(&scenario, &policies, &policies.storage.build(&briefing));
        check(&Problem::new(&Plan::new(&briefing), &workload.ids().collect::<Vec<_>>(), &view), &workload, &platform);
    }

    fn secs(times: impl IntoIterator<Item = Time>) -> Vec<f64> {
        times.into_iter().map(Time::secs).collect()
    }

    const JOBS: [(i64, u32); 5] = [(10, 1), (20, 1), (5, 1), (4, 1), (10, 1)];
    const EDGES: [(u32, u32, u64); 5] = [(0, 1, 2), (0, 2, 3), (1, 4, 4), (2, 4, 1), (3, 4, 6)];

    #[test]
    fn b_levels_use_mean_times_and_whole_transfers() {
        // Speeds 1 and 2 make a mean time of three quarters.
        with_problem(&JOBS, &EDGES, &[1.0, 2.0], 1, |_, workload, platform| {
            assert_eq!(
                secs(workload.b_levels(platform)),
                [7.5 + 2.0 + 26.5, 15.0 + 4.0 + 7.5, 3.75 + 1.0 + 7.5, 3.0 + 6.0 + 7.5, 7.5]
            );
        });
    }

    #[test]
    fn earliest_starts_and_latest_finishes() {
        with_problem(&JOBS, &EDGES, &[1.0; 3], 1, |problem, _, _| {
            // Jobs 2 and 3 have a host each, so their ALFT is their LFT: 30 less their transfers.
            let apart = problem.schedule([0, 0, 1, 2, 0].map(NodeId).into());
            assert_eq!(secs(apart.spans.iter().map(|span| span.start)), [0.0, 10.0, 13.0, 0.0, 30.0]);
            assert_eq!(secs(problem.latest_finishes(&apart)), [10.0, 30.0, 29.0, 24.0, 40.0]);
            assert_eq!(apart.score, (Time::SECOND * 40, (Time::SECOND * (49 + 3 + 1 + 6)).on(1)));

            // With job 3 next on its host, job 2 must finish by job 3's latest start.
            let together = problem.schedule([0, 0, 1, 1, 0].map(NodeId).into());
            assert_eq!(together.spans[3].start.secs(), 18.0);
            assert_eq!(secs(problem.latest_finishes(&together)), [10.0, 30.0, 20.0, 24.0, 40.0]);
        });
    }

    #[test]
    fn a_round_makes_the_moves_that_trying_each_in_full_would() {
        let mut stream = Trial::default().stream(Purpose::Graph, 0);
        for _ in 0..300 {
            let jobs: Vec<_> = (0..8).map(|_| (1 + stream.below(1000) as i64, 1)).collect();
            let pairs = (0..8).flat_map(|child| (0..child).map(move |parent| (parent, child)));
            let edges: Vec<_> =
                pairs.map(|(parent, child)| (parent, child, stream.below(1500))).filter(|edge| edge.2 < 400).collect();
            let mut nodes: Vec<_> = (0..8).map(|_| NodeId(stream.below(3) as u32)).collect();
            with_problem(&jobs, &edges, &[1.0, 1.7, 2.9], 1, |problem, _, _| {
                let found = problem.improve(&problem.schedule(nodes.clone()));
                for index in 0..8 {
                    let moved = |&node: &NodeId| {
                        problem.schedule([&nodes[..index], &[node], &nodes[index + 1..]].concat()).score
                    };
                    nodes[index] = (0..3).map(NodeId).min_by_key(moved).unwrap();
                }
                assert_eq!(found.score, problem.schedule(nodes).score);
            });
        }
    }
}
