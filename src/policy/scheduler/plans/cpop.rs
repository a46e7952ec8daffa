use super::plan::Plan;
use super::{Planner, list};
use crate::model::{JobId, Time};
use crate::policy::{Briefing, Flag, Scheduler, Spec, View};
use std::cmp::Reverse;
use std::collections::BTreeSet;

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "cpop",
    about: "Takes jobs by the longest path through them. The critical path goes to the one node that runs it soonest, and other jobs where they finish first.",
    source: "Topcuoglu, Hariri and Wu 2002",
    params: &[],
    flags: &[Flag::OneNode, Flag::FollowsNodes],
    build: |_, briefing| super::build(Cpop::new(briefing), briefing),
};

struct Cpop {
    /// The longest path through each job.
    paths: Vec<Time>,
}

impl Cpop {
    fn new(&Briefing { jobs, platform, .. }: &Briefing) -> Cpop {
        let mut above = vec![Time::ZERO; jobs.count()];
        for job in jobs.graph().in_order() {
            let finish = above[job.index()] + jobs.mean_estimate(job, platform);
            for child in jobs.graph().children(job) {
                above[child.job.index()] =
                    above[child.job.index()].max(finish + platform.longest_transfer(child.bytes));
            }
        }
        Cpop { paths: above.into_iter().zip(jobs.b_levels(platform)).map(|(above, below)| above + below).collect() }
    }
}

impl Planner for Cpop {
    fn plan(&mut self, plan: &mut Plan, view: &View) {
        let batch = plan.batch(view, |job| self.paths[job.index()]);
        let members: BTreeSet<JobId> = batch.iter().copied().collect();
        let next = |job: &JobId| {
            let children = view.graph().children(*job).iter().map(|child| child.job);
            children
                .filter(|child| members.contains(child))
                .max_by_key(|&child| (self.paths[child.index()], Reverse(child)))
        };
        let critical: BTreeSet<JobId> = std::iter::successors(batch.first().copied(), next).collect();

        // The wait counts too, or every workflow that arrives would queue for the fastest node.
        let able = view.platform().node_ids().filter(|&node| critical.iter().all(|&job| view.could_fit_on(job, node)));
        let home = able.min_by_key(|&node| {
            let length = critical.iter().fold(Time::ZERO, |sum, &job| sum + view.expect_on(job, node));
            plan.timeline(node).earliest(view.now(), 1, length, Time::NEVER).unwrap_or(Time::NEVER) + length
        });
        for job in batch {
            match home.filter(|_| critical.contains(&job)) {
                Some(node) => list::place(job, std::iter::once(node), plan, view),
                None => list::place(job, view.platform().node_ids(), plan, view),
            }
        }
    }
}
