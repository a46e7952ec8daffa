//! The machine as far as a log's jobs show it: the nodes that they ran on, each with the most cores used on it at once.

use super::JobsFile;
use super::formats::hostlist::{HostList, too_many_nodes};
use crate::error::{Error, Result};
use crate::model::units::grouped;
use crate::model::{Node, Platform, Time};
use std::collections::HashMap;
use std::ops::Range;

/// The most names that a log's different lists may stand for together. Each must be looked up.
const MAX_NAMES: u64 = 1_000_000_000;

/// `None` if the log names no nodes.
pub fn platform(file: &JobsFile) -> Result<Option<Platform>> {
    let lists = file.workload.ids().filter_map(|job| Some(&*file.record(job)?.node_list));
    let nodes = NodeNumbers::of(lists)?;
    let mut cores = vec![0; nodes.by_name.len()];
    // When each job takes its cores and gives them back.
    let mut changes: Vec<(Time, i64, &[Range<usize>])> = Vec::new();
    for (id, job) in file.workload.ids().zip(file.workload.jobs()) {
        let Some(record) = file.record(id).filter(|record| !nodes.by_list[&*record.node_list].is_empty()) else {
            continue;
        };
        let held = &nodes.by_list[&*record.node_list];
        let count = held.iter().map(Range::len).sum::<usize>() as u32;
        for node in held.iter().cloned().flatten() {
            cores[node] = job.cores.div_ceil(count).max(cores[node]);
        }
        if let Some(wait) = record.wait {
            let (start, each) = (job.submit + wait, i64::from(job.cores / count));
            changes.extend([(start, each, &held[..]), (start + job.runtime, -each, held)]);
        }
    }
    changes.sort_unstable_by_key(|&(time, change, _)| (time, change));
    let mut in_use = vec![0; cores.len()];
    for (_, change, held) in changes {
        for node in held.iter().cloned().flatten() {
            in_use[node] += change;
            cores[node] = cores[node].max(in_use[node].clamp(0, u32::MAX.into()) as u32);
        }
    }

    let mut named = Vec::from_iter(&nodes.by_name);
    named.sort_unstable();
    let Ok(mut platform) = Platform::new(named.iter().map(|&(_, &node)| (1, Node::new(cores[node], 1.0)))) else {
        return Ok(None);
    };
    platform.names = named.into_iter().map(|(name, _)| name).collect();
    Ok(Some(platform))
}

/// Numbers the nodes as they first come. Jobs share few lists, and each is expanded once.
#[derive(Default)]
struct NodeNumbers<'a> {
    by_name: HashMap<String, usize>,
    by_list: HashMap<&'a str, Vec<Range<usize>>>,
}

impl<'a> NodeNumbers<'a> {
    fn of(lists: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut numbers = NodeNumbers::default();
        let mut distinct = Vec::new();
        for list in lists.filter(|list| numbers.by_list.insert(list, Vec::new()).is_none()) {
            distinct.push(list);
        }
        if distinct.iter().map(|list| HostList::parse_or_name(list).count()).sum::<u64>() > MAX_NAMES {
            let problem =
                format!("the jobs' lists of nodes name more than the limit of {} nodes in all", grouped(MAX_NAMES));
            return Err(Error::new(
                problem,
                "correct the lists, or state the platform and export the jobs without them",
            ));
        }
        for list in distinct {
            let held = numbers.number(list)?;
            numbers.by_list.insert(list, held);
        }
        Ok(numbers)
    }

    fn number(&mut self, list: &str) -> Result<Vec<Range<usize>>> {
        let mut held: Vec<Range<usize>> = Vec::new();
        for name in HostList::parse_or_name(list).names() {
            let next = self.by_name.len();
            let node = *self.by_name.entry(name).or_insert(next);
            if node >= Platform::MAX_NODES as usize {
                return Err(too_many_nodes());
            }
            match held.last_mut() {
                Some(last) if last.end == node => last.end += 1,
                _ => held.push(node..node + 1),
            }
        }
        Ok(held)
    }
}
