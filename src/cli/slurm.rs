//! Calling Slurm's own commands, and what `submit` asks of them.

use crate::error::{Error, Result};
use std::collections::BTreeSet;
use std::fmt;
use std::process::Command;

/// Slurm's default for `MaxArraySize`.
const USUAL_ARRAY_SIZE: u32 = 1001;

/// As `sbatch --parsable` prints it: `17`, or `17;cluster` under `--clusters`.
#[derive(Clone, PartialEq, Eq)]
pub struct Job {
    pub id: u64,
    pub cluster: Option<String>,
}

impl Job {
    pub fn parse(text: &str) -> Option<Job> {
        let (id, cluster) = text.split_once(';').map_or((text, None), |(id, cluster)| (id, Some(cluster.into())));
        Some(Job { id: id.parse().ok()?, cluster })
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.id)?;
        self.cluster.iter().try_for_each(|cluster| write!(f, ";{cluster}"))
    }
}

/// Those of `jobs` that are waiting or running.
pub fn queued(jobs: &[Job]) -> Result<Vec<Job>> {
    let mut queued = Vec::new();
    for cluster in jobs.iter().map(|job| job.cluster.as_deref()).collect::<BTreeSet<_>>() {
        let mut squeue = query("squeue", cluster);
        let listing = call(squeue.args(["--me", "--all", "--noheader", "--format=%F"]), "squeue")?;
        let ids: BTreeSet<u64> = listing.lines().filter_map(|line| line.trim().parse().ok()).collect();
        queued.extend(jobs.iter().filter(|job| job.cluster.as_deref() == cluster && ids.contains(&job.id)).cloned());
    }
    Ok(queued)
}

/// The most tasks that an array may have on every cluster to which `sbatch` may send it with these `options`.
pub fn array_size(options: &[String]) -> u32 {
    let size_on = |cluster| array_size_in(&call(query("scontrol", cluster).args(["show", "config"]), "scontrol").ok()?);
    let named = clusters_named(options).unwrap_or_default();
    let sizes = named.split(',').filter(|name| !name.is_empty()).filter_map(|name| size_on(Some(name)));
    sizes.min().or_else(|| size_on(None)).unwrap_or(USUAL_ARRAY_SIZE)
}

/// `MaxArraySize` bounds a task's index, and `max_array_tasks` may bound their count further.
fn array_size_in(config: &str) -> Option<u32> {
    let setting = |name: &str| config.lines().find_map(|line| line.strip_prefix(name)?.trim_start().strip_prefix('='));
    let size: u32 = setting("MaxArraySize")?.trim().parse().ok()?;
    let parameters = setting("SchedulerParameters").unwrap_or_default().to_lowercase();
    let tasks = parameters.split(',').find_map(|one| one.trim().strip_prefix("max_array_tasks=")?.parse().ok());
    Some(size.min(tasks.unwrap_or(size)))
}

/// The value of `-M` or `--clusters`, or else of the variables that stand for it.
fn clusters_named(options: &[String]) -> Option<String> {
    let value = |(at, option): (usize, &String)| match option.as_str() {
        "-M" | "--clusters" | "--cluster" => options.get(at + 1).cloned(),
        _ => ["--clusters=", "--cluster=", "-M"].iter().find_map(|flag| option.strip_prefix(flag)).map(Into::into),
    };
    let from_environment = || ["SBATCH_CLUSTERS", "SLURM_CLUSTERS"].iter().find_map(|name| std::env::var(name).ok());
    options.iter().enumerate().rev().find_map(value).or_else(from_environment)
}

/// A command that asks `cluster`, or the local one. The user's defaults for it could hide jobs, so they are left out.
pub fn query(program: &str, cluster: Option<&str>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| {
            ["SQUEUE_", "SACCT_", "SCONTROL_", "SLURM_CLUSTERS"].iter().any(|start| name.starts_with(start))
        }) {
            command.env_remove(name);
        }
    }
    command.args(cluster.map(|cluster| format!("--clusters={cluster}")));
    command
}

/// What `command` prints. `name` is the Slurm command that it is, or runs.
pub fn call(command: &mut Command, name: &str) -> Result<String> {
    let failed = |cause: &str| {
        let fix =
            "call this again where Slurm's commands work, with sbatch's options after `--`; --print shows the script";
        Error::new(format!("{name} failed: {}", cause.trim()), fix)
    };
    let output = command.output().map_err(|cause| failed(&cause.to_string()))?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(failed(&text(&output.stderr))) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lower_of_two_limits_bounds_an_array() {
        let config = "MaxArraySize            = 100001\nMaxJobCount             = 10000\n";
        assert_eq!(array_size_in(config), Some(100_001));
        assert_eq!(
            array_size_in(&format!("{config}SchedulerParameters     = bf_window=9,max_array_tasks=50")),
            Some(50)
        );
    }

    #[test]
    fn the_last_cluster_option_counts_in_any_spelling() {
        for options in ["-M a,b", "-Ma,b", "--time=5 --clusters a,b", "-M c --clusters=a,b --cluster-constraint=x"] {
            let options: Vec<_> = options.split(' ').map(String::from).collect();
            assert_eq!(clusters_named(&options).as_deref(), Some("a,b"));
        }
    }
}
