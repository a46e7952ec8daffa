//! `[workload]`: files or a generator, and how often it arrives.

use super::demand::Demand;
use super::estimates::{self, EstimateKeys};
use super::fields::Fields;
use super::generator::{self, GeneratorKeys};
use super::inputs::{Inputs, files_name};
use super::keys::Key;
use super::keys::scalars::{Jitter, LoadScale, Text, Word};
use super::notes::Topic;
use super::selection::{self, Chosen, SelectionKeys};
use crate::error::{Error, Result};
use crate::model::{Time, Trial, Workload};
use crate::scenario::{Base, Distribution, Generator, Jobs, Shape};
use crate::text::{counted, grouped};
use crate::trace::site::Description;
use crate::trace::{JobsFile, Kind, Machine, Origin, Requeued};
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::PathBuf;
use std::sync::Arc;

/// Under Slurm, one job that ends a second later can reorder a whole queue. So much jitter lets the trials measure that.
const SITE_JITTER: f64 = 0.01;

#[derive(Deserialize, JsonSchema)]
pub struct WorkloadKeys {
    /// What tables and charts call this one, in a list of several
    name: Key<Text>,
    #[schemars(flatten)]
    selection: SelectionKeys,
    /// Whether a log's requeued jobs resumed from checkpoints or restarted
    requeued: Key<Word<Requeued>>,
    /// A table of run times on particular nodes
    costs: Key<Text>,
    /// Jobs arrive this many times as fast
    load_scale: Key<LoadScale>,
    /// Real run times are the stated ones times a lognormal factor with mean 1 and this sigma
    jitter: Key<Jitter>,
    #[schemars(flatten)]
    estimates: EstimateKeys,
    #[schemars(flatten)]
    generated: GeneratorKeys,
}

pub fn read(
    fields: &mut Fields,
    keys: &WorkloadKeys,
    site: Option<&Description>,
    inputs: &mut Inputs,
) -> Result<Demand> {
    fields.get(&keys.name);
    let paths = keys.selection.trace.paths(fields)?;
    let mut demand = if !paths.is_empty() {
        recorded(fields, keys, &paths, site, inputs)?
    } else if keys.generated.ask_for_jobs() {
        generated(generator::read(fields, &keys.generated, None)?, inputs)
    } else if site.is_some_and(|site| !site.sources.is_empty()) {
        let fix = "save one with `gridreplay snapshot`, or give a log with --workload or under [workload]";
        return Err(fields.blame(&keys.selection.trace, Error::new("the site has no jobs.psv", fix)));
    } else {
        let fix = "under [workload], give file = \"jobs.csv\", or jobs = 1000 and runtime = \"1h\" for synthetic ones";
        return Err(fields.blame(&keys.selection.trace, Error::new("there is no workload", fix)));
    };
    let GeneratorKeys { workflows, interarrival, .. } = &keys.generated;
    if let Some(copies) = fields.get(workflows) {
        let gap = fields.drawn_or(interarrival, Time::ZERO)?;
        inputs
            .notes
            .add(Topic::Workload, format!("it arrives {}, {} apart", counted(copies, "time"), gap.describe_span()));
        demand.submits.end += gap.mean_span() * i64::from(copies - 1);
        demand.core_seconds *= f64::from(copies);
        demand.count *= u64::from(copies);
        demand.jobs.copies = copies;
        demand.jobs.gap = gap;
    }
    demand.jobs.load_scale = fields.get(&keys.load_scale).unwrap_or(1.0);
    demand.submits.end =
        demand.submits.start + (demand.submits.end - demand.submits.start).at_speed(demand.jobs.load_scale);
    if let Some(jitter) = fields.get(&keys.jitter) {
        demand.jobs.jitter = jitter;
    } else if site.is_some() && !paths.is_empty() {
        demand.jobs.jitter = fields.assume(&keys.jitter, SITE_JITTER);
        demand.jobs.is_jitter_assumed = true;
    }
    estimates::read(fields, &keys.estimates, &mut demand.jobs)?;
    if let Some(file) = demand.file.as_ref().filter(|_| demand.jobs.estimate_factor.is_none()) {
        let notes = estimates::notes(file).into_iter().map(|note| format!("{}: {note}", files_name(&paths)));
        inputs.notes.extend(Topic::Note, notes);
    }
    fields.finish(if paths.is_empty() { "to this generator" } else { "to a workload that is read from a file" })?;
    if demand.count > Workload::MAX_JOBS.into() {
        return Err(fields.blame(workflows, generator::too_many(demand.count)));
    }
    if demand.submits.end > Time::LIMIT {
        return Err(fields.blame(
            interarrival,
            Error::new("the jobs would arrive over more than 3,000 years", "shorten `interarrival`"),
        ));
    }
    Ok(demand)
}

fn recorded(
    fields: &mut Fields,
    keys: &WorkloadKeys,
    paths: &[PathBuf],
    site: Option<&Description>,
    inputs: &mut Inputs,
) -> Result<Demand> {
    let requeued = fields.get(&keys.requeued);
    let mut files = keys.selection.trace.files(fields, paths.into(), Kind::Workload, None)?;
    files.reading.requeued = requeued;
    files.reading.keeps_running = site.is_some_and(|site| !site.sources.is_empty());
    let Chosen { file, partition, opening, window } = selection::read(fields, &keys.selection, &files, site, inputs)?;
    let JobsFile { origin, workload, .. } = &*file;
    let whole = Demand::of(workload, Base::Recorded(workload.clone()), *origin);
    let mut demand = Demand { file: Some(file.clone()), files: Some(files), partition, opening, window, ..whole };
    let name = files_name(paths);
    let format = file.account.format;
    let jobs = counted(demand.count, "job");
    let edges = workload.graph().edge_count();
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
    if keys.generated.generator.is_stated() && edges == 0 {
        demand.jobs.base = Base::Generated(Arc::new(generator::read(fields, &keys.generated, Some(workload))?));
    } else {
        demand.costs = fields.file(&keys.costs)?;
        if demand.core_seconds == 0.0 && demand.costs.is_none() {
            let fix = if origin.in_flop { "give each task a `size` in flop" } else { "give the jobs their run times" };
            return Err(Error::new("the workload has no work: every job takes no time", fix).within(&file.path));
        }
    }
    Ok(demand)
}

fn generated(generator: Generator, inputs: &mut Inputs) -> Demand {
    let Generator { runtime, interarrival, cores, max_cores, .. } = generator.clone();
    let jobs = generator.shape.jobs();
    let shape = generator.shape.clone();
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
