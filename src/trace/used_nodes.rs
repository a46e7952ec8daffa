//! The nodes that a log's jobs ran on, and the least that each must have for them.

use super::JobsFile;
use super::formats::hostlist::{HostList, too_many_nodes};
use super::jobs_file::Record;
use crate::error::{Error, Result};
use crate::model::{JobId, Node, NodeGroups, NodeId, Platform, Request, Time};
use crate::text::grouped;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

/// The most names that a log's different lists may stand for together. Each must be looked up.
const MAX_NAMES: u64 = 1_000_000_000;

/// `None` if the log names no nodes, or if sacct cut any of its lists short.
pub fn platform(file: &JobsFile) -> Result<Option<Platform>> {
    if file.has_cut_lists() {
        return Ok(None);
    }
    let used = UsedNodes::of(file)?;
    let mut of_node = most_on_each_node(file, &used, proven_cores(file));
    let of_list = most_cores_on_each_list(file, &used);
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
    let mut ids = vec![NodeId(0); named.len()];
    platform.node_ids().zip(&named).for_each(|(id, &(_, &number))| ids[number] = id);
    platform.partitions = partitions(file, &used, &ids);
    platform.names = named.into_iter().map(|(name, _)| name).collect();
    Ok(Some(platform))
}

/// The nodes on which each partition's jobs ran. `ids` are by number.
fn partitions(file: &JobsFile, used: &UsedNodes, ids: &[NodeId]) -> NodeGroups {
    let partition = |job| file.record(job).map_or("", |record| &*record.partition);
    let uses: HashSet<(&str, usize)> = used.uses.iter().map(|used| (partition(used.job), used.list)).collect();
    let mut nodes = BTreeMap::<&str, BTreeSet<NodeId>>::new();
    for (name, list) in uses.into_iter().filter(|&(name, list)| !name.is_empty() && used.lists[list].count > 0) {
        nodes.entry(name).or_default().extend(used.lists[list].nodes().map(|number| ids[number]));
    }
    Arc::new(nodes.into_iter().map(|(name, nodes)| (name.into(), nodes.into_iter().collect())).collect())
}

/// By `platform`'s nodes: the most that the jobs had on each at once of what they `asked` for.
///
/// Only jobs on one node are added up, as a job on several may be spread unevenly. With `needs_room`, each node of
/// such a job still gets at least an even share, so that the job fits in a replay.
/// Jobs that overfill a node's cores took turns on it, so there only the largest one counts.
pub fn most_used(
    file: &JobsFile,
    platform: &Platform,
    asked: impl Fn(&Request) -> u64,
    needs_room: bool,
) -> Result<Vec<u64>> {
    let used = UsedNodes::of(file)?;
    let share =
        |job, nodes: i64| file.workload.request(job).map_or(0, |request| asked(request).div_ceil(nodes as u64) as i64);
    let together = most_on_each_node(file, &used, |job, nodes| if nodes == 1 { share(job, 1) } else { 0 });
    let alone = largest_on_each_node(&used, |job, nodes| if nodes == 1 || needs_room { share(job, nodes) } else { 0 });
    let cores = most_on_each_node(file, &used, proven_cores(file));
    let of = |node: NodeId| {
        let number = *used.numbers.get(platform.names.get(node.index())?)?;
        let took_turns = cores[number] > platform.node(node).cores.into();
        Some(alone[number].max(if took_turns { 0 } else { together[number] }) as u64)
    };
    Ok(platform.node_ids().map(|node| of(node).unwrap_or(0)).collect())
}

/// A log does not say how a job was spread over several nodes, so such a job proves one core on each.
fn proven_cores(file: &JobsFile) -> impl Fn(JobId, i64) -> i64 {
    |job, nodes| if nodes == 1 { file.workload.job(job).cores.into() } else { 1 }
}

/// When a job certainly took the nodes of a list, or gave them back.
struct Change {
    time: Time,
    /// 1 or -1.
    sign: i8,
    job: JobId,
    list: usize,
}

/// In order, and those that give back first.
fn changes(file: &JobsFile, used: &UsedNodes) -> Vec<Change> {
    let mut changes = Vec::new();
    for (id, uses) in used.by_job().filter(|(_, uses)| used.lists[uses[0].list].count > 0) {
        let Some(&Record { wait: Some(wait), held, .. }) = file.record(id) else { continue };
        let job = file.workload.job(id);
        let change = |time, sign| Change { time, sign, job: id, list: uses[0].list };
        changes.extend([change(job.submit + wait, 1), change(job.submit + wait + held.unwrap_or(job.runtime), -1)]);
    }
    changes.sort_unstable_by_key(|change| (change.time, change.sign));
    changes
}

/// By number. `on_each` gives what a job has on each of a number of nodes.
fn largest_on_each_node(used: &UsedNodes, on_each: impl Fn(JobId, i64) -> i64) -> Vec<i64> {
    let mut most = vec![0; used.numbers.len()];
    for Use { job, list } in used.uses.iter().filter(|each| used.lists[each.list].count > 0) {
        let amount = on_each(*job, used.lists[*list].count);
        used.lists[*list].nodes().for_each(|node| most[node] = amount.max(most[node]));
    }
    most
}

/// The same for the jobs that ran at once.
fn most_on_each_node(file: &JobsFile, used: &UsedNodes, on_each: impl Fn(JobId, i64) -> i64) -> Vec<i64> {
    let mut most = largest_on_each_node(used, &on_each);
    let mut now = vec![0i64; most.len()];
    for change in changes(file, used) {
        let list = &used.lists[change.list];
        let amount = i64::from(change.sign) * on_each(change.job, list.count);
        for node in list.nodes() {
            now[node] = now[node].saturating_add(amount);
            most[node] = most[node].max(now[node]);
        }
    }
    most
}

/// Of the jobs that had just those nodes.
fn most_cores_on_each_list(file: &JobsFile, used: &UsedNodes) -> Vec<i64> {
    let cores = |job| i64::from(file.workload.job(job).cores);
    let mut most = vec![0; used.lists.len()];
    used.uses.iter().for_each(|each| most[each.list] = cores(each.job).max(most[each.list]));
    let mut now = vec![0; most.len()];
    for Change { sign, job, list, .. } in changes(file, used) {
        now[list] += i64::from(sign) * cores(job);
        most[list] = most[list].max(now[list]);
    }
    most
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

/// Those of `platform`'s nodes that any job ran on.
pub fn on(file: &JobsFile, platform: &Platform) -> Result<Vec<NodeId>> {
    let find = platform.finder();
    Ok(UsedNodes::of(file)?.numbers.keys().filter_map(|name| find(name)).collect())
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
