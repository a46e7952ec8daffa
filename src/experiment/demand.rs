//! The workload, and what the other sections need to know of it.

use super::estimates;
use super::inputs::{Files, Inputs};
use super::notes::Topic;
use crate::error::Result;
use crate::model::{CoreTime, Platform, Time, Workload};
use crate::scenario::{Base, Jobs};
use crate::text::{counted, grouped, rounded};
use crate::trace::{self, JobsFile, Origin, Reading, TimeLimits};
use jiff::tz::TimeZone;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// A generator's figures are means.
pub struct Demand {
    pub jobs: Jobs,
    /// A table of run times on particular nodes.
    pub costs: Option<PathBuf>,
    pub origin: Origin,
    /// What it was read from, how, and the partition chosen.
    pub file: Option<Arc<JobsFile>>,
    pub files: Option<Files>,
    pub partition: Option<String>,
    /// For a site's log that is cut from a longer history: when it begins.
    pub opening: Option<Time>,
    /// The same jobs as `file`'s, shared with the whole trace that they were chosen from.
    pub window: Option<Arc<Workload>>,
    /// The most nodes that a job says it needs.
    pub most_nodes: u32,
    /// From the first submit to the last.
    pub submits: Range<Time>,
    /// The longest job, or chain of them.
    pub longest: Time,
    /// Ascending.
    pub widths: Vec<u32>,
    pub core_seconds: f64,
    pub count: u64,
}

impl Demand {
    pub fn of(workload: &Workload, base: Base, origin: Origin) -> Demand {
        let mut widths: Vec<u32> = workload.jobs().iter().map(|job| job.cores).collect();
        widths.sort_unstable();
        widths.dedup();
        let submits = workload.first_submit()..workload.last_submit();
        let longest = workload.critical_path();
        Demand {
            jobs: Jobs::once(base),
            costs: None,
            file: None,
            files: None,
            partition: None,
            opening: None,
            window: None,
            most_nodes: workload.jobs().iter().map(|job| job.nodes).max().unwrap_or(0),
            origin,
            submits,
            longest,
            widths,
            core_seconds: workload.work().secs(),
            count: workload.jobs().len() as u64,
        }
    }

    /// That of the dates which name none.
    pub fn zone(&self) -> TimeZone {
        self.files.as_ref().map_or(TimeZone::UTC, |files| files.reading.zone())
    }

    /// The widest job that is no wider than `limit`.
    pub fn widest(&self, limit: u32) -> u32 {
        self.widths.iter().copied().rfind(|&width| width <= limit).unwrap_or(0)
    }

    /// About how long the jobs take on `platform`, in seconds.
    pub fn duration(&self, platform: &Platform) -> f64 {
        let longest = self.longest.secs() / platform.speeds().1;
        (self.submits.end - self.submits.start).secs() + longest.max(self.core_seconds / platform.capacity())
    }

    /// The load on the GPUs from the jobs that come in the `span` after the `lead_in`.
    fn offered_to_gpus(&self, platform: &Platform, span: Time, lead_in: Time) -> Option<String> {
        let workload = self.jobs.with_requests().filter(|_| platform.gpu_count() > 0 && span > Time::ZERO)?;
        let counted = workload.ids().filter(|&job| workload.job(job).submit >= workload.first_submit() + lead_in);
        let work: CoreTime =
            counted.filter_map(|job| Some(workload.job(job).runtime.on(workload.request(job)?.gpus))).sum();
        let busy =
            work.secs() * f64::from(self.jobs.copies) * platform.mean_slowness() / f64::from(platform.gpu_count());
        (busy > 0.0).then(|| format!("{}% of its GPUs", rounded(100.0 * busy / span.secs())))
    }

    /// The jobs, with their costs on `platform`'s nodes, and its time `limits` for the estimates that they lack.
    pub fn on(&self, platform: &Platform, limits: &TimeLimits, inputs: &mut Inputs) -> Result<Jobs> {
        let lead_in = self.file.as_ref().map(|file| file.lead_in()).unwrap_or_default();
        let span = self.submits.end - self.submits.start - lead_in.span.at_speed(self.jobs.load_scale);
        let busy = (self.core_seconds - lead_in.work.secs()) / platform.capacity();
        let load = if span > Time::ZERO {
            format!("{}% of the platform, over {span}", rounded(100.0 * busy / span.secs()))
        } else {
            format!("work for the whole platform for {}, all at once", Time::from_secs(busy))
        };
        inputs.notes.add(Topic::Offered, load);
        inputs.notes.extend(Topic::Offered, self.offered_to_gpus(platform, span, lead_in.span));
        let cores = platform.core_count();
        let widest = self.widest(u32::MAX);
        if widest > cores {
            inputs.notes.add(
                Topic::Note,
                format!(
                    "jobs wider than the platform's {} will be rejected; the widest needs {}",
                    counted(cores, "core"),
                    grouped(widest)
                ),
            );
        }
        let logged = self.file.as_ref().map(|file| file.spread_as_logged(file.under_limits(limits), platform));
        let stated = logged.iter().flat_map(|workload| workload.jobs()).filter(|job| job.nodes > 0);
        let dense = stated.map(|job| job.cores.div_ceil(job.nodes)).filter(|&each| each > platform.widest_node());
        if let (count @ 1.., most) = dense.fold((0, 0), |(count, most), each| (count + 1, each.max(most))) {
            let caution = format!(
                "{} will be rejected for needing up to {most} cores a node, where the widest has {}; set `cores` under [platform], or --cores",
                counted(count, "job"),
                platform.widest_node()
            );
            inputs.notes.add(Topic::Caution, caution);
        }
        let (Some(mut workload), Base::Recorded(_)) = (logged, &self.jobs.base) else {
            return Ok(self.jobs.clone());
        };
        if let Some(path) = &self.costs {
            let costed =
                inputs.open(path, &Reading::default(), |source| trace::read_costs(source, &workload, platform))?;
            workload = Arc::new(costed);
        }
        if let Some(file) =
            self.file.as_ref().filter(|_| self.jobs.kills_overruns && self.jobs.estimate_factor.is_none())
        {
            if !file.origin.states_estimates && workload.ids().all(|job| file.time_limit(job, limits).is_none()) {
                return Err(estimates::no_time_limits().within(&file.path));
            }
            workload = Arc::new(Arc::unwrap_or_clone(workload).with_time_limits(|job, _| file.time_limit(job, limits)));
        }
        let is_unchanged = self.file.as_ref().is_some_and(|file| Arc::ptr_eq(&file.workload, &workload));
        let base = Base::Recorded(self.window.clone().filter(|_| is_unchanged).unwrap_or(workload));
        Ok(Jobs { base, ..self.jobs.clone() })
    }
}
