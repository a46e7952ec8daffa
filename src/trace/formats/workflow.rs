//! What the workflow formats share: tasks, the edges between them, and the files along those.

use crate::error::Result;
use crate::trace::frame::Rows;
use crate::trace::native::jobs::{self, JobTables};
use crate::trace::{Account, Source, native::edges};
use std::collections::HashMap;

pub struct Workflow {
    account: Account,
    tasks: Rows<1, 2>,
    edges: Rows<2, 1>,
}

impl Workflow {
    pub fn new(format: &'static str) -> Workflow {
        Workflow {
            account: Account::of(format),
            tasks: Rows::new(["id"], ["runtime", "cores"]),
            edges: Rows::new(["parent", "child"], ["bytes"]),
        }
    }

    /// Negative times and sizes, which real files have, count as 0.
    pub fn task(&mut self, line: usize, id: &str, runtime: f64, cores: f64) {
        self.account.records += 1;
        self.tasks.push(line, [id], [runtime.clamp(0.0, f64::MAX), cores.ceil().max(1.0)]);
    }

    pub fn edge(&mut self, line: usize, parent: &str, child: &str, bytes: f64) {
        self.edges.push(line, [parent, child], [bytes.max(0.0)]);
    }

    pub fn finish(self, source: &Source) -> Result<JobTables> {
        let edges = Some(self.edges.finish(source, &edges::SCHEMA, Account::default())?);
        Ok(JobTables { edges, ..JobTables::of(self.tasks.finish(source, &jobs::SCHEMA, self.account)?) })
    }
}

/// The files that one task reads and writes. A file's size is what its writer says.
#[derive(Default)]
pub struct Files {
    pub reads: Vec<String>,
    pub writes: HashMap<String, f64>,
}

impl Files {
    /// Call once all are added.
    pub fn sort(&mut self) {
        self.reads.sort_unstable();
        self.reads.dedup();
    }

    /// The bytes that `child` reads of what this task writes.
    pub fn bytes_to(&self, child: &Files) -> f64 {
        // From the shorter side, or a wide fork or join would cost its width squared. Whole
        // numbers add up the same in any order.
        let whole = |size: &f64| size.max(0.0).round();
        if self.writes.len() < child.reads.len() {
            self.writes
                .iter()
                .filter(|(name, _)| child.reads.binary_search(name).is_ok())
                .map(|(_, size)| whole(size))
                .sum()
        } else {
            child.reads.iter().filter_map(|name| self.writes.get(name)).map(whole).sum()
        }
    }
}
