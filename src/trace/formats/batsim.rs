//! Batsim's JSON workloads. Only delays, and sequences of them, have a duration.

use super::{Evidence, Format, has_key};
use crate::error::{Error, Result, quoted};
use crate::trace::native::jobs::{JobLog, JobTables, Logged, Machine, Origin};
use crate::trace::{Account, Source};
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashMap;

pub const FORMAT: Format<JobTables> = Format { name: "batsim", evidence: Evidence::Names, recognises, read };

const MAX_NESTING: u32 = 100;

fn recognises(head: &str) -> bool {
    has_key(head, "nb_res") || has_key(head, "subtime") || has_key(head, "profiles") && has_key(head, "delay")
}

#[derive(Deserialize)]
struct Workload {
    nb_res: Option<u32>,
    jobs: Vec<Job>,
    profiles: HashMap<String, Profile>,
}

#[derive(Deserialize)]
struct Job {
    id: Value,
    subtime: f64,
    walltime: Option<f64>,
    res: f64,
    profile: Value,
}

#[derive(Deserialize)]
struct Profile {
    #[serde(rename = "type")]
    kind: String,
    delay: Option<f64>,
    repeat: Option<f64>,
    /// What early versions call `repeat`.
    nb: Option<f64>,
    #[serde(default)]
    seq: Vec<String>,
}

fn read(source: &Source) -> Result<JobTables> {
    let Workload { nb_res, jobs, profiles } = serde_json::from_str(&source.text()).map_err(|cause| {
        Error::new(format!("is not a Batsim workload: {cause}"), "give a JSON object with `jobs` and `profiles`")
            .at(&source.path, cause.line())
    })?;
    let mut log = JobLog::new(Account { records: jobs.len(), ..Account::of("Batsim") });
    let mut known = HashMap::new();
    let name = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    for job in jobs {
        let runtime =
            duration(&name(&job.profile), &profiles, &mut known, 0).map_err(|error| error.within(&source.path))?;
        if runtime.is_nan() {
            log.account.skip("a profile with no duration");
            continue;
        }
        // Batsim kills a job at its wall time, and -1 means that it has none.
        let walltime = job.walltime.filter(|&secs| secs > 0.0).unwrap_or(f64::NAN);
        log.account.leave_out("past the wall time", runtime - walltime, job.res);
        log.push(Logged {
            estimate: walltime,
            ..Logged::new(0, &name(&job.id), job.subtime, runtime.min(walltime), job.res)
        });
    }
    log.finish(
        source,
        Origin {
            machine: nb_res.filter(|&nodes| nodes > 0).map(|nodes| Machine { nodes, cores: nodes }),
            ..Origin::default()
        },
    )
}

/// NaN for a profile whose duration depends on the platform.
fn duration(
    name: &str,
    profiles: &HashMap<String, Profile>,
    known: &mut HashMap<String, f64>,
    depth: u32,
) -> Result<f64> {
    if let Some(&secs) = known.get(name) {
        return Ok(secs);
    }
    let profile = profiles
        .get(name)
        .ok_or_else(|| Error::new(format!("there is no profile {}", quoted(name)), "add it to `profiles`"))?;
    let secs = match profile.kind.as_str() {
        "delay" | "DelayProfile" => profile.delay.unwrap_or(f64::NAN),
        _ if depth == MAX_NESTING => {
            return Err(Error::new(
                format!("the profile {} contains itself, or is nested over 100 deep", quoted(name)),
                "flatten it",
            ));
        }
        "composed" | "SequentialCompositionProfile" => {
            profile.repeat.or(profile.nb).unwrap_or(1.0)
                * profile.seq.iter().map(|part| duration(part, profiles, known, depth + 1)).sum::<Result<f64>>()?
        }
        _ => f64::NAN,
    };
    known.insert(name.into(), secs);
    Ok(secs)
}
