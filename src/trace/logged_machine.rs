//! What a log's jobs show of the machine that they ran on.

use super::JobsFile;
use super::formats::hostlist::HostList;
use super::node_events::JobEvidence;
use super::{Machine, used_nodes};
use crate::error::Result;
use crate::model::{Job, JobId, NodeId, Platform, Request, Time, Workload};
use std::cmp::Reverse;
use std::sync::Arc;

impl JobsFile {
    /// The names of the nodes on which `job` first ran.
    pub(crate) fn first_nodes(&self, job: JobId) -> Vec<String> {
        self.first_list(job).names().take(Platform::MAX_NODES as usize).collect()
    }

    fn first_list(&self, job: JobId) -> HostList<'_> {
        HostList::parse_or_name(self.record(job).and_then(|record| record.node_lists().next()).unwrap_or_default())
    }

    /// `workload`, which is this file's, without the node count of any job that ran on `platform`'s nodes
    /// and yet cannot be spread evenly over so many. It ran on nodes of unlike sizes.
    pub(crate) fn spread_as_logged(&self, workload: Arc<Workload>, platform: &Platform) -> Arc<Workload> {
        let mut sizes: Vec<u32> = platform.node_ids().map(|node| platform.node(node).cores).collect();
        sizes.sort_unstable_by_key(|&cores| Reverse(cores));
        let find = platform.finder();
        let is_uneven = |id: JobId| {
            let job = self.workload.job(id);
            let has_room = || {
                let list = self.first_list(id);
                let cores: Option<u64> =
                    list.names().map(|name| Some(u64::from(platform.node(find(&name)?).cores))).sum();
                cores.is_some_and(|cores| cores >= job.cores.into())
            };
            job.nodes > 1
                && sizes.get(job.nodes as usize - 1).is_some_and(|&least| least < job.cores.div_ceil(job.nodes))
                && has_room()
        };
        if !workload.ids().any(is_uneven) {
            return workload;
        }
        Arc::new(
            Arc::unwrap_or_clone(workload).with_times(|id, job| job.nodes = if is_uneven(id) { 0 } else { job.nodes }),
        )
    }

    /// What the jobs show of the failures of the machine that `platform` is, or stands in for.
    pub(crate) fn job_evidence(&self, platform: &Platform) -> Option<JobEvidence<'_>> {
        let kills = self.kills.as_deref()?;
        let end = |(id, job): (JobId, &Job)| self.recorded_start(id).unwrap_or(job.submit) + job.runtime;
        let last_end =
            self.workload.ids().zip(self.workload.jobs()).map(end).chain(kills.iter().map(|kill| kill.time)).max()?;
        let used = || self.used_machine().ok().flatten().map_or(platform.node_count(), |machine| machine.nodes);
        let nodes = if platform.names.is_empty() { used() } else { platform.node_count() };
        // A machine is emptied before its maintenance, so the export may well go on past the last end.
        Some(JobEvidence { kills, span: self.workload.first_submit()..last_end + Time::DAY, nodes: nodes as usize })
    }

    /// Whether sacct's columns of fixed width cut any list of nodes short.
    pub(crate) fn has_cut_lists(&self) -> bool {
        self.records.iter().any(|record| record.node_lists().any(|list| list.ends_with('+')))
    }

    /// By `platform`'s nodes: the most that the jobs had on each at once of what they `asked` for.
    pub(crate) fn most_used(
        &self,
        platform: &Platform,
        asked: impl Fn(&Request) -> u64,
        needs_room: bool,
    ) -> Result<Vec<u64>> {
        used_nodes::most_used(self, platform, asked, needs_room).map_err(|error| error.within(&self.path))
    }

    /// Those of `platform`'s nodes that any job ran on.
    pub(crate) fn nodes_used(&self, platform: &Platform) -> Result<Vec<NodeId>> {
        used_nodes::on(self, platform).map_err(|error| error.within(&self.path))
    }

    /// The jobs that ran on a node that `platform` lacks, and one such node.
    pub(crate) fn strays(&self, platform: &Platform) -> Result<Option<(Vec<JobId>, String)>> {
        used_nodes::strays(self, platform).map_err(|error| error.within(&self.path))
    }

    /// The nodes that the jobs ran on, each with the cores that they show it to have.
    pub(crate) fn platform(&self) -> Result<Option<Platform>> {
        used_nodes::platform(self).map_err(|error| error.within(&self.path))
    }

    /// The size of that platform.
    pub(crate) fn used_machine(&self) -> Result<Option<Machine>> {
        Ok(self.platform()?.map(|platform| Machine { nodes: platform.node_count(), cores: platform.core_count() }))
    }
}
