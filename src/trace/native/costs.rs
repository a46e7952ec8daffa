//! The costs table: a job's run time on particular nodes.

use super::edges::{self, Index};
use super::nodes;
use crate::error::{Error, Result};
use crate::model::{NodeId, Platform, Time, Workload};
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

/// `workload` with a speed of its own for each pair that `source` lists.
pub fn read_costs(source: &Source, workload: &Workload, platform: &Platform) -> Result<(Account, Workload)> {
    let table = frame::read(source, &SCHEMA)?;
    let mut draft = workload.draft();
    let jobs = Index::new(&draft).column(&table, "job")?;
    let runtimes = table.filled("runtime", table.spans("runtime", units::seconds)?)?;
    let mut rows: Vec<_> = jobs
        .into_iter()
        .zip(nodes::column(&table, platform)?)
        .zip(runtimes)
        .enumerate()
        .map(|(row, ((job, node), time))| (job, node, row, time))
        .collect();
    rows.sort_unstable();
    if let Some(pair) = rows.windows(2).find(|pair| (pair[0].0, pair[0].1) == (pair[1].0, pair[1].1)) {
        return Err(table.blame(pair[1].2, Error::new("this job and node are listed twice", "remove one of the rows")));
    }
    for own in rows.chunk_by(|a, b| a.0 == b.0) {
        let row = own[0].0.index();
        let longest = own.iter().map(|cost| cost.3).max().unwrap_or_default();
        let job = &mut draft.jobs[row];
        // No speed makes no work take some time.
        if job.runtime == Time::ZERO {
            job.runtime = longest;
            job.estimate = longest;
        }
        let work = job.runtime.micros().max(1) as f64;
        let speed = |&(_, node, _, time): &(_, NodeId, _, Time)| (node, work / time.micros() as f64);
        draft.needs_mut(row).speeds = Some(own.iter().map(speed).collect());
    }
    Ok((table.account, edges::finish(draft, "", &table.path)?))
}
