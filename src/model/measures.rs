//! Boils an outcome down to what its row needs.

use super::{
    Bill, CoreTime, Counts, Job, JobId, Ledger, Outcome, Owner, PartitionRecord, Platform, Service, Status, Time,
    Workload,
};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// An outcome without its records of jobs and attempts: a row of the `runs` table.
#[derive(Clone, Debug, PartialEq)]
pub struct Metrics {
    /// By status.
    pub(super) jobs: [u32; 4],
    pub(super) makespan: Time,
    pub(super) turnaround: Option<Spread>,
    pub(super) workflow_turnaround: Option<Spread>,
    pub(super) wait: Option<f64>,
    pub(super) slowdown: Option<f64>,
    /// What completed jobs would have held from their first starts to their finishes, at their full widths.
    pub(super) wall_clock: CoreTime,
    pub(super) deadlines_missed: u32,
    pub(super) quarantines: usize,
    pub(super) quarantined: CoreTime,
    /// No schedule completes the same jobs sooner, in seconds.
    pub(super) bound: f64,
    pub(super) ledger: Ledger,
    /// `None` on a platform with no GPUs.
    pub(super) gpu_ledger: Option<Ledger>,
    pub(super) counts: Counts,
    pub(super) bill: Bill,
    /// The same for the jobs of each partition, by its name, where the platform has several.
    pub(crate) partitions: Vec<(String, Metrics)>,
    /// Only at a Slurm site.
    pub(super) services: BTreeMap<Owner, Service>,
}

impl Metrics {
    pub(crate) fn new(platform: &Platform, workload: &Workload, outcome: &Outcome) -> Metrics {
        let mut names = HashMap::new();
        let mut members = vec![Vec::new(); outcome.partitions.len()];
        for job in workload.ids().take_while(|_| !outcome.partitions.is_empty()) {
            let request = workload.request(job);
            let place = *names.entry(request.map(Arc::as_ptr)).or_insert_with(|| {
                let name = request.map(|request| request.partitions_on(platform)).unwrap_or_default();
                outcome.partitions.iter().position(|partition| partition.name == name)
            });
            place.into_iter().for_each(|place| members[place].push(job));
        }
        let of_partition = |(partition, jobs): (&PartitionRecord, Vec<JobId>)| {
            let metrics = Metrics {
                ledger: partition.ledger,
                gpu_ledger: (platform.gpu_count() > 0).then_some(partition.gpu_ledger),
                counts: Counts { interruptions: partition.interruptions, ..outcome.counts },
                ..Metrics::of_jobs(jobs.into_iter(), platform, workload, outcome)
            };
            (partition.name.clone(), metrics)
        };
        let partitions = outcome.partitions.iter().zip(members).map(of_partition).collect();
        let owners = platform.site.iter().flat_map(|_| Owner::jobs(workload, platform.already_running()));
        let services = owners.map(|(owner, jobs)| (owner, Service::of(&jobs, workload, outcome))).collect();
        Metrics { partitions, services, ..Metrics::of_jobs(workload.ids(), platform, workload, outcome) }
    }

    /// With the times of only these jobs.
    fn of_jobs(
        ids: impl Iterator<Item = JobId>,
        platform: &Platform,
        workload: &Workload,
        outcome: &Outcome,
    ) -> Metrics {
        let mut jobs = [0; 4];
        let mut turnarounds = Vec::with_capacity(outcome.jobs.len());
        let mut started = 0u32;
        let mut waited = CoreTime::default();
        let mut slowdowns = 0.0;
        let mut wall_clock = CoreTime::default();
        let mut deadlines_missed = 0;
        // Plain jobs give their bound on the way.
        let mut work = CoreTime::default();
        let mut last = workload.first_submit();
        let fastest = platform.speeds().1;
        let already_running = platform.already_running();
        for id in ids {
            let job = workload.job(id);
            let record = &outcome.jobs[id.index()];
            jobs[record.status as usize] += 1;
            if let Some(wait) = outcome.wait(id, workload).filter(|_| id.index() >= already_running) {
                started += 1;
                waited += wait.on(1);
            }
            if let Some(finish) = record.completed() {
                slowdowns += slowdown(job, finish);
                turnarounds.push(finish - job.submit);
                wall_clock += (finish - record.start).on(job.cores);
                work += job.runtime.on(job.cores);
                last = last.max(job.submit + job.runtime.at_speed(fastest));
            }
            deadlines_missed += u32::from(record.completed().unwrap_or(Time::NEVER) > workload.needs(id).deadline);
        }
        let mut workflows: Vec<_> =
            WorkflowRecord::all(workload, outcome).iter().filter_map(WorkflowRecord::turnaround).collect();
        Metrics {
            jobs,
            makespan: outcome.makespan,
            wait: ratio(waited.secs(), started.into()),
            slowdown: ratio(slowdowns, turnarounds.len() as f64),
            turnaround: Spread::of(&mut turnarounds),
            workflow_turnaround: Spread::of(&mut workflows),
            wall_clock,
            deadlines_missed,
            quarantines: outcome.quarantines.len(),
            quarantined: outcome.quarantines.iter().map(|each| (each.end - each.start).on(1)).sum(),
            bound: if workload.is_plain() {
                (work.secs() / platform.capacity()).max((last - workload.first_submit()).secs())
            } else {
                bound(platform, workload, outcome)
            },
            ledger: outcome.ledger,
            gpu_ledger: (platform.gpu_count() > 0).then_some(outcome.gpu_ledger),
            counts: outcome.counts,
            bill: outcome.bill,
            partitions: Vec::new(),
            services: BTreeMap::new(),
        }
    }
}

impl Outcome {
    /// From when `job` became ready to its first start.
    #[inline]
    pub(super) fn wait(&self, job: JobId, workload: &Workload) -> Option<Time> {
        let start = self.jobs[job.index()].started()?;
        let parents = workload.graph().parents(job).iter().map(|parent| self.jobs[parent.job.index()].finish);
        Some(start - parents.fold(workload.job(job).submit, Time::max))
    }
}

/// Turnaround over run time. Each counts as at least 10 s, so that the briefest jobs do not swamp a mean.
#[inline]
pub(super) fn slowdown(job: &Job, finish: Time) -> f64 {
    let floor = job.runtime.max(Time::SECOND * 10);
    (finish - job.submit).max(floor).micros() as f64 / floor.micros() as f64
}

/// The greater of the completed jobs' longest chain, each at its best speed, and their work over
/// the platform's capacity.
fn bound(platform: &Platform, workload: &Workload, outcome: &Outcome) -> f64 {
    let graph = workload.graph();
    let mut finishes = vec![Time::ZERO; outcome.jobs.len()];
    let mut last = workload.first_submit();
    let mut work = CoreTime::default();
    let mut least_time = CoreTime::default();
    let mut own_speeds = false;
    for id in graph.in_order().filter(|id| outcome.jobs[id.index()].status == Status::Completed) {
        let job = workload.job(id);
        let time = job.runtime.at_speed(workload.speeds(id, platform).1);
        let finish =
            graph.parents(id).iter().map(|parent| finishes[parent.job.index()]).fold(job.submit, Time::max) + time;
        finishes[id.index()] = finish;
        last = last.max(finish);
        work += job.runtime.on(job.cores);
        least_time += time.on(job.cores);
        own_speeds |= workload.needs(id).speeds.is_some();
    }
    let busy = if own_speeds {
        least_time.secs() / f64::from(platform.core_count())
    } else {
        work.secs() / platform.capacity()
    };
    busy.max((last - workload.first_submit()).secs())
}

/// What became of one workflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkflowRecord {
    pub jobs: u32,
    pub completed: u32,
    pub submit: Time,
    last_finish: Time,
}

impl WorkflowRecord {
    pub fn all(workload: &Workload, outcome: &Outcome) -> Vec<WorkflowRecord> {
        let mut all = vec![
            WorkflowRecord { jobs: 0, completed: 0, submit: Time::NEVER, last_finish: Time::ZERO };
            workload.workflows().len()
        ];
        let members = workload.ids().take(if all.is_empty() { 0 } else { usize::MAX });
        for (job, index) in members.filter_map(|job: JobId| Some((job, workload.needs(job).workflow?))) {
            let workflow = &mut all[index as usize];
            let finish = outcome.jobs[job.index()].completed();
            workflow.jobs += 1;
            workflow.completed += u32::from(finish.is_some());
            workflow.submit = workflow.submit.min(workload.job(job).submit);
            workflow.last_finish = workflow.last_finish.max(finish.unwrap_or_default());
        }
        all
    }

    /// When its last job completed, if all did.
    pub fn finish(&self) -> Option<Time> {
        (self.jobs > 0 && self.completed == self.jobs).then_some(self.last_finish)
    }

    pub fn turnaround(&self) -> Option<Time> {
        Some(self.finish()? - self.submit)
    }
}

/// In seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spread {
    pub mean: f64,
    pub p50: f64,
    pub p95: f64,
    pub max: f64,
}

impl Spread {
    pub fn of(times: &mut [Time]) -> Option<Spread> {
        let (sum, max) =
            times.iter().fold((CoreTime::default(), None), |(sum, max), &time| (sum + time.on(1), max.max(Some(time))));
        let max = max?.secs();
        let mut least = 0;
        let [p50, p95] = [50, 95].map(|percent| percentile(times, &mut least, percent));
        Some(Spread { mean: sum.secs() / times.len() as f64, p50, p95, max })
    }
}

/// Interpolates between neighbours, as spreadsheets and NumPy do. The `least` first are known to be
/// the least, and afterwards all those below the percentile are.
fn percentile(times: &mut [Time], least: &mut usize, percent: usize) -> f64 {
    let position = (times.len() - 1) * percent;
    let from = std::mem::replace(least, position / 100);
    let (_, &mut low, above) = times[from..].select_nth_unstable(position / 100 - from);
    let high = above.iter().min().unwrap_or(&low);
    low.secs() + (*high - low).secs() * (position % 100) as f64 / 100.0
}

pub(super) fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}
