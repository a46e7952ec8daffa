//! A site's folder as people write it, and what-ifs on it.

use crate::sites::{logged_site, nodes, site};
use crate::support::{Lab, numbers, says, texts};
use std::fs;

const JOBS: &str = "id,submit,runtime,nodes,cores,gpus,partition
    a,0,100,2,16,0,cpu\nb,1,100,1,8,0,cpu\nc,2,100,1,1,4,gpu\nd,3,100,1,1,1,gpu";

/// Two nodes of 8 cores, and one with 4 GPUs: so `b` waits for `a`, and `d` for `c`.
#[track_caller]
fn is_the_usual_site(lab: &Lab) {
    assert_eq!(lab.starts(), [0.0, 100.0, 2.0, 102.0]);
    lab.table("runs")[0].balances(20.0);
}

#[test]
fn slurm_conf_as_people_write_it() {
    let plain = "NodeName=c[1-2] CPUs=8\nNodeName=g1 CPUs=4 Gres=gpu:4\nPartitionName=cpu Nodes=c[1-2]\nPartitionName=gpu Nodes=g1";
    is_the_usual_site(&site(plain, JOBS));
    is_the_usual_site(&site(&plain.to_lowercase().replace('\n', " # why\r\n\r\n"), JOBS));
    let defaults = "NodeName=DEFAULT Sockets=2 CoresPerSocket=2 ThreadsPerCore=2\nNodeName=c1,c2
        NodeName=DEFAULT ThreadsPerCore=1\nNodeName=g1 \\\n  Gres=gpu:a100:3,gpu:v100:1 Feature=\"fast,new\"
        NodeName=later[1-9] State=FUTURE\nNodeSet=quick Feature=fast
        PartitionName=DEFAULT Nodes=c[1-2]\nPartitionName = cpu\nPartitionName=gpu Nodes=quick";
    is_the_usual_site(&site(defaults, JOBS));
    let (first, rest) = plain.split_once('\n').unwrap();
    let included = site("ClusterName=oak\nINCLUDE /etc/slurm/%c.conf\ninclude more/rest.conf", JOBS);
    is_the_usual_site(&included.and("site/oak.conf", first).and("site/more/rest.conf", rest));
}

#[test]
fn scontrols_output_on_one_line_or_on_several() {
    for gap in [" ", "\n   "] {
        let node =
            |name, cores, gres| format!("NodeName={name} Arch=x86_64{gap}CPUAlloc=0 CPUTot={cores}{gap}Gres={gres}\n");
        let partition = |name, nodes| format!("PartitionName={name}{gap}MaxTime=UNLIMITED QoS=N/A{gap}Nodes={nodes}\n");
        let lab = site("", JOBS)
            .and("site/config.txt", "Configuration data as of today\nSchedulerParameters     = batch_sched_delay=0\n")
            .and(
                "site/nodes.txt",
                &(node("c1", 8, "(null)") + &node("c2", 8, "(null)") + &node("g1", 4, "gpu:4(S:0-1)")),
            )
            .and("site/partitions.txt", &(partition("cpu", "c[1-2]") + &partition("gpu", "g1")));
        is_the_usual_site(&lab);
    }
}

#[test]
fn a_table_with_no_rows_is_as_good_as_none() {
    let headers = ["NodeName|Start|End|State|Reason", "Name|Priority", "Account|User", "Name|Start|End|NodeNames"];
    for is_blank in [false, true] {
        let lab = logged_site(&nodes(1, 1), "1|0|0|50|00:01:00|COMPLETED|1|1|n1");
        for (name, header) in ["events", "qos", "associations", "reservations"].into_iter().zip(headers) {
            lab.write(&format!("site/{name}.psv"), if is_blank { String::new() } else { format!("{header}\n") });
        }
        lab.run()[0].has("makespan_s=50 jobs_completed=1");
    }
}

#[test]
fn a_fault_in_the_files_is_named_with_its_line() {
    let with = |conf: &str| site(&format!("{}{conf}", nodes(1, 1)), "id,runtime\na,5");
    with("PriorityWeightAge=lots").refuses(&["slurm.conf:4", "PriorityWeightAge", "lots"]);
    with("PartitionName=b Nodes=m1").refuses(&["slurm.conf:4", "no node `m1`"]);
    with("nonsense").refuses(&["slurm.conf:4", "is no setting"]);
    with("Include absent.conf").refuses(&["slurm.conf:4", "absent.conf"]);
    with("Include slurm.conf").refuses(&["without end"]);
    with("").and("site/qos.psv", "Name|MaxJobsPU\nnormal|many").refuses(&["qos.psv:2", "many"]);
    with("").and("site/qos.psv", "normal|5").refuses(&["qos.psv:1", "sacctmgr --parsable2 show qos"]);
    let lab = with("");
    fs::remove_file(lab.path("site/slurm.conf")).unwrap();
    lab.refuses(&["has no slurm.conf", "gridreplay snapshot"]);
}

#[test]
fn settings_that_are_not_followed_are_listed() {
    let conf = format!(
        "{}TopologyPlugin=topology/tree\nCompleteWait=0\nPartitionName=b Nodes=n1 OverSubscribe=FORCE:2",
        nodes(1, 1)
    );
    let lab = site(&conf, "id,runtime\na,5").and("site/qos.psv", "Name|GrpTRESRunMins|GrpWall\nnormal|cpu=100|");
    let notes = lab.ok(&["run", "e.toml", "--no-report"]).stdout;
    says(
        &notes,
        &["TopologyPlugin=topology/tree; OverSubscribe=FORCE:2 (partition b); GrpTRESRunMins=cpu=100 (QOS normal)"],
    );
    assert!(!notes.contains("CompleteWait") && !notes.contains("GrpWall"));
}

#[test]
fn slurm_needs_no_site() {
    let jobs = "id,submit,runtime,cores\nfirst,0,200,1\nwide,10,50,2\nshort,20,40,1";
    let with = |settings: &str| Lab::with(&format!("trials = 1\nplatform.nodes = 2\n{settings}"), jobs, "").starts();
    assert_eq!(with("policies.scheduler = 'slurm'"), [0.0, 200.0, 30.0]);
    assert_eq!(with("slurm.bf_interval = 25"), [0.0, 200.0, 25.0]);
}

/// Three jobs of 100 s on two nodes; ann has two of them.
fn what_if(settings: &str) -> Lab {
    site(&nodes(2, 1), "id,runtime,user,account\na,100,ann,physics\nb,100,ann,physics\nc,100,bob,biology")
        .setting(settings)
}

#[test]
fn any_setting_limit_or_size_can_be_swept() {
    let makespans = |settings: &str, column: &str| {
        let runs = what_if(settings).run();
        assert_eq!(texts(&runs, column), ["1", "3"]);
        numbers(&runs, "makespan_s")
    };
    assert_eq!(makespans("platform.nodes = [1, 3]", "platform.nodes"), [300.0, 100.0]);
    assert_eq!(makespans("slurm.partition.ALL.totalnodes = [1, 3]", "slurm.partition.all.TotalNodes"), [300.0, 100.0]);
    assert_eq!(
        makespans("slurm.account.physics.GrpJobs = [1, 3]\nplatform.nodes = 3", "slurm.account.physics.GrpJobs"),
        [200.0, 100.0]
    );
    assert_eq!(
        makespans("slurm.user.ann.MaxJobs = [1, 3]\nplatform.nodes = 3", "slurm.user.ann.MaxJobs"),
        [200.0, 100.0]
    );
}

#[test]
fn a_what_if_that_would_change_nothing_is_refused() {
    what_if("slurm.PriorityWeightFairShar = 1").refuses(&["e.toml:4", "PriorityWeightFairShare"]);
    what_if("slurm.TopologyPlugin = 'tree'").refuses(&["e.toml:4", "does not follow"]);
    what_if("slurm.partition.gpu.MaxTime = '1d'").refuses(&["e.toml:4", "gpu", "all"]);
    what_if("slurm.user.anne.MaxJobs = 1").refuses(&["e.toml:4", "ann"]);
    what_if("slurm.bf_window = 'wide'").refuses(&["e.toml:4", "bf_window"]);
}

/// A job of 250 s under a limit of 100 s. To save or to load takes 10 s.
fn chain(policies: &str) -> Lab {
    site(&nodes(1, 1), "id,runtime\na,250")
        .setting("slurm.partition.all.MaxTime = '100s'\nslurm.requeue_delay = 5\ncheckpointing.cost = 10")
        .setting(policies)
}

#[test]
fn a_job_that_a_shorter_limit_cuts_goes_on_as_a_chain() {
    // The links do 90, 80 and 80 s of work.
    let lab = chain("");
    lab.run()[0].has("checkpoint=at-limit jobs_completed=1 checkpoint_core_s=20 restart_core_s=20 lost_core_s=0");
    assert_eq!(lab.attempts(), ["a n1 0-100 timed-out", "a n1 105-205 timed-out", "a n1 210-300 completed"]);

    // Two checkpoints fill a link, so they do 80, 70 and 70 s, and 30 s are left.
    let lab = chain("policies.checkpoint = { name = 'fixed', interval = 50 }");
    lab.run()[0].has("jobs_completed=1 checkpoint_core_s=60 restart_core_s=30 lost_core_s=0 makespan_s=355");
}

#[test]
fn with_no_checkpoints_it_fails() {
    let lab = chain("policies.checkpoint = 'none'");
    lab.run()[0].has("jobs_failed=1 lost_core_s=100");
    says(&lab.ok(&["run", "e.toml", "--no-report"]).stdout, &["Caution: with no checkpoints, a job that a shorter"]);
}

#[test]
fn waits_are_given_by_user_and_account_with_their_fairness() {
    let lab = what_if("");
    // The slowdowns are 1 and 2: (1 + 2)^2 / (2 x (1 + 4)).
    lab.run()[0].has("fairness=0.9");
    let users = lab.table("users");
    users[0].has("user=ann jobs_completed=2 wait_mean_s=0 slowdown_mean=1");
    users[1].has("user=bob jobs_completed=1 wait_mean_s=100 wait_p95_s=100 slowdown_mean=2");
    lab.table("accounts")[0].has("account=biology wait_mean_s=100");
    lab.ok(&["verify", "out"]);
}
