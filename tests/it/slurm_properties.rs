//! What must hold at any site, on random rules, jobs and failures.

use crate::properties::seeded;
use crate::sites::site;
use crate::support::{Lab, Row};
use proptest::prelude::*;
use proptest::sample::select;

const NODES: usize = 5;
const CORES: u32 = 4;

#[derive(Clone, Debug)]
struct Job {
    submit: u32,
    runtime: u32,
    estimate: u32,
    nodes: u32,
    cores_each: u32,
    user: u32,
    partition: &'static str,
}

#[derive(Clone, Debug)]
struct Case {
    jobs: Vec<Job>,
    /// Each one's node, start and length.
    outages: Vec<(usize, u32, u32)>,
    jobs_a_user: usize,
    mode: &'static str,
    settings: Vec<&'static str>,
}

fn cases() -> impl Strategy<Value = Case> {
    let job = (0..300u32, 1..200u32, 1..300u32, 1..=3u32, 1..=CORES, 0..3u32, select(vec!["high", "low"])).prop_map(
        |(submit, runtime, estimate, nodes, cores_each, user, partition)| Job {
            submit,
            runtime,
            estimate,
            nodes,
            cores_each,
            user,
            partition,
        },
    );
    let settings = vec![
        "slurm.SchedulerType = 'sched/builtin'",
        "slurm.bf_interval = 30\nslurm.bf_resolution = 60",
        "slurm.sched_interval = 60\nslurm.default_queue_depth = 1",
        "slurm.bf_max_job_user = 1",
        "slurm.PriorityWeightFairShare = 1000\nslurm.PriorityCalcPeriod = 1",
        "slurm.PriorityWeightJobSize = 1000",
        "slurm.partition.low.GraceTime = 15",
        "slurm.PreemptExemptTime = 1",
        "slurm.partition.high.MaxTime = 1",
        "policies.checkpoint = { name = 'fixed', interval = 20 }",
    ];
    (
        prop::collection::vec(job, 1..30),
        prop::collection::vec((1..=NODES, 1..600u32, 0..100u32), 1..5),
        1..5usize,
        select(vec!["OFF", "REQUEUE", "CANCEL"]),
        prop::sample::subsequence(settings, 0..7),
    )
        .prop_map(|(jobs, outages, jobs_a_user, mode, settings)| Case {
            jobs,
            outages,
            jobs_a_user,
            mode,
            settings,
        })
}

impl Case {
    /// `high` has the first four nodes, and may preempt `low`, which has the last four.
    fn lab(&self) -> Lab {
        let conf = format!(
            "PreemptType=preempt/partition_prio\nPreemptMode={}\nNodeName=n[1-{NODES}] CPUs={CORES}\n\
            PartitionName=high Nodes=n[1-4] PriorityTier=2\nPartitionName=low Nodes=n[2-5]",
            self.mode
        );
        let row = |(id, job): (usize, &Job)| {
            let Job { submit, runtime, estimate, nodes, cores_each, user, partition } = job;
            format!("{id},{submit},{runtime},{estimate},{nodes},{},u{user},normal,{partition}\n", nodes * cores_each)
        };
        let jobs: String = self.jobs.iter().enumerate().map(row).collect();
        let outages: String =
            self.outages.iter().map(|(node, start, length)| format!("n{node},{start},{length}\n")).collect();
        site(&conf, &format!("id,submit,runtime,estimate,nodes,cores,user,qos,partition\n{jobs}"))
            .and("outages.csv", &format!("node,start,duration\n{outages}"))
            .setting("failures.file = 'outages.csv'\ncheckpointing.cost = 2")
            .setting(&format!("slurm.qos.normal.MaxJobsPerUser = {}", self.jobs_a_user))
            .setting(&self.settings.join("\n"))
    }

    fn job(&self, attempt: &Row) -> &Job {
        &self.jobs[attempt.number("job") as usize]
    }
}

/// From `n1..n3 n5`.
fn nodes(attempt: &Row) -> Vec<usize> {
    let number = |name: &str| name[1..].parse::<usize>().unwrap();
    let runs = attempt.text("nodes").split(' ').map(|run| run.split_once("..").unwrap_or((run, run)));
    runs.flat_map(|(first, last)| number(first)..=number(last)).collect()
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_job_ends_within_the_sites_rules(case in cases()) {
        let lab = case.lab();
        let run = &lab.run()[0];
        run.balances(f64::from(CORES) * NODES as f64);
        run.has("jobs_unfinished=0 jobs_rejected=0");
        let attempts = lab.table("attempts");
        let count = |outcome| attempts.iter().filter(|attempt| attempt.text("outcome") == outcome).count() as f64;
        prop_assert_eq!(run.number("preemptions"), count("preempted"));
        prop_assert_eq!(run.number("jobs_failed"), if case.mode == "CANCEL" { count("preempted") } else { 0.0 });

        for attempt in &attempts {
            let job = case.job(attempt);
            let start = attempt.number("start_s");
            let running: Vec<_> = attempts.iter().filter(|other| (other.number("start_s")..other.number("end_s")).contains(&start)).collect();
            prop_assert!(running.iter().filter(|other| case.job(other).user == job.user).count() <= case.jobs_a_user);
            for node in nodes(attempt) {
                prop_assert_ne!(node, if job.partition == "high" { 5 } else { 1 });
                // A job's cores may be spread unevenly, but it has at least one on each node.
                let least = |other: &Row| if case.job(other).nodes == 1 { case.job(other).cores_each } else { 1 };
                let held: u32 = running.iter().filter(|other| nodes(other).contains(&node)).map(|other| least(other)).sum();
                prop_assert!(held <= CORES);
            }
            prop_assert!(running.iter().map(|other| other.number("cores")).sum::<f64>() <= f64::from(CORES) * NODES as f64);
            prop_assert!(attempt.text("outcome") != "preempted" || (job.partition == "low" && case.mode != "OFF"));
        }
    }
}
