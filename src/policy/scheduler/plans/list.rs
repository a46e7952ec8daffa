//! List scheduling: each job in turn goes where it finishes first, into a gap if one is long enough.

use super::plan::Plan;
use crate::model::{JobId, NodeId, Time};
use crate::policy::View;

/// Places `job` on the best of `nodes`. Ties go to the first.
pub fn place(job: JobId, nodes: impl Iterator<Item = NodeId>, plan: &mut Plan, view: &View) {
    let width = view.width(job);
    let now = view.now();
    let mut best: Option<(NodeId, Time, Time)> = None;
    for node in nodes.filter(|&node| view.could_fit_on(job, node)) {
        let ahead = view.graph().parents(job).iter().filter_map(|parent| {
            let entry = plan.ahead(parent.job)?;
            Some(entry.finish.max(now) + view.transfer(parent.bytes, entry.node, node))
        });
        let ready = ahead.fold(now + view.data_wait(job, node), Time::max);
        let length = view.expect_on(job, node);
        let limit = best.map_or(Time::NEVER, |(_, _, finish)| finish - length);
        let start = plan.timeline(node).earliest(ready, width, length.max(Time::TICK), limit);
        // A plan that runs past the end of time still needs a node, so that the replay can say so.
        best = start.or(best.is_none().then_some(ready)).map(|start| (node, start, start + length)).or(best);
    }
    if let Some((node, start, finish)) = best {
        plan.place(job, node, start..finish, view);
    }
}
