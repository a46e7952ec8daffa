//! The shell script that sends a sweep's jobs. Paths in it are absolute, so it runs from anywhere.

use super::Args;
use super::sent::MERGE;
use crate::cli::shell;
use crate::cli::slurm::{self, Job};
use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::results::Output;
use crate::study::Shard;
use crate::sweep::Detail;
use crate::text::Named;
use std::path::Path;

/// Follows each array. All later jobs go to its cluster, as a job can only wait for one on its own.
const NOTE_ARRAY: &str = r#"printf '%s ' "$job"
arrays="$arrays:${job%%;*}"
case $job in *\;*) cluster="--clusters=${job#*;}" ;; esac
"#;

pub struct Script<'a> {
    args: &'a Args,
    logs: String,
    /// The commands of a shard, less its number, and of the merge.
    run: String,
    merge: String,
}

impl<'a> Script<'a> {
    pub fn new(args: &'a Args, plan: &Plan, output: &Output) -> Result<Self> {
        let program = std::env::current_exe().map_err(|cause| Error::reading(Path::new("this program"), cause))?;
        let program = absolute(&program)?;
        let experiment = absolute(&args.experiment)?;
        let folder = absolute(&output.folder)?;
        let formats = output.formats.iter().map(|format| format.name()).collect::<Vec<_>>().join(",");
        let seed = plan.seed.to_string();
        let trials = plan.trials.to_string();

        let mut run = vec!["exec", &program, "run", &experiment, "--out", &folder];
        run.extend(["--seed", &seed, "--format", &formats]);
        // Stating the trials would lift the limit on runs.
        if plan.stopping.is_none_or(|stopping| stopping.most_runs.is_none()) {
            run.extend(["--trials", &trials]);
        }
        run.extend(plan.current.iter().flat_map(|current| ["--current", current]));
        if output.detail != Detail::Runs {
            run.extend(["--detail", output.detail.name()]);
        }
        run.extend((!output.report).then_some("--no-report"));
        let merge = shell::line(["exec", &program, "merge", &folder]);
        Ok(Script { args, logs: format!("{folder}/logs"), run: shell::line(run), merge })
    }

    /// Sends `shards`, and a merge that waits for them and for the arrays that are already `queued`.
    /// It prints each job as it is sent.
    pub fn text(&self, shards: &[u32], queued: &[Job]) -> Result<String> {
        let arrays: String = queued.iter().map(|array| format!(":{}", array.id)).collect();
        let cluster = queued.first().and_then(|array| array.cluster.as_ref());
        let cluster = cluster.map(|name| shell::word(&format!("--clusters={name}"))).unwrap_or_default();
        let mut text =
            format!("#!/bin/sh\nset -e\nmkdir -p {}\narrays={arrays}\ncluster={cluster}\n", shell::word(&self.logs));
        if !shards.is_empty() {
            text += &self.arrays(shards)?;
        }
        // After any ending, so that the merge names what is missing and never waits for ever.
        text += &self.sbatch("merge", "%j", r#"${arrays:+"--dependency=afterany$arrays"}"#, &self.merge);
        Ok(text + &format!("echo \"{MERGE}$job\"\n"))
    }

    /// As many arrays as Slurm's limit on a task's index calls for. Each counts from the first shard that it could hold.
    fn arrays(&self, shards: &[u32]) -> Result<String> {
        let size = slurm::array_size(&self.args.sbatch);
        if size == 0 {
            let fix = "send a job for each `gridreplay run --shard I/N`, and then call `gridreplay merge`";
            return Err(Error::new("this Slurm takes no job arrays: its MaxArraySize is 0", fix));
        }
        let array = |shards: &[u32]| {
            let first = shards[0] - shards[0] % size;
            let tasks: Vec<_> = shards.iter().map(|shard| shard - first).collect();
            let shard =
                if first == 0 { "$SLURM_ARRAY_TASK_ID".into() } else { format!("$(({first} + SLURM_ARRAY_TASK_ID))") };
            let run = format!("{} --shard \"{shard}/{}\"", self.run, self.args.shards);
            self.sbatch("shard", "%A-%a", &format!("--array={}", Shard::list(&tasks)), &run) + NOTE_ARRAY
        };
        Ok(shards.chunk_by(|a, b| a / size == b / size).map(array).collect())
    }

    /// Sends `command`, and keeps what Slurm prints in `$job`.
    fn sbatch(&self, name: &str, log: &str, needed: &str, command: &str) -> String {
        let log = format!("--output={}/{name}-{log}.out", self.logs.replace('%', "%%"));
        let ours = ["sbatch", "--parsable", &format!("--job-name=gridreplay-{name}"), &log];
        // The user's options come after ours, to replace them, but before those that make the sweep work.
        let options = shell::line(ours.into_iter().chain(self.args.sbatch.iter().map(String::as_str)));
        format!("job=$({options} {needed} ${{cluster:+\"$cluster\"}} \\\n  --wrap={})\n", shell::word(command))
    }
}

fn absolute(path: &Path) -> Result<String> {
    let whole = std::path::absolute(path).map_err(|cause| Error::reading(path, cause))?;
    whole
        .into_os_string()
        .into_string()
        .map_err(|_| Error::new("the path is not UTF-8", "rename the folder").within(path))
}
