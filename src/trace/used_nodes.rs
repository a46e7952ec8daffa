//! The machine as far as a log's jobs show it: the nodes that they ran on, each with no more cores than it must have.

use super::JobsFile;
use super::formats::hostlist::{HostList, too_many_nodes};
use super::jobs_file::Record;
use crate::error::{Error, Result};
use crate::model::units::grouped;
use crate::model::{JobId, Node, Platform, Time};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

/// The most names that a log's different lists may stand for together. Each must be looked up.
const MAX_NAMES: u64 = 1_000_000_000;

/// `None` if the log names no nodes, or if sacct cut any of its lists short.
pub fn platform(file: &JobsFile) -> Result<Option<Platform>> {
    if file.has_cut_lists() {
        return Ok(None);
    }
    let used = UsedNodes::of(file)?;
    let Peaks { mut of_node, of_list } = peaks(file, &used);
    // The densest lists go first, so that a large node is known before it is set beside a small one.
    let mut lists: Vec<_> = used.lists.iter().zip(of_list).filter(|(list, _)| list.count > 0).collect();
    lists.sort_by_key(|(list, cores)| Reverse(cores / list.count));
    for (list, cores) in lists {
        make_room(&mut of_node, list, cores);
    }

    let mut named = Vec::from_iter(&used.numbers);
    named.sort_unstable();
    let node = |number: usize| Node::new(u32::try_from(of_node[number]).unwrap_or(u32::MAX), 1.0);
    let Ok(mut platform) = Platform::new(named.iter().map(|&(_, &number)| (1, node(number)))) else {
        return Ok(None);
    };
    platform.names = named.into_iter().map(|(name, _)| name).collect();
    Ok(Some(platform))
}

/// The most cores that were certainly in use at once.
struct Peaks {
    /// A log does not say how a job was spread over several nodes, so such a job counts one core on each.
    of_node: Vec<i64>,
    /// By the jobs that had just those nodes.
    of_list: Vec<i64>,
}

fn peaks(file: &JobsFile, used: &UsedNodes) -> Peaks {
    let mut peaks = Peaks { of_node: vec![1; used.numbers.len()], of_list: vec![0; used.lists.len()] };
    // When each job takes its cores and gives them back.
    let mut changes: Vec<(Time, i64, usize)> = Vec::new();
    for (id, uses) in used.by_job() {
        let (job, first) = (file.workload.job(id), uses[0].list);
        let cores = i64::from(job.cores);
        for used in uses {
            peaks.of_list[used.list] = peaks.of_list[used.list].max(cores);
        }
        if let Some(&Record { wait: Some(wait), held, .. }) = file.record(id)
            && used.lists[first].count > 0
        {
            let start = job.submit + wait;
            changes.extend([(start, cores, first), (start + held.unwrap_or(job.runtime), -cores, first)]);
        }
    }
    changes.sort_unstable_by_key(|&(time, change, _)| (time, change));

    let mut on_node = vec![0; used.numbers.len()];
    let mut on_list = vec![0; used.lists.len()];
    for (_, change, list) in changes {
        on_list[list] += change;
        peaks.of_list[list] = peaks.of_list[list].max(on_list[list]);
        let on_each = if used.lists[list].count == 1 { change } else { change.signum() };
        for node in used.lists[list].nodes() {
            on_node[node] += on_each;
            peaks.of_node[node] = peaks.of_node[node].max(on_node[node]);
        }
    }
    peaks
}

/// Raises the smallest of `list`'s nodes to one size, just enough for all of them to hold `needed` cores.
fn make_room(cores: &mut [i64], list: &NodeList, needed: i64) {
    if list.nodes().map(|node| cores[node]).sum::<i64>() >= needed {
        return;
    }
    let mut sizes: Vec<i64> = list.nodes().map(|node| cores[node]).collect();
    sizes.sort_unstable();
    let mut rest = needed;
    while let [_, .., largest] = sizes[..]
        && largest * sizes.len() as i64 > rest
    {
        rest -= largest;
        sizes.pop();
    }
    let level = (rest + sizes.len() as i64 - 1) / sizes.len() as i64;
    list.nodes().for_each(|node| cores[node] = cores[node].max(level));
}

/// The jobs that ran on a node that `platform` lacks, and one such node.
pub fn strays(file: &JobsFile, platform: &Platform) -> Result<Option<(Vec<JobId>, String)>> {
    let used = UsedNodes::of(file)?;
    let find = platform.finder();
    let lacking = || used.numbers.iter().filter(|(name, _)| find(name).is_none() && !name.ends_with('+'));
    let Some((example, _)) = lacking().min() else { return Ok(None) };
    let mut is_lacking = vec![false; used.numbers.len()];
    lacking().for_each(|(_, &node)| is_lacking[node] = true);
    let has_stray: Vec<bool> = used.lists.iter().map(|list| list.nodes().any(|node| is_lacking[node])).collect();
    let jobs = used.by_job().filter(|(_, uses)| uses.iter().any(|used| has_stray[used.list])).map(|(job, _)| job);
    Ok(Some((jobs.collect(), example.clone())))
}

/// The nodes that a log names, numbered as they first come. Jobs share few lists, and each is expanded once.
struct UsedNodes {
    numbers: HashMap<String, usize>,
    lists: Vec<NodeList>,
    /// In the order of jobs, and of their attempts.
    uses: Vec<Use>,
}

struct Use {
    job: JobId,
    list: usize,
}

struct NodeList {
    ranges: Vec<Range<usize>>,
    count: i64,
}

impl NodeList {
    fn nodes(&self) -> impl Iterator<Item = usize> {
        self.ranges.iter().cloned().flatten()
    }
}

impl UsedNodes {
    fn of(file: &JobsFile) -> Result<Self> {
        let mut texts = Vec::new();
        let mut indexes = HashMap::new();
        let mut uses = Vec::with_capacity(file.records.len());
        for job in file.workload.ids() {
            for text in file.record(job).into_iter().flat_map(Record::node_lists) {
                let list = *indexes.entry(text).or_insert(texts.len());
                texts.extend((list == texts.len()).then_some(text));
                uses.push(Use { job, list });
            }
        }
        if texts.iter().map(|text| HostList::parse_or_name(text).count()).sum::<u64>() > MAX_NAMES {
            let problem =
                format!("the jobs' lists of nodes name more than the limit of {} nodes in all", grouped(MAX_NAMES));
            return Err(Error::new(
                problem,
                "correct the lists, or state the platform and export the jobs without them",
            ));
        }
        let mut used = UsedNodes { numbers: HashMap::new(), lists: Vec::new(), uses };
        texts.into_iter().try_for_each(|text| used.add(text))?;
        Ok(used)
    }

    fn by_job(&self) -> impl Iterator<Item = (JobId, &[Use])> {
        self.uses.chunk_by(|a, b| a.job == b.job).map(|uses| (uses[0].job, uses))
    }

    fn add(&mut self, text: &str) -> Result<()> {
        let mut list = NodeList { ranges: Vec::new(), count: 0 };
        for name in HostList::parse_or_name(text).names() {
            let next = self.numbers.len();
            let node = *self.numbers.entry(name).or_insert(next);
            if node >= Platform::MAX_NODES as usize {
                return Err(too_many_nodes());
            }
            list.count += 1;
            match list.ranges.last_mut() {
                Some(last) if last.end == node => last.end += 1,
                _ => list.ranges.push(node..node + 1),
            }
        }
        self.lists.push(list);
        Ok(())
    }
}
