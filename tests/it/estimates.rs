//! Policies go by what jobs stated, and never by how long they turn out to run.

use crate::support::{Lab, assert_near, numbers, says, texts};

const EASY: &str = "platform.nodes = 2\npolicies.scheduler = 'easy'";
/// B waits for A until 100. C says that it fits before then, and does not.
const OVERRUN: &str = "id,submit,runtime,estimate,cores\nA,0,100,100,1\nB,1,10,10,2\nC,2,1000,50,1";

#[test]
fn a_job_is_backfilled_on_its_stated_estimate() {
    let lab = Lab::with(EASY, OVERRUN, "");
    lab.run();
    assert_eq!(lab.jobs("start_s"), [0.0, 1002.0, 2.0]);
    says(&lab.ok(&["run", "e.toml", "--dry-run"]).stdout, &["1 job ran longer than stated"]);
}

#[test]
fn estimates_can_be_made_exact_or_a_multiple_of_the_run_time() {
    // C takes 60 s and has 98 to do it in. Twice 60 is short of twice A's 100, too.
    let jobs = "id,submit,runtime,estimate,cores\nA,0,100,100,1\nB,1,10,10,2\nC,2,60,500,1";
    let lab = Lab::with(&format!("{EASY}\nworkload.estimates = [2, 'Stated', 'exact', 0.01]"), jobs, "");
    assert_eq!(texts(&lab.run(), "workload.estimates"), ["2", "stated", "exact", "0.01"]);
    // At a hundredth, A is overdue when C arrives, so B's turn is now and nothing may pass it.
    assert_eq!(lab.jobs("start_s").chunks(3).map(|starts| starts[2]).collect::<Vec<_>>(), [2.0, 110.0, 2.0, 110.0]);
    Lab::with(&format!("{EASY}\nworkload.estimates = 'rough'"), jobs, "")
        .refuses(&["e.toml:4", "\"stated\", \"exact\""]);
}

#[test]
fn drawn_estimates_differ_between_trials_and_leave_the_work_alone() {
    // Of two equal jobs, either is as likely to look the shorter.
    let settings = "trials = 400\nplatform.nodes = 1\npolicies.scheduler = { name = 'fcfs', order = 'shortest' }
        workload.estimates = { distribution = 'uniform', min = 1, max = 5 }";
    let lab = Lab::with(settings, "id,runtime\na,10\nb,10", "");
    assert_eq!(numbers(&lab.run(), "makespan_s"), [20.0; 400]);
    assert_near(lab.jobs("start_s").iter().step_by(2).filter(|&&start| start == 0.0).count() as f64, 200.0, 30.0);
}

#[test]
fn exact_estimates_know_the_jitter() {
    let settings = "platform.nodes = 1\npolicies.scheduler = { name = 'fcfs', order = 'shortest' }
        workload.jitter = 1\nworkload.estimates = 'exact'";
    let lab = Lab::with(settings, "id,runtime\na,10\nb,10", "");
    lab.run();
    for finishes in lab.jobs("finish_s").chunks(2) {
        let (first, last) = (finishes[0].min(finishes[1]), finishes[0].max(finishes[1]));
        assert!(first <= last - first);
    }
}

/// As [`OVERRUN`], but C, job 3, takes 5 s and states nothing. The longest that any job asked for is 100 s.
const LOG: &str = "JobID|Partition|Submit|ElapsedRaw|Timelimit|NCPUS
1|long|2025-01-01T00:00:00|100|01:40|1
2|long|2025-01-01T00:00:01|10|00:10|2
3|short|2025-01-01T00:00:02|5|Partition_Limit|1
";

fn start_of_c(lab: &Lab) -> f64 {
    lab.run();
    lab.jobs("start_s")[2] - lab.jobs("start_s")[0]
}

#[test]
fn a_logged_job_with_no_estimate_gets_the_longest_time_of_the_log() {
    let lab = Lab::with(EASY, LOG, "");
    assert_eq!(start_of_c(&lab), 110.0);
    for converted in ["new.csv", "new.swf"] {
        lab.ok(&["convert", "jobs.csv", "-o", converted]);
        assert_eq!(start_of_c(&Lab::with(EASY, &lab.text(converted), "")), 110.0);
    }

    // The longest is the whole log's, whichever of its files a job is in.
    let lines: Vec<_> = LOG.lines().collect();
    let parts = format!("workload.files = ['a', 'b']\n{EASY}");
    let lab = Lab::new(&[("e.toml", &parts), ("a", &lines[..3].join("\n")), ("b", &[lines[0], lines[3]].join("\n"))]);
    assert_eq!(start_of_c(&lab), 110.0);
}

#[test]
fn a_logged_job_with_no_estimate_gets_its_partitions_limit() {
    for (limit, start) in [("1:38", 2.0), ("1:39", 110.0), ("infinite", 110.0)] {
        let sinfo = format!("NODELIST CPUS PARTITION TIMELIMIT\nn[1-2] 1 long* 1-00:00:00\nn[1-2] 1 short {limit}");
        let lab = Lab::with("platform.file = 'nodes'\npolicies.scheduler = 'easy'", LOG, "").and("nodes", &sinfo);
        assert_eq!(start_of_c(&lab), start, "{limit}");
        lab.write("nodes", lab.ok(&["convert", "nodes"]).stdout);
        assert_eq!(start_of_c(&lab), start, "{limit}, converted");
    }
}

#[test]
fn a_table_with_no_estimates_is_work_of_known_length() {
    assert_eq!(start_of_c(&Lab::with(EASY, "id,submit,runtime,cores\nA,0,100,1\nB,1,10,2\nC,2,5,1", "")), 2.0);
}

#[test]
fn optimal_saves_a_job_that_outlives_its_estimate() {
    // For a cost of 5 and an MTBF of 1,440, the published interval is 116.69. It fits 8 times into 1,000.
    let settings = "platform.nodes = 1\ncheckpointing = { cost = 5, mtbf = 1440 }\npolicies.checkpoint = 'optimal'";
    Lab::with(settings, "id,runtime,estimate\na,1000,50", "").run()[0].has("checkpoints=8 makespan_s=1040");
    Lab::with(settings, "id,runtime,estimate\na,50,50", "").run()[0].has("checkpoints=0");
}
