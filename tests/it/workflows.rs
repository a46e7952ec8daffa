//! Dependencies, data and the planners.

use crate::properties::choice;
use crate::support::{Lab, assert_near, numbers, texts};
use gridreplay::engine;
use gridreplay::model::{
    Draft, Edge, Job, JobId, Node, Outcome, Platform, Purpose, Scenario, Stream, Time, Trial, Workload,
};
use gridreplay::policy::{Policies, scheduler};

fn lab(settings: &str, jobs: &str, edges: &str, outages: &str) -> Lab {
    Lab::with(&format!("trials = 1\nworkload.edges = 'edges.csv'\n{settings}"), jobs, outages)
        .and("edges.csv", &format!("parent,child,bytes\n{edges}"))
}

#[test]
fn data_travels_from_the_parents_finish_when_planned_and_else_from_dispatch() {
    let settings = "platform = { nodes = 2, bandwidth = 1 }\npolicies.scheduler = ['fcfs', 'heft']";
    let lab = lab(settings, "id,runtime\na,20\nb,10\nc,5", "a,c,100\nb,c,15", "");
    let runs = lab.run();
    // `c` runs beside `a`, and needs 15 s for the data of `b`, which ended at 10.
    runs[0].has("makespan_s=40 transfer_core_s=15 network_s=15 usage_with_network_s=50 wait_mean_s=0");
    runs[1].has("makespan_s=30 transfer_core_s=0 network_s=15 usage_with_network_s=50 makespan_over_bound=1.2");
}

#[test]
fn sites_have_their_own_bandwidth_and_links_carry_load() {
    let settings = "platform = { nodes = 4, sites = 2, bandwidth = 10, wan_bandwidth = 2 }\nload.file = 'load.csv'";
    let lab = lab(settings, "id,runtime\np,10\nq,1\nr,1\ns,1", "p,q,20\np,r,20\np,s,20", "");
    lab.write("load.csv", "node,time,cpu_available\nnetwork,5,0.5");
    lab.run();
    assert_eq!(lab.jobs("finish_s"), [10.0, 11.0, 15.0, 31.0]);
}

#[test]
fn a_finished_jobs_output_survives_its_node() {
    let lab = lab(
        "platform = { nodes = 2, bandwidth = 1 }\npolicies.scheduler = ['fcfs', 'heft']",
        "id,runtime\na,10\nb,10",
        "a,b,3",
        "node,start,end\n0,15,",
    );
    let runs = lab.run();
    assert_eq!(lab.jobs("finish_s"), [10.0, 28.0, 10.0, 28.0]);
    assert_eq!(numbers(&runs, "replans"), [0.0, 1.0]);
}

#[test]
fn heft_inserts_into_gaps_and_cpop_keeps_the_critical_path_together() {
    // `b` is quick only on node 1, where it waits for data until 15; `c` fits in before it.
    let settings =
        "workload.costs = 'costs.csv'\nplatform = { nodes = 2, bandwidth = 1 }\npolicies.scheduler = ['heft', 'cpop']";
    let lab =
        lab(settings, "id,runtime\na,10\nb,10\nc,12", "a,b,5", "").and("costs.csv", "job,node,runtime\na,1,40\nb,0,30");
    lab.run();
    let (heft, cpop) = (
        ["a 0 0-10 completed", "c 1 0-12 completed", "b 1 15-25 completed"],
        ["a 0 0-10 completed", "c 1 0-12 completed", "b 0 10-40 completed"],
    );
    assert_eq!(lab.attempts(), [heft, cpop].concat());
}

#[test]
fn the_children_of_a_job_that_does_not_complete_fail() {
    let jobs = "id,submit,runtime,cores,parents\nwide,0,1,9,\nw1,0,1,1,wide\nlong,0,1y,1,\nl1,0,1,1,long\nl2,1d,1,1,l1 w1\nfine,0,1,1,";
    let lab = Lab::with(
        "trials = 1\nplatform.nodes = 2\nfailures.uptime = 10\npolicies.scheduler = ['fcfs', 'icos', 'aco', 'heft', 'abifts']",
        jobs,
        "",
    );
    lab.run()
        .iter()
        .for_each(|run| run.has("jobs_rejected=1 jobs_failed=4 jobs_completed=1 workflow_turnaround_mean_s="));
    let stranded = Lab::with("platform.nodes = 1", "id,runtime,parents\na,10,\nb,1,a", "node,start,end\n0,5,");
    stranded.run()[0].has("jobs_unfinished=1 jobs_failed=1");
}

#[test]
fn each_workflow_has_its_own_turnaround() {
    let jobs = "workflow,id,submit,runtime,parents\nx,a,0,10,\nx,b,0,10,a\ny,a,5,10,\ny,b,5,1,['a']";
    let lab = Lab::with("platform.nodes = 1", jobs, "");
    lab.run()[0].has("workflow_turnaround_mean_s=23 workflow_turnaround_max_s=26");
    assert_eq!(numbers(&lab.table("workflows"), "turnaround_s"), [20.0, 26.0]);

    let arriving = Lab::with(
        "platform.nodes = 1\nworkload.workflows = 3\nworkload.interarrival = 15",
        "id,runtime,parents\na,10,\nb,10,a",
        "",
    );
    arriving.run();
    assert_eq!(numbers(&arriving.table("workflows"), "turnaround_s"), [20.0, 25.0, 30.0]);
    assert_eq!(texts(&arriving.table("jobs"), "id")[4..], ["3/a", "3/b"]);
}

#[test]
fn gridlock_is_time_with_a_free_core_and_nothing_eligible() {
    // Two cores: three leaves, then their join. One core has nothing to do from 10 to 20.
    let lab = lab("platform.nodes = 2", "id,runtime\na,10\nb,10\nc,10\nd,10", "a,d,0\nb,d,0\nc,d,0", "");
    lab.run()[0].has("gridlock_s=10 makespan_s=30 makespan_over_bound=1.5");
    assert_near(lab.table("runs")[0].number("eligible_mean"), 1.0 / 3.0, 1e-9);
}

#[test]
fn workflow_queue_orders() {
    let settings =
        "platform.nodes = 1\npolicies.scheduler = { name = 'fcfs', order = ['submit', 'b-level', 'level', 'stack'] }";
    let lab = lab(settings, "id,runtime\na,1\na2,1\nb,1\nb2,5\nc,3", "a,a2,0\nb,b2,0", "");
    lab.run();
    let order: Vec<String> = lab.table("attempts").chunks(5).map(|run| texts(run, "job").join(" ")).collect();
    assert_eq!(order, ["a a2 b b2 c", "b b2 c a a2", "a b c a2 b2", "c b b2 a a2"]);
}

#[test]
fn abifts_replans_only_for_a_delay_beyond_the_slack() {
    // `short` is planned beside `long`, and may take until 100.
    for (runtime, replans) in [(10, 0.0), (100, 0.0), (101, 1.0)] {
        let jobs = format!("id,runtime,estimate\nlong,100,100\nshort,{runtime},10\njoin,5,5");
        let runs =
            lab("platform.nodes = 2\npolicies.scheduler = 'abifts'", &jobs, "long,join,0\nshort,join,0", "").run();
        assert_eq!(
            (runs[0].number("replans"), runs[0].number("makespan_s")),
            (replans, f64::from(runtime.max(100) + 5))
        );
    }
}

#[test]
fn abifts_replans_without_a_failed_host_and_resumes_from_the_checkpoint() {
    let settings = "platform.file = 'nodes.csv'\ncheckpointing.cost = 1\npolicies = { scheduler = 'abifts', checkpoint = { name = 'fixed', interval = 10 } }";
    let lab = lab(settings, "id,runtime\na,40\nb,10", "a,b,0", "node,start,end\nfast,15,")
        .and("nodes.csv", "name,speed\nslow,1\nfast,2");
    lab.run()[0].has("replans=1 lost_core_s=4");
    assert_eq!(lab.attempts(), ["a fast 0-15 failed", "a slow 15-37 completed", "b slow 37-47 completed"]);
}

#[test]
fn among_equal_makespans_abifts_takes_the_least_usage() {
    let settings = "platform = { nodes = 3, bandwidth = 1 }\npolicies.scheduler = 'abifts'";
    lab(settings, "id,runtime\nlong,100\na,10\nb,10\nc,10", "a,b,5\nb,c,5", "").run()[0]
        .has("makespan_s=100 network_s=0");
}

#[test]
fn jitter_changes_run_times_and_keeps_their_mean() {
    let lab = Lab::new(&[(
        "e.toml",
        "trials = 1\nplatform.nodes = 20000\nworkload = { jobs = 20000, runtime = 100, jitter = 0.5 }",
    )]);
    let run = &lab.run()[0];
    assert_near(run.number("turnaround_mean_s"), 100.0, 1.5);
    assert_near(run.number("turnaround_p50_s"), 100.0 * libm::exp(-0.125), 1.5);
}

#[test]
fn generators_make_their_shapes() {
    // With its jobs and its longest chain.
    for (generator, jobs, chain) in [
        ("generator = 'fork-join', width = 4, depth = 3", 16, 7),
        ("generator = 'reduction-tree', width = 8", 15, 4),
        ("generator = 'mesh', width = 3, depth = 5", 15, 7),
        ("generator = 'butterfly', width = 8", 32, 4),
        ("generator = 'layered', jobs = 9, width = 1", 9, 9),
        ("expression = '(((a+b)*(c+d))-((e+f)*(g+e)))'", 7, 3),
        ("expression = 'a + b*c - d'", 3, 3),
    ] {
        let runs =
            Lab::new(&[("e.toml", &format!("trials = 1\nplatform.nodes = 99\nworkload = {{ {generator} }}"))]).run();
        runs[0].has(&format!("jobs_completed={jobs} makespan_s={chain} workflow_turnaround_mean_s={chain}"));
    }
}

fn replay(workload: &Workload, platform: &Platform, name: &str, args: &[(&str, &str)]) -> Outcome {
    engine::replay(
        Scenario::new(platform, workload),
        &Policies { scheduler: choice(&scheduler::AXIS, name, args), ..Policies::default() },
    )
    .unwrap()
}

fn workload(runtimes: impl Iterator<Item = u64>, edges: Vec<Edge>) -> Workload {
    let jobs = runtimes.map(|secs| Job::new(Time::ZERO, Time::SECOND * secs as i64, 1)).collect();
    Draft { jobs, edges, ..Draft::default() }.finish().unwrap()
}

fn edge(parent: u32, child: u32, bytes: u64) -> Edge {
    Edge { parent: JobId(parent), child: JobId(child), bytes }
}

fn icos_order(workload: &Workload) -> Vec<usize> {
    let outcome = replay(workload, &Platform::new([(1, Node::new(1, 1.0))]).unwrap(), "icos", &[]);
    let mut order: Vec<usize> = (0..outcome.jobs.len()).collect();
    order.sort_by_key(|&job| outcome.jobs[job].start);
    order
}

#[test]
fn icos_keeps_the_most_tasks_eligible_on_reduction_trees() {
    let mut stream = Trial::default().stream(Purpose::Graph, 0);
    for _ in 0..60 {
        // Joins two roots at random until one is left, with the jobs in any order.
        let leaves = 2 + stream.below(7) as u32;
        let (names, mut roots, mut edges) =
            (stream.choose(2 * leaves - 1, 2 * leaves - 1), (0..leaves).collect::<Vec<_>>(), Vec::new());
        for join in leaves..2 * leaves - 1 {
            for _ in 0..2 {
                edges.push(edge(
                    names[roots.swap_remove(stream.below(roots.len() as u64) as usize) as usize],
                    names[join as usize],
                    0,
                ));
            }
            roots.push(join);
        }
        let tree = workload(names.iter().map(|_| 1), edges);
        let needs: Vec<u32> =
            tree.ids().map(|job| tree.graph().parents(job).iter().map(|parent| 1 << parent.job.0).sum()).collect();
        let eligible =
            |done: u32| (0..needs.len()).filter(|&job| done >> job & 1 == 0 && needs[job] & !done == 0).count();
        let mut most = vec![0; needs.len() + 1];
        for done in (0..1u32 << needs.len())
            .filter(|done| (0..needs.len()).all(|job| done >> job & 1 == 0 || needs[job] & !done == 0))
        {
            most[done.count_ones() as usize] = eligible(done).max(most[done.count_ones() as usize]);
        }
        let found = icos_order(&tree).into_iter().scan(0, |done, job| {
            *done |= 1 << job;
            Some(eligible(*done))
        });
        assert_eq!(found.collect::<Vec<_>>(), most[1..]);
    }
}

#[test]
fn icos_takes_the_leftmost_pair_nearest_the_root_and_elsewhere_the_greatest_gain() {
    let tree = workload([1; 15].into_iter(), (0..14).map(|job| edge(job, 8 + job / 2, 0)).collect());
    assert_eq!(icos_order(&tree), [0, 1, 2, 3, 8, 9, 4, 5, 6, 7, 10, 11, 12, 13, 14]);
    let graph = workload([1; 6].into_iter(), vec![edge(1, 3, 0), edge(2, 4, 0), edge(2, 5, 0)]);
    assert_eq!(icos_order(&graph), [2, 1, 0, 4, 5, 3]);
}

fn random_graph(jobs: u32, stream: &mut Stream) -> Workload {
    let pairs = (0..jobs).flat_map(|child| (0..child).map(move |parent| (parent, child)));
    let edges = pairs
        .map(|(parent, child)| edge(parent, child, stream.below(15 * u64::from(jobs))))
        .filter(|edge| edge.bytes < 30)
        .collect();
    workload((0..jobs).map(|_| 6 * (1 + stream.below(10))), edges)
}

fn three_hosts() -> Platform {
    let mut platform = Platform::new([1.0, 2.0, 3.0].map(|speed| (1, Node::new(1, speed)))).unwrap();
    platform.network.local = Some(1.0);
    platform
}

/// The least makespan over every order and every assignment, in seconds.
fn optimum(workload: &Workload, placed: &mut [Option<(usize, u64)>], free: [u64; 3], best: &mut u64) {
    if free.iter().any(|free| free >= best) {
        return;
    }
    let is_ready = |job: &JobId| {
        placed[job.index()].is_none()
            && workload.graph().parents(*job).iter().all(|parent| placed[parent.job.index()].is_some())
    };
    let ready: Vec<JobId> = workload.ids().filter(is_ready).collect();
    if ready.is_empty() {
        *best = free.into_iter().max().unwrap();
    }
    for (job, host) in ready.into_iter().flat_map(|job| (0..3).map(move |host| (job, host))) {
        let arrival = |parent: &gridreplay::model::Link| {
            placed[parent.job.index()].map(|(from, finish)| finish + if from == host { 0 } else { parent.bytes })
        };
        let mut free = free;
        free[host] = workload.graph().parents(job).iter().filter_map(arrival).fold(free[host], u64::max)
            + workload.job(job).runtime.secs() as u64 / (host as u64 + 1);
        placed[job.index()] = Some((host, free[host]));
        optimum(workload, placed, free, best);
        placed[job.index()] = None;
    }
}

/// Run with `--nocapture` for the figures in docs/workflows.md.
#[test]
fn planners_come_near_the_optimum_and_never_below_it() {
    const GRAPHS: usize = 100;
    let (platform, mut stream) = (three_hosts(), Trial::default().stream(Purpose::Graph, 0));
    let planners = [
        ("abifts", &[][..]),
        ("abifts", &[("start", "heft")]),
        ("abifts", &[("iterations", "0")]),
        ("heft", &[]),
        ("cpop", &[]),
    ];
    let mut gaps = [[0.0; GRAPHS]; 5];
    for graph in 0..GRAPHS {
        let (workload, mut best) = (random_graph(7, &mut stream), u64::MAX);
        optimum(&workload, &mut [None; 7], [0; 3], &mut best);
        for (gaps, (name, args)) in gaps.iter_mut().zip(planners) {
            gaps[graph] = 100.0 * (replay(&workload, &platform, name, args).makespan.secs() / best as f64 - 1.0);
        }
    }
    let means = gaps.map(|gaps| gaps.iter().sum::<f64>() / GRAPHS as f64);
    for ((planner, gaps), mean) in planners.iter().zip(gaps).zip(means) {
        let optimal = gaps.iter().filter(|&&gap| gap == 0.0).count();
        println!(
            "{planner:?}: optimal on {optimal}, {mean:.1}% above on average, {:.1}% at worst",
            gaps.into_iter().fold(0.0, f64::max)
        );
        assert!(gaps.iter().all(|&gap| gap >= 0.0));
    }
    assert!(means[0] < 10.0 && means[0] < means[3], "{means:?}");
}

#[test]
fn abifts_from_hefts_plan_is_never_worse() {
    let mut stream = Trial::default().stream(Purpose::Graph, 1);
    for cores in [1, 1, 3, 4].repeat(25) {
        let mut draft = random_graph(30, &mut stream).draft();
        draft.jobs.iter_mut().for_each(|job| job.cores = 1 + stream.below(cores.into()) as u32);
        let (workload, platform) =
            (draft.finish().unwrap(), three_hosts().with_nodes(|_, node| Node { cores, ..node }).unwrap());
        let (abifts, heft) = (
            replay(&workload, &platform, "abifts", &[("start", "heft"), ("iterations", "3")]),
            replay(&workload, &platform, "heft", &[]),
        );
        assert!(
            abifts.makespan <= heft.makespan && abifts.counts.replans == 0,
            "{cores}: {:?} {:?}",
            abifts.makespan,
            heft.makespan
        );
    }
}

#[test]
fn a_chain_a_million_jobs_deep_overflows_no_stack() {
    const JOBS: u32 = 1_000_000;
    let (chain, platform) = (
        workload((0..JOBS).map(|_| 1), (1..JOBS).map(|job| edge(job - 1, job, 0)).collect()),
        Platform::new([(1, Node::new(1, 1.0))]).unwrap(),
    );
    for (name, args) in
        [("fcfs", &[("order", "b-level")][..]), ("icos", &[]), ("cpop", &[]), ("abifts", &[("iterations", "1")])]
    {
        assert_eq!(replay(&chain, &platform, name, args).makespan.secs(), f64::from(JOBS));
    }
    let mut doomed = chain.draft();
    doomed.jobs[0].cores = 2;
    assert_eq!(replay(&doomed.clone().finish().unwrap(), &platform, "heft", &[]).makespan, Time::ZERO);
    doomed.edges.push(edge(JOBS - 1, 0, 0));
    assert_eq!(doomed.finish().unwrap_err().len(), JOBS as usize);
}
