//! `workload.estimates` and `workload.overrun`: what policies are told of run times, and whether jobs are held to it.

use super::Cell;
use super::distribution::DistributionKeys;
use super::fields::Fields;
use super::keys::scalars::{Factor, Word};
use super::keys::{Form, Key, One, Scalar, Slot};
use crate::error::{Error, Result};
use crate::scenario::{Base, Distribution, Jobs};
use crate::text::{Parsed, counted, same_name};
use crate::trace::JobsFile;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct EstimateKeys {
    /// What policies are told: "stated", "exact", or a factor on the real run time
    estimates: Slot<Form<One<Estimates>, DistributionKeys<Factor>>>,
    /// "kill" makes each estimate a time limit
    overrun: Key<Word<Overrun>>,
}

#[derive(Clone, Copy)]
enum Estimates {
    Stated,
    Exact,
    Times(f64),
}

impl Scalar for Estimates {
    type Value = Estimates;

    fn parse(text: &str) -> Parsed<Estimates> {
        match Factor::parse(text) {
            Ok(factor) => Ok(Estimates::Times(factor)),
            _ if same_name(text, "stated") => Ok(Estimates::Stated),
            _ if same_name(text, "exact") => Ok(Estimates::Exact),
            _ => Err("\"stated\", \"exact\", or a factor on the run time: 2, or a distribution".into()),
        }
    }

    fn cell(estimates: &Estimates) -> Cell {
        match *estimates {
            Estimates::Stated => "stated".into(),
            Estimates::Exact => "exact".into(),
            Estimates::Times(factor) => factor.into(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
enum Overrun {
    Continue,
    Kill,
}

/// Sets what policies are told of `jobs`, and whether the jobs are held to it.
pub fn read(fields: &mut Fields, keys: &EstimateKeys, jobs: &mut Jobs) -> Result<()> {
    jobs.estimate_factor = match fields.table(&keys.estimates) {
        None => None,
        Some(Form::Table(factors)) => Some(factors.read(fields, &keys.estimates)?),
        Some(Form::Short(estimates)) => match fields.take(&keys.estimates, estimates) {
            Estimates::Stated => None,
            Estimates::Exact => Some(Distribution::Fixed(1.0)),
            Estimates::Times(factor) => Some(Distribution::Fixed(factor)),
        },
    };
    jobs.kills_overruns = fields.get(&keys.overrun) == Some(Overrun::Kill);
    if jobs.kills_overruns && matches!(jobs.base, Base::Generated(_)) && jobs.estimate_factor.is_none() {
        return Err(fields.blame(&keys.overrun, no_time_limits()));
    }
    Ok(())
}

pub fn no_time_limits() -> Error {
    let fix = "give the jobs an `estimate` column, or set `estimates` under [workload] to a factor such as 2";
    Error::new("the jobs state no time limits to be killed at", fix)
}

/// What a user should know of a file's stated estimates.
pub fn notes(file: &JobsFile) -> Vec<String> {
    let mut notes = Vec::new();
    let unknown: Vec<_> = file.without_estimates().collect();
    if let Some(&job) = unknown.first() {
        notes.push(format!(
            "{} no estimate, so policies are told the partition's time limit or else {}, the longest that any job asked for or took",
            if unknown.len() == 1 { "1 job states".into() } else { format!("{} state", counted(unknown.len(), "job")) },
            file.workload.job(job).estimate
        ));
    }
    let overruns = file.overruns();
    if overruns > 0 {
        notes.push(format!(
            "{} ran longer than stated, which policies do not know beforehand",
            counted(overruns, "job")
        ));
    }
    notes
}
