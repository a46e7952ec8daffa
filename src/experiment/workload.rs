//! `[workload]`: a file, or a generator.

use super::distribution;
use super::fields::{Fields, count};
use super::inputs::{Inputs, file_name};
use super::notes::Topic;
use crate::error::{Error, Result};
use crate::model::units::{self, counted, grouped, rounded};
use crate::model::{Platform, Time, Workload};
use crate::scenario::{Bag, Jobs};
use crate::trace::Machine;
use std::ops::Range;

pub const KEYS: &[&str] = &["file", "generator", "jobs", "runtime", "interarrival", "cores", "max_cores"];

/// The jobs, and what the other sections need to know of them. A generator's figures are means.
pub struct Demand {
    pub jobs: Jobs,
    pub machine: Option<Machine>,
    /// The Unix time of the workload's time 0, if it has dates.
    pub epoch: Option<Time>,
    /// From the first submit to the last.
    pub submits: Range<Time>,
    pub longest: Time,
    widest: u32,
    core_seconds: f64,
}

pub fn read(fields: &mut Fields, inputs: &mut Inputs) -> Result<Demand> {
    let Some(path) = fields.file("file")? else { return generated(fields, inputs) };
    fields.finish("to a workload that is read from a file")?;
    let (file, name) = (inputs.jobs(&path)?, file_name(&path));
    let (workload, jobs) = (&file.workload, file.workload.jobs());
    let demand = Demand {
        jobs: Jobs::Recorded(workload.clone()),
        machine: file.machine,
        epoch: file.epoch,
        submits: workload.first_submit()..workload.last_submit(),
        longest: jobs.iter().map(|job| job.runtime).max().unwrap_or_default(),
        widest: jobs.iter().map(|job| job.cores).max().unwrap_or_default(),
        core_seconds: workload.work().secs(),
    };
    let size = format!("up to {} wide and {} long", counted(demand.widest, "core"), demand.longest);
    inputs
        .notes
        .add(Topic::Workload, format!("{name} ({}): {}, {size}", file.account.format, counted(jobs.len(), "job")));
    if file.raised > 0 {
        let note =
            format!("{name}: the run time stands in for {} missing or too short", counted(file.raised, "estimate"));
        inputs.notes.add(Topic::Note, note);
    }
    Ok(demand)
}

fn generated(fields: &mut Fields, inputs: &mut Inputs) -> Result<Demand> {
    if !fields.has("generator") && !fields.has("jobs") {
        let fix = "under [workload], give file = \"jobs.csv\", or jobs = 1000 and runtime = \"1h\" for synthetic ones";
        return Err(fields.blame("file", Error::new("there is no workload", fix)));
    }
    fields.or("generator", |text| units::word(text, &["bag"]), "bag")?;
    let jobs = fields.require("jobs", count(1, Workload::MAX_JOBS), "1000")?;
    let runtime = distribution::read(fields, "runtime")?.ok_or_else(|| fields.missing("runtime", "\"1h\""))?;
    let interarrival = distribution::or_zero(fields, "interarrival")?;
    let cores = fields.or("cores", count(1, Platform::MAX_CORES), 1)?;
    let max_cores = fields.get("max_cores", count(cores, Platform::MAX_CORES))?.unwrap_or(cores);
    let last_submit = interarrival.mean() * i64::from(jobs - 1);
    if last_submit > Time::LIMIT {
        return Err(fields.blame(
            "interarrival",
            Error::new("the jobs would arrive over more than 3,000 years", "shorten `interarrival`"),
        ));
    }
    inputs.notes.add(Topic::Workload, format!("{}, each running {runtime}", counted(jobs, "synthetic job")));
    let bag = Bag { jobs, runtime, interarrival, cores, max_cores };
    Ok(Demand {
        jobs: Jobs::Generated(bag),
        machine: None,
        epoch: None,
        submits: Time::ZERO..last_submit,
        longest: runtime.mean(),
        widest: max_cores,
        core_seconds: f64::from(jobs) * runtime.mean().secs() * bag.mean_cores(),
    })
}

impl Demand {
    /// About how long the jobs take on `platform`, in seconds.
    pub fn duration(&self, platform: &Platform) -> f64 {
        let longest = self.longest.secs() / platform.speeds().1;
        (self.submits.end - self.submits.start).secs() + longest.max(self.core_seconds / platform.capacity())
    }

    pub fn describe_load(&self, platform: &Platform, inputs: &mut Inputs) {
        let (span, busy) = (self.submits.end - self.submits.start, self.core_seconds / platform.capacity());
        let load = if span > Time::ZERO {
            format!("{}% of the platform is offered, over {span}", rounded(100.0 * busy / span.secs()))
        } else {
            format!("work for the whole platform for {} is offered at once", Time::from_secs(busy))
        };
        inputs.notes.add(Topic::Load, load);
        if self.widest > platform.core_count() {
            let note = format!(
                "jobs wider than the platform's {} cores will be rejected; the widest needs {}",
                grouped(platform.core_count()),
                grouped(self.widest)
            );
            inputs.notes.add(Topic::Note, note);
        }
    }
}
