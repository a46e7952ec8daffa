//! The costs table: a job's run time on particular nodes.

use super::edges::{self, Index};
use super::nodes;
use crate::error::{Error, Result};
use crate::model::{JobId, NodeId, Platform, Time, Workload};
use crate::text::units;
use crate::trace::frame::{self, Field, Schema};
use crate::trace::{Account, Source};

const SCHEMA: Schema = Schema {
    table: "costs",
    fields: &[
        Field::text("job", &["job_id", "id", "task"]).required(),
        Field::text("node", &["node_name", "host"]).required(),
        Field::number("runtime", &["run_time", "cost"]).required(),
        Field::text("workflow", &["workflow_id"]),
    ],
};

struct Cost {
    job: JobId,
    node: NodeId,
    row: usize,
    runtime: Time,
}

/// `workload` with a speed of its own for each pair that `source` lists.
pub fn read_costs(source: &Source, workload: &Workload, platform: &Platform) -> Result<(Account, Workload)> {
    let table = frame::read(source, &SCHEMA)?;
    let mut draft = workload.draft();
    let jobs = Index::new(&draft).column(&table, "job")?;
    let runtimes = table.filled("runtime", table.spans("runtime", units::seconds)?)?;
    let nodes = nodes::column(&table, platform)?;
    let cost = |row: usize| Cost { job: jobs[row], node: nodes[row], row, runtime: runtimes[row] };
    let mut costs = Vec::from_iter((0..table.rows()).map(cost));
    costs.sort_by_key(|cost| (cost.job, cost.node));
    if let Some(pair) = costs.windows(2).find(|pair| (pair[0].job, pair[0].node) == (pair[1].job, pair[1].node)) {
        return Err(
            table.blame(pair[1].row, Error::new("this job and node are listed twice", "remove one of the rows"))
        );
    }
    for own in costs.chunk_by(|a, b| a.job == b.job) {
        let row = own[0].job.index();
        let longest = own.iter().map(|cost| cost.runtime).max().unwrap_or_default();
        let job = &mut draft.jobs[row];
        // No speed makes no work take some time.
        if job.runtime == Time::ZERO {
            job.runtime = longest;
            job.estimate = longest;
        }
        let work = job.runtime.micros().max(1) as f64;
        let speed = |cost: &Cost| (cost.node, work / cost.runtime.micros() as f64);
        draft.needs_mut(row).speeds = Some(own.iter().map(speed).collect());
    }
    Ok((table.account, edges::finish(draft, "", &table.path)?))
}
