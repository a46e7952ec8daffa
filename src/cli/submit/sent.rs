//! The record of a sweep's Slurm jobs, which keeps a second call from sending them again.
//!
//! It is what the script prints, such as `17 18 merge=19`. The script writes each job there as soon as
//! Slurm takes it, so the record is whole even if the next is refused or `submit` is killed.

use crate::cli::slurm::{self, Job};
use crate::error::{Error, Result};
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::Command;

/// Comes before the merge's job.
pub const MERGE: &str = "merge=";

pub struct Sent {
    pub arrays: Vec<Job>,
    pub merge: Option<Job>,
}

impl Sent {
    pub fn read(record: &Path) -> Sent {
        Sent::parse(&fs::read_to_string(record).unwrap_or_default())
    }

    fn parse(text: &str) -> Sent {
        Sent {
            arrays: text.split_whitespace().filter_map(Job::parse).collect(),
            merge: text.split_whitespace().find_map(|word| Job::parse(word.strip_prefix(MERGE)?)),
        }
    }

    pub fn jobs(&self) -> Vec<Job> {
        self.arrays.iter().chain(&self.merge).cloned().collect()
    }

    /// For people.
    pub fn ids(&self) -> String {
        self.jobs().iter().map(|job| job.id.to_string()).collect::<Vec<_>>().join(" ")
    }

    pub fn still_queued(mut self) -> Result<Sent> {
        let queued = slurm::queued(&self.jobs())?;
        self.arrays.retain(|array| queued.contains(array));
        self.merge = self.merge.filter(|merge| queued.contains(merge));
        Ok(self)
    }

    /// Runs `script`, and gives these arrays with the jobs that it sent.
    pub fn and_run(self, script: &str, record: &Path) -> Result<Sent> {
        let unwritable = |cause| Error::writing(record, cause);
        let options = File::options().read(true).write(true).create(true).truncate(true).open(record);
        let mut file = options.map_err(unwritable)?;
        self.arrays.iter().try_for_each(|array| write!(file, "{array} ")).map_err(unwritable)?;
        let mut shell = Command::new("sh");
        let outcome = slurm::call(shell.args(["-c", script]).stdout(file.try_clone().map_err(unwritable)?), "sbatch");

        // Read through the open file, as a quick merge may have removed its folder already.
        let text = file.rewind().and_then(|()| io::read_to_string(&file));
        let sent = Sent::parse(&text.map_err(|cause| Error::reading(record, cause))?);
        match outcome {
            Ok(_) => Ok(sent),
            Err(refusal) if sent.arrays.is_empty() => Err(refusal),
            Err(refusal) => Err(Error::new(
                format!("shards are in the queue as jobs {}, but then {}", sent.ids(), refusal.problem),
                "call this again once Slurm takes more jobs: it sends only what is missing",
            )),
        }
    }
}
