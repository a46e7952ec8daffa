//! `submit` never sends a shard twice. Slurm's commands are stood in for by scripts that keep a queue in files.

use crate::support::{Lab, says};
use std::process::Command;

/// Takes `$ROOM` jobs in all. Each is a line of `sent`, and of its cluster's queue.
const SBATCH: &str = r#"
for option; do case $option in --clusters=*) cluster=${option#*=}; cluster=${cluster%,*} ;; esac; done
touch sent; id=$(($(wc -l <sent) + 1))
[ "$id" -le "${ROOM:-99}" ] || { echo 'sbatch: error: AssocMaxSubmitJobLimit' >&2; exit 1; }
echo "$*" >>sent; echo $id >>"queue$cluster"; echo "$id${cluster:+;$cluster}""#;
const SQUEUE: &str = r#"
cluster=$SLURM_CLUSTERS
for option; do case $option in --clusters=*) cluster=${option#*=}; echo "CLUSTER: $cluster" ;; esac; done
[ -n "$SQUEUE_PARTITION$SQUEUE_STATES" ] || cat "queue$cluster" 2>/dev/null || true"#;
const SCONTROL: &str = r#"echo "MaxArraySize            = ${ARRAY_SIZE:-1001}""#;

struct Site(Lab);

impl Site {
    fn new() -> Site {
        let lab = Lab::with("trials = 10\nplatform.nodes = 1", "id,runtime\na,5", "");
        Site(lab.with_programs(&[("sbatch", SBATCH), ("squeue", SQUEUE), ("scontrol", SCONTROL)]))
    }

    /// The exit status, and what it noted.
    fn submit(&self, environment: &[(&str, &str)], options: &[&str]) -> (i32, String) {
        let mut command =
            self.0.command(&[&["submit", "e.toml", "--shards", "5", "--out", "out", "--"], options].concat());
        let output = command.envs(environment.iter().copied()).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    /// Each job's `--array` or `--dependency`.
    fn sent(&self) -> Vec<String> {
        let is_wanted = |word: &&str| word.starts_with("--array") || word.starts_with("--dependency");
        self.0.text("sent").split_whitespace().filter(is_wanted).map(Into::into).collect()
    }
}

#[test]
fn after_a_refused_merge_only_the_merge_is_sent() {
    let site = Site::new();
    for _ in 0..2 {
        let (status, message) = site.submit(&[("ROOM", "1")], &[]);
        assert_eq!(status, 2);
        says(&message, &["in the queue as jobs 1", "AssocMaxSubmitJobLimit"]);
    }
    says(&site.submit(&[], &[]).1, &["Sent a merge for the shards that are in the queue"]);
    says(&site.submit(&[], &[]).1, &["Nothing sent"]);
    assert_eq!(site.sent(), ["--array=0-4", "--dependency=afterany:1"]);

    // Once they have left the queue with nothing done, they are sent again.
    site.0.write("queue", "");
    site.submit(&[], &[]);
    assert_eq!(site.sent()[2..], ["--array=0-4", "--dependency=afterany:3"]);
}

#[test]
fn jobs_on_another_cluster_are_found_there() {
    let site = Site::new();
    site.submit(&[], &["--clusters=far,near"]);
    says(site.0.text("sent").lines().last().unwrap(), &["afterany:1 --clusters=far "]);
    says(&site.submit(&[], &[]).1, &["Nothing sent"]);
}

#[test]
fn the_users_defaults_for_squeue_hide_no_job() {
    let site = Site::new();
    site.submit(&[], &[]);
    for default in [("SQUEUE_PARTITION", "gpu"), ("SQUEUE_STATES", "RUNNING"), ("SLURM_CLUSTERS", "far")] {
        says(&site.submit(&[default], &[]).1, &["Nothing sent"]);
    }
}

#[test]
fn shards_beyond_the_largest_array_go_in_further_arrays() {
    let site = Site::new();
    site.0.ok(&["run", "e.toml", "--out", "out", "--shard", "2/5"]);
    assert_eq!(site.submit(&[("ARRAY_SIZE", "2")], &[]).0, 0);
    assert_eq!(site.sent(), ["--array=0-1", "--array=1", "--array=0", "--dependency=afterany:1:2:3"]);

    // Running what was sent, as Slurm would, gives whole results.
    for (line, tasks) in site.0.text("sent").lines().zip([&["0", "1"][..], &["1"], &["0"], &[""]]) {
        for task in tasks {
            let mut shell = Command::new("sh");
            let job =
                shell.args(["-c", line.split_once("--wrap=").unwrap().1]).env("SLURM_ARRAY_TASK_ID", task).output();
            assert!(job.unwrap().status.success(), "{line}");
        }
    }
    assert_eq!(site.0.table("runs").len(), 10);
    says(&Site::new().submit(&[("ARRAY_SIZE", "0")], &[]).1, &["MaxArraySize is 0"]);
}
