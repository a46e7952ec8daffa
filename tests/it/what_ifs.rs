//! What-ifs at a site: what they reach, what they leave alone, and what is refused.

use crate::sites::{nodes, site};
use crate::support::{Lab, numbers, project, says, texts};

/// ann's own limit is 2, and bob has his account's of 1. Each has two jobs of 100 s.
fn department(settings: &str) -> Lab {
    let associations = "Account|User|ParentName|MaxJobs\nroot|||\ndept||root|1\nlab||dept|1\nlab|ann||2\nlab|bob||1";
    let jobs = "id,runtime,user,account,qos\na,100,ann,lab,long\nb,100,ann,lab,normal\nc,100,bob,lab,normal\nd,100,bob,lab,normal";
    let conf = "AccountingStorageEnforce=limits\nNodeName=n[1-4]\nPartitionName=all Nodes=ALL Default=YES MaxTime=1:20";
    let lab = site(conf, jobs).and("site/associations.psv", associations);
    lab.and("site/qos.psv", "Name|Flags\nnormal|\nlong|PartitionTimeLimit").setting(settings)
}

#[test]
fn a_limit_on_an_account_reaches_those_under_it_that_have_none_of_their_own() {
    assert_eq!(department("").starts(), [0.0, 0.0, 0.0, 100.0]);
    assert_eq!(department("slurm.account.dept.MaxJobs = 1").starts(), [0.0, 0.0, 0.0, 100.0]);
    assert_eq!(department("slurm.account.dept.MaxJobs = 2").starts(), [0.0; 4]);
}

#[test]
fn a_time_limit_cuts_only_the_jobs_that_it_binds() {
    let links = |setting: &str| {
        let lab = department(&format!("checkpointing.cost = 0\nslurm.{setting}"));
        lab.run();
        lab.jobs("attempts")
    };
    for account in ["lab", "dept", "root"] {
        assert_eq!(links(&format!("account.{account}.MaxWall = 1")), [2.0; 4]);
    }
    assert_eq!(links("partition.all.MaxTime = 1"), [1.0, 2.0, 2.0, 2.0]);
    // That is the site's own, under which these jobs did run.
    assert_eq!(links("partition.all.MaxTime = '80s'"), [1.0; 4]);
}

#[test]
fn a_misspelt_word_in_a_value_is_refused() {
    for (setting, word, advice) in [
        ("qos.normal.MaxTRESPerUser = 'gpu=4'", "`gpu`", "gres/gpu"),
        ("PriorityFlags = 'NO_FAIRTRE'", "`NO_FAIRTRE`", "NO_FAIR_TREE"),
        ("partition.all.QOS = 'lnog'", "`lnog`", "long"),
        ("qos.long.Preempt = 'norml'", "`norml`", "normal"),
        ("SchedulerParameters = 'bf_window=60,bf_intervall=300'", "`bf_intervall`", "bf_interval"),
    ] {
        department(&format!("slurm.{setting}")).refuses(&["e.toml:4", word, advice]);
    }
}

#[test]
fn each_row_has_its_own_value_where_the_site_states_one() {
    let conf = "NodeName=n[1-3]\nPartitionName=all Nodes=ALL Default=YES TotalNodes=3";
    let runs = site(conf, "id,runtime\na,9\nb,9").setting("slurm.partition.all.TotalNodes = [2, 1]").run();
    assert_eq!(texts(&runs, "slurm.partition.all.TotalNodes"), ["2", "1"]);
    assert_eq!(numbers(&runs, "makespan_s"), [9.0, 18.0]);
}

#[test]
fn no_partition_may_be_left_without_nodes() {
    let conf = format!("{}PartitionName=last Nodes=n3", nodes(3, 1));
    let with = |setting: &str| site(&conf, "id,runtime\na,9").setting(setting);
    with("slurm.partition.all.TotalNodes = 2").refuses(&["every node of the partition `last`"]);
    with("platform.nodes = 2").refuses(&["every node of the partition `last`"]);
}

#[test]
fn the_verdict_names_a_what_if_that_changed_nothing_and_a_scheduler_that_ignores_it() {
    let verdict = |settings: &str| department(settings).ok(&["run", "e.toml", "--no-report"]).stdout;
    let printed = verdict("slurm.account.lab.FairShare = [1, 9]\nslurm.user.ann.MaxJobs = [1, 2]");
    says(&printed, &["Best setting by turnaround", "no difference for `slurm.account.lab.FairShare`."]);
    says(&verdict("policies.scheduler = ['slurm', 'easy']"), &["`easy` may gain just by ignoring them"]);
}

#[test]
fn trials_at_a_site_differ_by_a_little_jitter_after_the_first() {
    let lab = site(&nodes(1, 1), "id,submit,runtime\na,0,1000");
    lab.write("e.toml", lab.text("e.toml").replace("workload.jitter = 0\n", ""));
    let makespans = numbers(&lab.run(), "makespan_s");
    assert_eq!((makespans.len(), makespans[0]), (20, 1000.0));
    // Within four standard deviations of 1%.
    assert!(makespans[1..].iter().all(|&makespan| makespan != 1000.0 && (makespan - 1000.0).abs() < 40.0));
}

#[test]
fn a_what_if_can_be_set_against_today_s_practice() {
    let lab = Lab::new(&[("e.toml", &format!("site = '{}'\nslurm.PriorityWeightAge = 7", project("traces/site")))]);
    let output = lab.ok(&["run", "e.toml", "--current", "1m", "--trials", "2", "--no-report", "--out", "out"]);
    says(&output.stdout, &["Against today's practice", "the record"]);
    says(&output.stderr, &["= 4 runs", "one of the site as it is"]);
}

#[test]
fn the_jitter_that_is_assumed_kills_no_job() {
    let lab = site(&nodes(1, 1), "id,runtime,estimate\na,1000,1000");
    lab.write("e.toml", lab.text("e.toml").replace("jitter = 0", "overrun = 'kill'"));
    assert_eq!(numbers(&lab.run(), "jobs_completed"), [1.0; 20]);
}

#[test]
fn a_sweep_that_does_not_begin_with_the_site_as_it_is_says_so() {
    let has_caution = |values: &str| {
        let lab = department(&format!("slurm.account.dept.MaxJobs = {values}"));
        lab.ok(&["run", "e.toml", "--dry-run"]).stdout.contains("first setting is not the site")
    };
    assert_eq!(["[1, 2]", "[2, 1]", "2"].map(has_caution), [false, true, false]);
}
