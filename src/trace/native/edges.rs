//! The edges table, and finding jobs by their ids.

use crate::error::{Error, Result, quoted};
use crate::model::{Draft, Edge, JobId, Workload};
use crate::text::{grouped, units};
use crate::trace::frame::{self, Field, Schema, Table, cell};
use crate::trace::{Account, Source};
use std::collections::HashMap;
use std::path::Path;

pub const SCHEMA: Schema = Schema {
    table: "edges",
    fields: &[
        Field::text("parent", &["from", "source"]).required(),
        Field::text("child", &["to", "target"]).required(),
        Field::number("bytes", &["size"]),
        Field::text("workflow", &["workflow_id"]),
    ],
};

/// `workload` with the edges of `source` too.
pub fn read_edges(source: &Source, workload: &Workload, name: &str) -> Result<(Account, Workload)> {
    let table = frame::read(source, &SCHEMA)?;
    let mut draft = workload.draft();
    let edges = edges(&table, &draft)?;
    draft.edges.extend(edges);
    Ok((table.account, finish(draft, name, &table.path)?))
}

pub fn edges(table: &Table, draft: &Draft) -> Result<Vec<Edge>> {
    let index = Index::new(draft);
    let [parents, children] = ["parent", "child"].map(|column| index.column(table, column));
    let bytes = table.quantities("bytes", units::size, units::bytes)?;
    let edge = |(row, (parent, child))| Edge { parent, child, bytes: cell(&bytes, row).unwrap_or(0) };
    Ok(parents?.into_iter().zip(children?).enumerate().map(edge).collect())
}

/// Jobs with edges and no `workflow` column are one workflow, called `name`. `path` is blamed for a cycle.
pub fn finish(mut draft: Draft, name: &str, path: &Path) -> Result<Workload> {
    if draft.workflows.is_empty() && !draft.edges.is_empty() {
        draft.name_workflow(name);
    }
    draft.finish().map_err(|cycle| {
        const SHOWN: usize = 20;
        let mut names: Vec<String> = cycle.iter().take(SHOWN).map(|name| quoted(name)).collect();
        names.extend((cycle.len() > SHOWN).then(|| format!("{} more", grouped(cycle.len() - SHOWN))));
        names.extend(names.first().cloned());
        Error::new(
            format!("the jobs wait for each other in a cycle: {}", names.join(" -> ")),
            "remove one of those edges",
        )
        .within(path)
    })
}

/// An id names one job of the whole workload, or else one of a workflow.
pub struct Index<'a> {
    draft: &'a Draft,
    /// `None` for an id that several workflows use.
    ids: HashMap<&'a str, Option<JobId>>,
    shared: HashMap<(&'a str, &'a str), JobId>,
}

impl<'a> Index<'a> {
    pub fn new(draft: &'a Draft) -> Index<'a> {
        let mut ids = HashMap::with_capacity(draft.jobs.len());
        for (job, id) in (0..).map(JobId).zip(draft.names.iter()) {
            ids.entry(id).and_modify(|known| *known = None).or_insert(Some(job));
        }
        let repeated = (0..).map(JobId).zip(draft.names.iter()).filter(|(_, id)| ids[id].is_none());
        let shared = repeated
            .filter_map(|(job, id)| {
                Some(((draft.workflows.get(draft.needs.get(job.index())?.workflow? as usize)?, id), job))
            })
            .collect();
        Index { draft, ids, shared }
    }

    pub fn has(&self, id: &str) -> bool {
        self.ids.contains_key(id)
    }

    /// `role` is what the id is to the row that names it.
    pub fn find(&self, role: &str, id: &str, workflow: Option<&str>) -> Result<JobId> {
        // A column of numbers with gaps comes out of pandas as `7.0`.
        let id = if self.has(id) { id } else { id.strip_suffix(".0").filter(|id| self.has(id)).unwrap_or(id) };
        match self.ids.get(id) {
            Some(&Some(job)) => Ok(job),
            Some(None) => workflow.and_then(|workflow| self.shared.get(&(workflow, id)).copied()).ok_or_else(|| {
                Error::new(
                    format!("the {role} {} could be one of several jobs", quoted(id)),
                    "say which in a `workflow` column, or give each job its own id",
                )
            }),
            None => {
                let guess = crate::text::nearest(id, self.draft.names.iter().take(100_000))
                    .map(|nearest| format!(" (did you mean {}?)", quoted(nearest)));
                Err(Error::new(
                    format!("the {role} {} is not among the jobs", quoted(id)),
                    format!("add that job, or correct the id{}", guess.unwrap_or_default()),
                ))
            }
        }
    }

    /// The job that each row of `table` names in `column`.
    pub fn column(&self, table: &Table, column: &str) -> Result<Vec<JobId>> {
        let ids = table.text(column)?;
        let workflows = table.text("workflow")?;
        let workflow = |row| workflows.as_ref()?.get(row).map(str::trim);
        table
            .names(column, &ids)?
            .into_iter()
            .enumerate()
            .map(|(row, id)| self.find(column, id, workflow(row)).map_err(|error| table.blame(row, error)))
            .collect()
    }
}
