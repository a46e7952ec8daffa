//! Slurm's priorities, fair share and limits. Each case is worked by hand.

use crate::sites::{nodes, site};
use crate::support::Lab;

const MULTIFACTOR: &str = "PriorityType=priority/multifactor\nPriorityCalcPeriod=1\nSchedulerType=sched/builtin\n";

/// The jobs in the order of their starts.
fn order(lab: &Lab) -> String {
    lab.run();
    crate::support::texts(&lab.table("attempts"), "job").join(" ")
}

/// One node of four cores, which `first` holds until 1,000. Any two of the others must take turns.
fn contest(weights: &str, columns: &str, jobs: &str) -> Lab {
    let blanks = ",".repeat(columns.split_terminator(',').count());
    let jobs =
        format!("id,submit,runtime,cores,{columns}\nfirst,0,1000,4{blanks}\n{jobs}").replace(",\nfirst", "\nfirst");
    site(&format!("{MULTIFACTOR}{weights}\n{}", nodes(1, 4)), &jobs)
}

#[test]
fn size_and_age_are_weighed_against_each_other() {
    // Size gives 1,000 x (1 + 3/4) / 2 = 875 and 1,000. At 960, the last update, the ages are 860 s and 360 s of 1,000.
    let with =
        |weights: &str| order(&contest(&format!("PriorityMaxAge=16:40\n{weights}"), "", "old,100,9,3\nbig,600,9,4"));
    assert_eq!(with(""), "first old big");
    assert_eq!(with("PriorityWeightJobSize=1000\nPriorityWeightAge=240"), "first big old");
    assert_eq!(with("PriorityWeightJobSize=1000\nPriorityWeightAge=260"), "first old big");
    // Both have all the weight of age by then.
    assert_eq!(with("PriorityWeightJobSize=1000\nPriorityWeightAge=9000\nPriorityMaxAge=5"), "first big old");
    assert_eq!(with("PriorityWeightJobSize=1000\nPriorityType=priority/basic"), "first old big");
}

#[test]
fn size_may_favour_small_or_short_jobs() {
    let with = |weights: &str| {
        order(&contest(
            &format!("PriorityWeightJobSize=1000\n{weights}"),
            "",
            "big,1,600,4\nsmall,2,600,3\nshort,3,60,3",
        ))
    };
    assert_eq!(with("PriorityFavorSmall=YES"), "first small short big");
    // Each has the one node: for ten minutes, or for one.
    assert_eq!(with("PriorityFlags=SMALL_RELATIVE_TO_TIME"), "first short big small");
}

#[test]
fn a_qos_counts_as_a_share_of_the_highest() {
    // The QOS gives 1,000 x 30/100 and 1,000 x 40/100. Size gives `big` an eighth of its weight more.
    let with = |weights: &str| {
        let lab = contest(&format!("PriorityWeightQOS=1000\n{weights}"), "qos", "big,1,9,4,low\nsmall,2,9,3,middle");
        order(&lab.and("site/qos.psv", "Name|Priority\nlow|30\nmiddle|40\nhigh|100"))
    };
    assert_eq!(with("PriorityWeightJobSize=720"), "first small big");
    assert_eq!(with("PriorityWeightJobSize=880"), "first big small");
    assert_eq!(with("PriorityWeightJobSize=880\nPriorityFlags=NO_NORMAL_QOS"), "first small big");
}

#[test]
fn a_partitions_tier_counts_before_any_priority() {
    let with = |tier: u32| {
        let partitions = format!(
            "PriorityWeightPartition=1000\nPartitionName=a Nodes=ALL PriorityJobFactor=1 PriorityTier={tier}
            PartitionName=b Nodes=ALL PriorityJobFactor=2"
        );
        order(&contest(&partitions, "partition", "a,1,9,4,a\nb,2,9,4,b"))
    };
    assert_eq!([with(1), with(2)], ["first b a", "first a b"]);
}

#[test]
fn a_resource_counts_as_a_share_of_the_partitions() {
    // `cpus` has 4/4 of the CPUs and 1/4 of the GPUs, and `gpus` 3/4 and 3/4.
    let with = |gpu_weight: u32| {
        let conf = format!(
            "{MULTIFACTOR}PriorityWeightTRES=CPU=1000,GRES/gpu={gpu_weight}\nNodeName=n1 CPUs=4 Gres=gpu:4\nPartitionName=all Nodes=n1"
        );
        order(&site(&conf, "id,submit,runtime,cores,gpus\nfirst,0,99,4,0\ncpus,1,9,4,1\ngpus,2,9,3,3"))
    };
    assert_eq!([with(480), with(520)], ["first cpus gpus", "first gpus cpus"]);
}

/// Physics and biology have equal shares.
const ACCOUNTS: &str = "Account|User|ParentName|Share\nroot|||1\nphysics||root|1\nbiology||root|1
    physics|ann||1\nphysics|bob||1\nbiology|cat||1\nbiology|dan||1";

/// Each user in `history` holds the node for that long, in turn. Then each of `waiting` wants it.
fn shares(conf: &str, history: &[(&str, u32)], waiting: &[&str]) -> Lab {
    let account = |user: &str| if ["ann", "bob"].contains(&user) { "physics" } else { "biology" };
    let mut jobs = String::from("id,submit,runtime,user,account\n");
    let mut now = 0;
    for (user, secs) in history {
        jobs += &format!("past-{user},{now},{secs},{user},{}\n", account(user));
        now += secs;
    }
    jobs.extend(waiting.iter().map(|user| format!("{user},{},1,{user},{}\n", now - 1, account(user))));
    let conf = format!("{MULTIFACTOR}PriorityWeightFairshare=100000\nPriorityDecayHalfLife=0\n{conf}\n{}", nodes(1, 1));
    site(&conf, &jobs).and("site/associations.psv", ACCOUNTS)
}

fn served(lab: &Lab) -> String {
    order(lab).split(' ').filter(|job| !job.starts_with("past-")).collect::<Vec<_>>().join(" ")
}

#[test]
fn fair_tree_ranks_accounts_first_and_the_classic_factor_blends_them() {
    // Physics has 0.55 of the usage, all of it ann's. Biology's 0.45 is all cat's.
    let with = |conf: &str| served(&shares(conf, &[("ann", 660), ("cat", 540)], &["ann", "bob", "cat", "dan"]));
    assert_eq!(with(""), "dan cat bob ann");
    // Each has its own usage, and half of the way to its account's: 0.55, 0.275, 0.45 and 0.225.
    assert_eq!(with("PriorityFlags=NO_FAIR_TREE"), "dan bob cat ann");
}

#[test]
fn usage_counts_against_shares() {
    let lab = || shares("", &[("ann", 1200), ("cat", 600)], &["dan", "bob"]);
    assert_eq!(served(&lab()), "dan bob");
    assert_eq!(served(&lab().setting("slurm.account.physics.FairShare = 3")), "bob dan");
}

#[test]
fn old_usage_decays() {
    // With a half-life of 600 s, ann's 1,200 s come to 3/8 and cat's 600 s to 1/2, in units of 600 s / ln 2.
    let with = |conf: &str| served(&shares(conf, &[("ann", 1200), ("cat", 600)], &["cat", "ann"]));
    assert_eq!([with(""), with("PriorityDecayHalfLife=10")], ["cat ann", "ann cat"]);
}

#[test]
fn usage_is_what_the_partition_bills() {
    // For the same time, ann holds 3 CPUs, and bob 1 CPU and 1 GPU.
    let jobs = "id,submit,runtime,cores,gpus,user,qos
        past-ann,0,600,3,0,ann,\npast-bob,0,600,1,1,bob,dear\nann,1,1,4,0,ann,\nbob,2,1,4,0,bob,";
    let with = |flags: &str, billing: &str, factor: f64| {
        let conf = format!(
            "{MULTIFACTOR}PriorityWeightFairshare=1000\nPriorityFlags={flags}\nNodeName=n1 CPUs=4 Gres=gpu:1
            PartitionName=all Nodes=n1 Default=YES TRESBillingWeights=\"{billing}\""
        );
        served(&site(&conf, jobs).and("site/qos.psv", &format!("Name|UsageFactor\ndear|{factor}")))
    };
    assert_eq!(with("", "", 1.0), "bob ann");
    assert_eq!(with("", "CPU=1,GRES/gpu=2.5", 1.0), "ann bob");
    assert_eq!(with("MAX_TRES", "CPU=1,GRES/gpu=2.5", 1.0), "bob ann");
    assert_eq!(with("", "", 4.0), "ann bob");
}

#[test]
fn other_schedulers_can_go_by_fair_share() {
    let jobs = "id,submit,runtime,user\npast-ann,0,600,ann\nann,1,1,ann\nbob,2,1,bob";
    for name in ["fcfs", "easy", "conservative"] {
        let scheduler = format!("policies.scheduler = {{ name = '{name}', order = 'fair-share' }}");
        assert_eq!(served(&Lab::with(&format!("platform.nodes = 1\n{scheduler}"), jobs, "")), "bob ann");
        let at_site = shares("", &[("ann", 660), ("cat", 540)], &["ann", "bob", "cat", "dan"]);
        assert_eq!(served(&at_site.setting(&scheduler)), "dan cat bob ann");
    }
}

/// Four jobs of 100 s and two cores, with room for all: two of ann's, one of bob's and one of cat's.
fn limited(conf: &str, qos: &str, associations: &str) -> Vec<f64> {
    let jobs = "id,runtime,nodes,cores,user,account
        a,100,1,2,ann,physics\nb,100,1,2,ann,physics\nc,100,1,2,bob,physics\nd,100,1,2,cat,biology";
    let conf = format!(
        "AccountingStorageEnforce=limits\nNodeName=n[1-2] CPUs=4\nPartitionName=all Nodes=ALL Default=YES {conf}"
    );
    site(&conf, jobs).and("site/qos.psv", qos).and("site/associations.psv", associations).starts()
}

#[test]
fn a_job_at_a_limit_of_its_qos_holds_no_other_up() {
    let with = |limit: &str, value: &str| limited("", &format!("Name|{limit}\nnormal|{value}"), "");
    assert_eq!(with("MaxJobsPU", ""), [0.0; 4]);
    assert_eq!(with("MaxJobsPU", "1"), [0.0, 100.0, 0.0, 0.0]);
    assert_eq!(with("MaxTRESPU", "cpu=3"), [0.0, 100.0, 0.0, 0.0]);
    assert_eq!(with("MaxJobsPA", "1"), [0.0, 100.0, 200.0, 0.0]);
    assert_eq!(with("MaxTRESPA", "cpu=4"), [0.0, 0.0, 100.0, 0.0]);
    assert_eq!(with("GrpJobs", "3"), [0.0, 0.0, 0.0, 100.0]);
    // Two jobs share the one node.
    assert_eq!(with("GrpTRES", "node=1"), [0.0, 0.0, 100.0, 100.0]);
}

#[test]
fn an_account_limits_all_below_it_together() {
    let with = |rows: &str| limited("", "", &format!("Account|User|ParentName|GrpTRES|MaxJobs\n{rows}"));
    assert_eq!(with("physics||root|cpu=4|"), [0.0, 0.0, 100.0, 0.0]);
    assert_eq!(with("science||root|cpu=6|\nphysics||science||\nbiology||science||"), [0.0, 0.0, 0.0, 100.0]);
    // `MaxJobs` is for each user, who may have its own.
    assert_eq!(with("physics||root||1"), [0.0, 100.0, 0.0, 0.0]);
    assert_eq!(with("physics||root||1\nphysics|ann|||2"), [0.0; 4]);
}

#[test]
fn the_partitions_qos_counts_first_and_the_association_last() {
    let associations = "Account|User|MaxJobs\nphysics|ann|1";
    assert_eq!(limited("", "Name|MaxJobsPU\nnormal|2", associations), [0.0; 4]);
    let qos = |flags: &str| format!("Name|MaxJobsPU|Flags\nnormal|2|{flags}\nstrict|1|");
    assert_eq!(limited("QOS=strict", &qos(""), ""), [0.0, 100.0, 0.0, 0.0]);
    assert_eq!(limited("QOS=strict", &qos("OverPartQOS"), ""), [0.0; 4]);
}

#[test]
fn limits_hold_only_where_the_site_enforces_them() {
    assert_eq!(limited("\nAccountingStorageEnforce=associations", "Name|MaxJobsPU\nnormal|1", ""), [0.0; 4]);
}
