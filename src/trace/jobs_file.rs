//! A workload as a file gave it, with what its log recorded of each job.

use super::export_window::{self, Stay};
use super::formats::hostlist::HostList;
use super::node_events::JobEvidence;
use super::{Account, Machine, Origin, TimeLimits, used_nodes};
use crate::error::{Error, Result, quoted};
use crate::model::site::Withdrawn;
use crate::model::{CoreTime, Draft, Job, JobId, NodeId, Platform, Request, Time, Workload};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// How far past its limit a logged job may have run. Slurm checks limits every 30 s, and then waits 30 s for the job to stop.
const TIME_TO_KILL: Time = Time::MINUTE;

/// What a workload trace holds.
#[derive(Clone, Debug)]
pub struct JobsFile {
    /// The jobs that can be replayed.
    pub workload: Arc<Workload>,
    /// For messages; the first, where several files were joined.
    pub(crate) path: PathBuf,
    pub(crate) account: Account,
    /// What it says of its machine and its clock.
    pub origin: Origin,
    /// By row; empty if the file has none of this.
    pub(crate) records: Vec<Record>,
    /// Of the whole log, whichever jobs are chosen. `None` if it does not say how jobs ended.
    pub(crate) kills: Option<Arc<[Kill]>>,
    /// The jobs that stood in the queue and did no work.
    pub(crate) withdrawn: Arc<[Withdrawn]>,
    /// Of the whole log, whichever jobs are chosen.
    pub(crate) reruns: Arc<[Rerun]>,
}

/// A job that ran more than once.
#[derive(Clone, Debug)]
pub struct Rerun {
    pub job: String,
    /// In Unix time, from the first.
    pub attempts: Vec<Range<Time>>,
}

/// An attempt that ended because one of its nodes failed.
#[derive(Clone, Debug)]
pub struct Kill {
    pub job: String,
    /// Unix time.
    pub time: Time,
    /// Empty if it is not known.
    pub node_list: String,
    /// The core time that it had held, if that is known.
    pub held: Option<CoreTime>,
}

/// The time from the first submit until the log's export begins, and the work that was done in it.
#[derive(Clone, Copy, Default)]
pub struct LeadIn {
    pub span: Time,
    pub work: CoreTime,
}

/// What happened to a job on the real machine.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub wait: Option<Time>,
    pub partition: Arc<str>,
    /// Those of all its attempts.
    pub node_list: Arc<str>,
    /// Whether it stated no estimate. The workload then has the log's [`longest`] time in its place.
    pub lacks_estimate: bool,
    /// Outside a log, such a job is work of known length, and has no time limit.
    pub has_blank_estimate: bool,
    /// For how long from its start it certainly held its first attempt's nodes, where that is not its run time.
    pub held: Option<Time>,
}

impl Record {
    /// One for each attempt, from the first.
    pub fn node_lists(&self) -> impl Iterator<Item = &str> {
        self.node_list.splitn(if self.held.is_some() { usize::MAX } else { 1 }, ' ')
    }
}

/// The longest time that any of `jobs` asked for or took.
pub fn longest(jobs: &[Job]) -> Time {
    jobs.iter().map(|job| job.estimate.max(job.runtime)).max().unwrap_or_default()
}

impl JobsFile {
    pub(crate) fn new(workload: Arc<Workload>, origin: Origin) -> JobsFile {
        JobsFile {
            workload,
            path: PathBuf::new(),
            account: Account::default(),
            origin,
            records: Vec::new(),
            kills: None,
            withdrawn: Arc::default(),
            reruns: Arc::default(),
        }
    }

    pub(crate) fn record(&self, job: JobId) -> Option<&Record> {
        self.records.get(self.workload.row(job))
    }

    pub(crate) fn stated_estimate(&self, job: JobId) -> Option<Time> {
        self.record(job).is_none_or(|record| !record.lacks_estimate).then(|| self.workload.job(job).estimate)
    }

    pub(crate) fn without_estimates(&self) -> impl Iterator<Item = JobId> {
        self.workload.ids().filter(|&job| self.stated_estimate(job).is_none())
    }

    /// How long the job or its partition says that it may run.
    /// `None` too for a logged job that outlasts the limit only because its attempts were joined into one.
    pub(crate) fn time_limit(&self, id: JobId, limits: &TimeLimits) -> Option<Time> {
        let job = self.workload.job(id);
        let record = self.record(id);
        let is_stated = self.origin.states_estimates
            && record.is_none_or(|record| !record.lacks_estimate && !record.has_blank_estimate);
        let limit = if is_stated { job.estimate } else { *limits.get(&*record?.partition)? };
        let is_joined = record.is_some_and(|record| record.held.is_some()) && job.runtime > limit;
        // Only a batch system's own log says how jobs ended.
        let was_let_finish = self.kills.is_some() && job.runtime <= limit + TIME_TO_KILL;
        (!is_joined).then_some(if was_let_finish { limit.max(job.runtime) } else { limit })
    }

    /// The longest time that any job asked for or took.
    pub(crate) fn longest(&self) -> Time {
        longest(self.workload.jobs())
    }

    /// The names of the nodes on which `job` first ran.
    pub(crate) fn first_nodes(&self, job: JobId) -> Vec<String> {
        let list = self.record(job).and_then(|record| record.node_lists().next()).unwrap_or_default();
        HostList::parse_or_name(list).names().take(Platform::MAX_NODES as usize).collect()
    }

    /// How many jobs ran longer than they stated.
    pub(crate) fn overruns(&self) -> usize {
        self.workload.jobs().iter().filter(|job| job.runtime > job.estimate).count()
    }

    /// The workload, in which a job that states no estimate has its partition's limit, where there is one.
    pub(crate) fn under_limits(&self, limits: &TimeLimits) -> Arc<Workload> {
        let limit = |job| limits.get(&*self.record(job).filter(|record| record.lacks_estimate)?.partition).copied();
        if self.workload.ids().all(|job| limit(job).is_none()) {
            return self.workload.clone();
        }
        Arc::new((*self.workload).clone().with_times(|id, job| job.estimate = limit(id).unwrap_or(job.estimate)))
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
                let list = HostList::parse_or_name(
                    self.record(id).and_then(|record| record.node_lists().next()).unwrap_or_default(),
                );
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

    /// In order.
    pub(crate) fn partitions(&self) -> Vec<&str> {
        let names: BTreeSet<&str> = self
            .records
            .iter()
            .flat_map(|record| record.partition.split(','))
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .collect();
        names.into_iter().collect()
    }

    /// From the first submit to the last end that a log with dates shows.
    pub(crate) fn recorded_span(&self) -> Option<Range<Time>> {
        let end = |job| Some(self.workload.job(job).submit + self.record(job)?.wait? + self.workload.job(job).runtime);
        let last_end = self.workload.ids().filter_map(end).max().filter(|_| self.origin.epoch == Some(Time::ZERO))?;
        Some(self.workload.first_submit()..last_end)
    }

    /// Over the jobs that have one.
    pub(crate) fn mean_wait(&self) -> Option<Time> {
        let waits: Vec<f64> = self.records.iter().filter_map(|record| Some(record.wait?.secs())).collect();
        (!waits.is_empty()).then(|| Time::from_secs(waits.iter().sum::<f64>() / waits.len() as f64))
    }

    /// When the job started on the real machine, if that and its end are known exactly.
    fn recorded_start(&self, job: JobId) -> Option<Time> {
        Some(self.workload.job(job).submit + self.record(job).filter(|record| record.held.is_none())?.wait?)
    }

    pub(crate) fn lead_in(&self) -> LeadIn {
        let jobs = (0..).map(JobId).zip(self.workload.jobs());
        let stays = jobs.clone().map(|(id, job)| Stay {
            submit: job.submit.secs(),
            end: self.recorded_start(id).map_or(f64::NAN, |start| (start + job.runtime).secs()),
        });
        let is_dated = self.origin.epoch == Some(Time::ZERO);
        let Some(opening) = is_dated.then(|| export_window::opening(stays)).flatten().map(Time::from_secs) else {
            return LeadIn::default();
        };
        let done = |(id, job): (JobId, &Job)| {
            let start = job.submit + self.record(id)?.wait?;
            Some((opening - start).clamp(Time::ZERO, job.runtime).on(job.cores))
        };
        LeadIn { span: opening - self.workload.first_submit(), work: jobs.filter_map(done).sum() }
    }

    /// What the jobs show of the failures of the machine that `platform` is, or stands in for.
    pub(crate) fn job_evidence(&self, platform: &Platform) -> Option<JobEvidence<'_>> {
        let kills = self.kills.as_deref()?;
        let end = |(id, job): (JobId, &Job)| {
            job.submit + self.record(id).and_then(|record| record.wait).unwrap_or_default() + job.runtime
        };
        let last_end =
            self.workload.ids().zip(self.workload.jobs()).map(end).chain(kills.iter().map(|kill| kill.time)).max()?;
        let used = || self.used_machine().ok().flatten().map_or(platform.node_count(), |machine| machine.nodes);
        let nodes = if platform.names.is_empty() { used() } else { platform.node_count() };
        // A machine is emptied before its maintenance, so the export may well go on past the last end.
        Some(JobEvidence { kills, span: self.workload.first_submit()..last_end + Time::DAY, nodes: nodes as usize })
    }

    /// One trace from several, on the first one's clock. A job that two logs both list is one job.
    pub(crate) fn join(files: Vec<JobsFile>) -> Result<JobsFile> {
        let files = match <[JobsFile; 1]>::try_from(files) {
            Ok([only]) => return Ok(only),
            Err(several) => several,
        };
        let kind = |file: &JobsFile| (file.origin.in_flop, file.origin.epoch.is_some());
        if let Some(odd) = files.iter().position(|file| kind(file) != kind(&files[0])) {
            let first = files[0].path.display();
            let odd = files[odd].path.display();
            let problem = format!("{first} and {odd} do not share a clock or a unit of work");
            return Err(Error::new(problem, "join files of one kind"));
        }
        let states_estimates = files.iter().all(|file| file.origin.states_estimates);
        let origin = Origin { states_estimates, ..files[0].origin };
        let mut all = Draft::default();
        let mut records = Vec::<Record>::new();
        for (number, file) in (1..).zip(&files) {
            let prefix = if file.workload.workflows().is_empty() { String::new() } else { format!("{number}/") };
            all.append(
                &file.workload.draft(),
                file.origin.epoch.unwrap_or_default() - origin.epoch.unwrap_or_default(),
                &prefix,
            );
            records.extend(file.workload.ids().map(|job| file.record(job).cloned().unwrap_or_default()));
        }
        let longest = longest(&all.jobs);
        for (job, _) in all.jobs.iter_mut().zip(&records).filter(|(_, record)| record.lacks_estimate) {
            job.estimate = longest;
        }
        let workload = Arc::new(all.finish().unwrap_or_default());
        let account = Account::sum(files.iter().map(|file| &file.account));
        let kills = files.iter().filter_map(|file| file.kills.as_deref()).collect::<Vec<_>>();
        let kills = (!kills.is_empty()).then(|| kills.concat().into());
        let withdrawn = files.iter().flat_map(|file| file.withdrawn.iter().cloned()).collect();
        let reruns = files.iter().flat_map(|file| file.reruns.iter().cloned()).collect();
        let joined =
            JobsFile { workload, path: files[0].path.clone(), account, origin, records, kills, withdrawn, reruns };
        let mut seen = HashSet::new();
        let mut file = joined.select(|job| {
            origin.epoch.is_none() || seen.insert((joined.workload.name(job), joined.workload.job(job).submit))
        });
        let workload = &file.workload;
        let mut ids = HashSet::new();
        if workload.jobs().is_empty() {
            return Err(Error::new("the files have no job to replay", "give logs in which some job has ended"));
        }
        // A log may use an id twice, and so may different workflows.
        let is_log = origin.is_log || origin.machine.is_some() || file.mean_wait().is_some();
        if let Some(job) =
            workload.ids().find(|&job| !is_log && !ids.insert((workload.needs(job).workflow, workload.name(job))))
        {
            return Err(Error::new(
                format!("the id {} is in two of the files", quoted(&workload.name(job))),
                "give each job an id of its own",
            ));
        }
        let repeats = joined.workload.jobs().len() - workload.jobs().len();
        if repeats > 0 {
            *file.account.skipped.entry("listed twice").or_default() += repeats;
        }
        Ok(file)
    }

    /// The jobs that `keep` takes, asked in order of arrival, and the edges between them.
    pub(crate) fn select(&self, mut keep: impl FnMut(JobId) -> bool) -> JobsFile {
        let kept: Vec<JobId> = self.workload.ids().filter(|&job| keep(job)).collect();
        let records = kept.iter().filter_map(|&job| self.record(job).cloned()).collect();
        let workload = Arc::new(self.workload.draft_of(&kept).finish().unwrap_or_default());
        let path = self.path.clone();
        let account = self.account.clone();
        let kills = self.kills.clone();
        JobsFile {
            workload,
            path,
            account,
            origin: self.origin,
            records,
            kills,
            withdrawn: self.withdrawn.clone(),
            reruns: self.reruns.clone(),
        }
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

    /// Whether any job's request passes `test`.
    pub(crate) fn any_asks(&self, test: impl Fn(&Request) -> bool) -> bool {
        self.workload.ids().filter_map(|job| self.workload.request(job)).any(|request| test(request))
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
