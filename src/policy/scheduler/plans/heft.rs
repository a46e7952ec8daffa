use super::plan::Plan;
use super::{Planner, list};
use crate::model::Time;
use crate::policy::{Flag, Scheduler, Spec, View};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "heft",
    about: "Takes jobs by falling b-level, and puts each on the node where it finishes first, in a gap if one is long enough.",
    source: "Topcuoglu, Hariri and Wu 2002",
    params: &[],
    flags: &[Flag::OneNode, Flag::FollowsNodes],
    build: |_, briefing| super::build(Heft { b_levels: briefing.jobs.b_levels(briefing.platform) }, briefing),
};

struct Heft {
    b_levels: Vec<Time>,
}

impl Planner for Heft {
    fn plan(&mut self, plan: &mut Plan, view: &View) {
        for job in plan.batch(view, |job| self.b_levels[job.index()]) {
            list::place(job, view.platform().node_ids(), plan, view);
        }
    }
}
