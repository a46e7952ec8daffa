//! `[workload]`: files or a generator, and how often it arrives.

use super::distribution::Of;
use super::fields::{Fields, count, number};
use super::generator;
use super::inputs::{Inputs, file_name};
use super::notes::Topic;
use crate::error::{Error, Result};
use crate::model::units::{counted, grouped, rounded};
use crate::model::{Draft, Platform, Time, Trial, Workload};
use crate::scenario::{Base, Distribution, Generator, Jobs, Shape};
use crate::trace::{self, Origin, Source};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

pub const KEYS: &[&str] = &[
    "file",
    "files",
    "edges",
    "costs",
    "workflows",
    "interarrival",
    "jitter",
    "generator",
    "expression",
    "jobs",
    "width",
    "depth",
    "parents",
    "runtime",
    "cores",
    "max_cores",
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
        (demand.jobs.copies, demand.jobs.gap) = (copies, gap);
        demand.submits.end += gap.mean_span() * i64::from(copies - 1);
        (demand.core_seconds, demand.count) =
            (demand.core_seconds * f64::from(copies), demand.count * u64::from(copies));
        inputs
            .notes
            .add(Topic::Workload, format!("it arrives {}, {} apart", counted(copies, "time"), gap.describe_span()));
    }
    demand.jobs.jitter = fields.get("jitter", number(0.0, 5.0))?.unwrap_or(0.0);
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
    let files = paths.iter().map(|path| inputs.jobs(path)).collect::<Result<Vec<_>>>()?;
    let (origin, mut workload) = (files[0].origin, files[0].workload.clone());
    if let Some(odd) = files
        .iter()
        .position(|file| (file.origin.in_flop, file.origin.epoch.is_some()) != (origin.in_flop, origin.epoch.is_some()))
    {
        let problem =
            format!("{} and {} do not share a clock or a unit of work", file_name(&paths[0]), file_name(&paths[odd]));
        return Err(fields.blame("files", Error::new(problem, "join files of one kind")));
    }
    if files.len() > 1 {
        let mut all = Draft::default();
        for (number, file) in (1..).zip(&files) {
            let prefix = if file.workload.workflows().is_empty() { String::new() } else { format!("{number}/") };
            all.append(
                &file.workload.draft(),
                file.origin.epoch.unwrap_or_default() - origin.epoch.unwrap_or_default(),
                &prefix,
            );
        }
        workload = Arc::new(all.finish().unwrap_or_default());
    }
    if let Some(path) = fields.file("edges")? {
        workload =
            Arc::new(inputs.open(&path, |source| trace::read_edges(source, &workload, &Source::stem_of(&paths[0])))?);
    }
    let mut demand = Demand::of(&workload, Base::Recorded(workload.clone()), origin);
    let name = if paths.len() == 1 { file_name(&paths[0]) } else { counted(paths.len(), "file") };
    let (format, jobs, edges) = (files[0].account.format, counted(demand.count, "job"), workload.graph().edge_count());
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
    let raised: usize = files.iter().map(|file| file.raised).sum();
    if raised > 0 {
        inputs.notes.add(
            Topic::Note,
            format!("{name}: the run time stands in for {} missing or too short", counted(raised, "estimate")),
        );
    }
    if fields.has("generator") && edges == 0 {
        demand.jobs.base = Base::Generated(Arc::new(generator::read(fields, Some(&workload))?));
    } else {
        demand.costs = fields.file("costs")?;
    }
    Ok(demand)
}

fn generated(generator: Generator, inputs: &mut Inputs) -> Demand {
    let Generator { runtime, interarrival, cores, max_cores, .. } = generator;
    let jobs = generator.shape.jobs();
    inputs
        .notes
        .add(Topic::Workload, format!("{}, each running {}", counted(jobs, "synthetic job"), runtime.describe_span()));
    let longest = match generator.shape {
        Shape::Bag { .. } => runtime.mean_span(),
        _ => Jobs::once(Base::Generated(Arc::new(Generator {
            runtime: Distribution::Fixed(runtime.mean()),
            ..generator.clone()
        })))
        .draw(Trial::default())
        .critical_path(),
    };
    Demand {
        costs: None,
        origin: Origin::default(),
        submits: Time::ZERO..interarrival.mean_span() * (jobs - 1) as i64,
        longest,
        widths: std::iter::successors(Some(cores), |&cores| Some(cores * 2).filter(|&cores| cores <= max_cores))
            .collect(),
        core_seconds: jobs as f64 * runtime.mean() * generator.mean_cores(),
        count: jobs,
        jobs: Jobs::once(Base::Generated(Arc::new(generator))),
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

    /// The jobs, with their costs on `platform`'s nodes.
    pub fn on(&self, platform: &Platform, inputs: &mut Inputs) -> Result<Jobs> {
        let (span, busy) = (self.submits.end - self.submits.start, self.core_seconds / platform.capacity());
        let load = if span > Time::ZERO {
            format!("{}% of the platform, over {span}", rounded(100.0 * busy / span.secs()))
        } else {
            format!("work for the whole platform for {}, all at once", Time::from_secs(busy))
        };
        inputs.notes.add(Topic::Offered, load);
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
        let (Some(path), Base::Recorded(workload)) = (&self.costs, &self.jobs.base) else {
            return Ok(self.jobs.clone());
        };
        let costed = inputs.open(path, |source| trace::read_costs(source, workload, platform))?;
        Ok(Jobs { base: Base::Recorded(Arc::new(costed)), ..self.jobs })
    }
}
