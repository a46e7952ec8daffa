//! One workload from several files.

use super::JobsFile;
use super::jobs_file::{Record, longest};
use super::{Account, Origin};
use crate::error::{Error, Result, quoted};
use crate::model::Draft;
use std::collections::HashSet;
use std::sync::Arc;

impl JobsFile {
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
}
