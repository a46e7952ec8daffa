//! `[workload]`: files or a generator, and how often it arrives.

use super::distribution::Of;
use super::fields::{Fields, count, number};
use super::inputs::{Inputs, files_name};
use super::notes::Topic;
use super::{estimates, generator, reading, selection};
use crate::error::{Error, Result};
use crate::model::{CoreTime, Platform, Time, Trial, Workload};
use crate::scenario::{Base, Distribution, Generator, Jobs, Shape};
use crate::text::{Named, counted, grouped, rounded};
use crate::trace::{self, JobsFile, Kind, Machine, Origin, Reading, Requeued, TimeLimits};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

pub const KEYS: &[&str] = &[
    "format",
    "timezone",
    "columns",
    "requeued",
    "partition",
    "from",
    "to",
    "first",
    "load_scale",
    "file",
    "files",
    "edges",
    "costs",
    "workflows",
    "interarrival",
    "jitter",
    "estimates",
    "overrun",
    "generator",
    "expression",
    "jobs",
    "width",
    "depth",
    "parents",
    "runtime",
    "cores",
    "max_cores",
    "gpus",
    "memory",
    "input_bytes",
    "output_bytes",
    "state_bytes",
    "edge_bytes",
    "deadline",
];

/// The jobs, and what the other sections need to know of them. A generator's figures are means.
pub struct Demand {
    jobs: Jobs,
    costs: Option<PathBuf>,
    pub origin: Origin,
    /// What it was read from, how, and the partition chosen.
    pub file: Option<Arc<JobsFile>>,
    pub timezone: Option<String>,
    pub partition: Option<String>,
    /// The most nodes that a job says it needs.
    pub most_nodes: u32,
    /// From the first submit to the last.
    pub submits: Range<Time>,
    /// The longest job, or chain of them.
    pub longest: Time,
    /// Ascending.
    widths: Vec<u32>,
    core_seconds: f64,
    count: u64,
}

pub fn read(fields: &mut Fields, inputs: &mut Inputs) -> Result<Demand> {
    let paths = fields.files()?;
    if paths.is_empty() && !["generator", "jobs", "expression"].into_iter().any(|key| fields.has(key)) {
        let fix = "under [workload], give file = \"jobs.csv\", or jobs = 1000 and runtime = \"1h\" for synthetic ones";
        return Err(fields.blame("file", Error::new("there is no workload", fix)));
    }
    let mut demand = if paths.is_empty() {
        generated(generator::read(fields, None)?, inputs)
    } else {
        recorded(fields, &paths, inputs)?
    };
    if let Some(copies) = fields.get("workflows", count(1, Workload::MAX_JOBS))? {
        let gap = Of::Spans.or(fields, "interarrival", "0")?;
        (demand.jobs.copies, demand.jobs.gap) = (copies, gap.clone());
        demand.submits.end += gap.mean_span() * i64::from(copies - 1);
        (demand.core_seconds, demand.count) =
            (demand.core_seconds * f64::from(copies), demand.count * u64::from(copies));
        inputs
            .notes
            .add(Topic::Workload, format!("it arrives {}, {} apart", counted(copies, "time"), gap.describe_span()));
    }
    demand.jobs.haste = fields.get("load_scale", number(0.001, 1000.0))?.unwrap_or(1.0);
    demand.submits.end = demand.submits.start + (demand.submits.end - demand.submits.start).at_speed(demand.jobs.haste);
    demand.jobs.jitter = fields.get("jitter", number(0.0, 5.0))?.unwrap_or(0.0);
    demand.jobs.estimate_factor = estimates::read(fields)?;
    demand.jobs.kills_overruns = estimates::kills_overruns(fields, &demand.jobs)?;
    if let Some(file) = demand.file.as_ref().filter(|_| demand.jobs.estimate_factor.is_none()) {
        let notes = estimates::notes(file).into_iter().map(|note| format!("{}: {note}", files_name(&paths)));
        inputs.notes.extend(Topic::Note, notes);
    }
    fields.finish(if paths.is_empty() { "to this generator" } else { "to a workload that is read from a file" })?;
    if demand.count > Workload::MAX_JOBS.into() {
        return Err(fields.blame("workflows", generator::too_many(demand.count)));
    }
    if demand.submits.end > Time::LIMIT {
        return Err(fields.blame(
            "interarrival",
            Error::new("the jobs would arrive over more than 3,000 years", "shorten `interarrival`"),
        ));
    }
    Ok(demand)
}

fn recorded(fields: &mut Fields, paths: &[PathBuf], inputs: &mut Inputs) -> Result<Demand> {
    let requeued = fields.get("requeued", |text| Requeued::parse(text).map(Requeued::name))?;
    let requeued = requeued.and_then(|name| Requeued::parse(name).ok());
    let reading = Reading { requeued, ..reading::read(fields, Kind::Workload, None)? };
    let (file, partition) = selection::read(fields, paths, &reading, inputs)?;
    let (origin, workload, name) = (file.origin, &file.workload, files_name(paths));
    let mut demand = Demand {
        file: Some(file.clone()),
        timezone: reading.timezone,
        partition,
        ..Demand::of(workload, Base::Recorded(workload.clone()), origin)
    };
    let (format, jobs, edges) = (file.account.format, counted(demand.count, "job"), workload.graph().edge_count());
    let longest =
        if origin.in_flop { format!("{} flop", grouped(demand.longest.micros())) } else { demand.longest.to_string() };
    let size = match edges {
        0 => format!("up to {} wide and {longest} long", counted(demand.widest(u32::MAX), "core")),
        _ => format!(
            "{} in {}, critical path {longest}",
            counted(edges, "edge"),
            counted(workload.workflows().len(), "workflow")
        ),
    };
    inputs.notes.add(Topic::Workload, format!("{name} ({format}): {jobs}, {size}"));
    if fields.has("generator") && edges == 0 {
        demand.jobs.base = Base::Generated(Arc::new(generator::read(fields, Some(workload))?));
    } else {
        demand.costs = fields.file("costs")?;
        if demand.core_seconds == 0.0 && demand.costs.is_none() {
            let fix = if origin.in_flop { "give each task a `size` in flop" } else { "give the jobs their run times" };
            return Err(Error::new("the workload has no work: every job takes no time", fix).within(&file.path));
        }
    }
    Ok(demand)
}

fn generated(generator: Generator, inputs: &mut Inputs) -> Demand {
    let Generator { runtime, interarrival, cores, max_cores, .. } = generator.clone();
    let (jobs, shape) = (generator.shape.jobs(), generator.shape.clone());
    let sample = |generator| Jobs::once(Base::Generated(Arc::new(generator))).draw(Trial::default());
    let base = Base::Generated(Arc::new(generator.clone()));
    if let Shape::Lublin { .. } = shape {
        inputs
            .notes
            .add(Topic::Workload, format!("{} by Lublin and Feitelson's model", counted(jobs, "synthetic job")));
        let origin = Origin { machine: Some(Machine { nodes: max_cores, cores: max_cores }), ..Origin::default() };
        return Demand { widths: vec![1, max_cores], ..Demand::of(&sample(generator), base, origin) };
    }
    inputs
        .notes
        .add(Topic::Workload, format!("{}, each running {}", counted(jobs, "synthetic job"), runtime.describe_span()));
    Demand {
        submits: Time::ZERO..interarrival.mean_span() * (jobs - 1) as i64,
        widths: std::iter::successors(Some(cores), |&cores| Some(cores * 2).filter(|&cores| cores <= max_cores))
            .collect(),
        core_seconds: jobs as f64 * runtime.mean() * generator.mean_cores(),
        count: jobs,
        longest: if shape.is_workflow() {
            sample(Generator { runtime: Distribution::Fixed(runtime.mean()), ..generator }).critical_path()
        } else {
            runtime.mean_span()
        },
        ..Demand::of(&Workload::default(), base, Origin::default())
    }
}

impl Demand {
    fn of(workload: &Workload, base: Base, origin: Origin) -> Demand {
        let mut widths: Vec<u32> = workload.jobs().iter().map(|job| job.cores).collect();
        widths.sort_unstable();
        widths.dedup();
        let (submits, longest) = (workload.first_submit()..workload.last_submit(), workload.critical_path());
        Demand {
            jobs: Jobs::once(base),
            costs: None,
            file: None,
            timezone: None,
            partition: None,
            most_nodes: workload.jobs().iter().map(|job| job.nodes).max().unwrap_or(0),
            origin,
            submits,
            longest,
            widths,
            core_seconds: workload.work().secs(),
            count: workload.jobs().len() as u64,
        }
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
        let span = self.submits.end - self.submits.start - lead_in.span.at_speed(self.jobs.haste);
        let busy = (self.core_seconds - lead_in.work.secs()) / platform.capacity();
        let load = if span > Time::ZERO {
            format!("{}% of the platform, over {span}", rounded(100.0 * busy / span.secs()))
        } else {
            format!("work for the whole platform for {}, all at once", Time::from_secs(busy))
        };
        inputs.notes.add(Topic::Offered, load);
        inputs.notes.extend(Topic::Offered, self.offered_to_gpus(platform, span, lead_in.span));
        let (cores, widest) = (platform.core_count(), self.widest(u32::MAX));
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
        Ok(Jobs { base: Base::Recorded(workload), ..self.jobs.clone() })
    }
}
