//! Policies from outside the crate.

use gridreplay::engine::{self, ReplayError};
use gridreplay::experiment::{Catalog, Experiment, Overrides, Plan};
use gridreplay::model::{Job, JobId, Node, NodeId, Outcome, Platform, Scenario, Time, Workload};
use gridreplay::policy::{Count, Param, Policies, Scheduler, Spec, View, scheduler};

/// Hands the newest waiting job to its function, for as long as `is_ready`.
struct Newest {
    waiting: Vec<JobId>,
    is_ready: fn(&View, JobId) -> bool,
    start: fn(&mut View, JobId),
}

impl Scheduler for Newest {
    fn enqueue(&mut self, job: JobId, _: &View) {
        self.waiting.push(job);
    }

    fn pass(&mut self, view: &mut View) {
        while let Some(job) = self.waiting.pop_if(|job| (self.is_ready)(view, *job)) {
            (self.start)(view, job);
        }
    }

    fn clear(&mut self, _: &View) {
        self.waiting.clear();
    }
}

/// Three jobs of 10 s, each as wide as the one node.
macro_rules! replay_with {
    ($is_ready:expr, $start:expr) => {{
        const SPEC: Spec<dyn Scheduler> = Spec {
            name: "newest",
            about: "",
            source: "",
            params: &[],
            flags: &[],
            build: |_, _| Box::new(Newest { waiting: Vec::new(), is_ready: $is_ready, start: $start }),
        };
        replay(&SPEC)
    }};
}

fn replay(spec: &'static Spec<dyn Scheduler>) -> Result<Outcome, ReplayError> {
    let platform = Platform::new([(1, Node::new(2, 1.0))]).unwrap();
    let workload = Workload::independent(vec![Job::new(Time::ZERO, Time::SECOND * 10, 2); 3]);
    let policies = Policies { scheduler: scheduler::AXIS.choose(spec), ..Policies::default() };
    engine::replay(Scenario::new(&platform, &workload), &policies)
}

#[test]
fn a_scheduler_of_one_s_own_decides_the_order() {
    let outcome = replay_with!(|view, job| view.fits(job), |view, job| view.start(job)).unwrap();
    assert_eq!(outcome.jobs.iter().map(|job| job.start.secs()).collect::<Vec<_>>(), [20.0, 10.0, 0.0]);
}

#[test]
fn an_impossible_start_is_an_error() {
    for (result, reason) in [
        (replay_with!(|_, _| true, |view, job| view.start(job)), "it does not fit"),
        (replay_with!(|view, job| view.fits(job), |view, _| view.start(JobId(2))), "it is not waiting"),
        (replay_with!(|_, _| true, |view, _| view.start(JobId(9))), "it is not waiting"),
        (replay_with!(|_, _| true, |view, job| view.start_at(job, NodeId(1))), "does not fit on the node"),
        (replay_with!(|_, _| true, |view, job| _ = view.start_on(job, &[NodeId(7)])), "lacks a node"),
    ] {
        let error = result.unwrap_err();
        assert!(matches!(error, ReplayError::ImpossibleStart { .. }) && error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn a_default_that_its_own_kind_refuses_is_an_error() {
    const DEPTH: Param<Count> = Param { name: "depth", about: "", default: "0", kind: Count(1, 9) };
    const SPEC: Spec<dyn Scheduler> = Spec { name: "own", params: &[&DEPTH], ..*scheduler::AXIS.policies[0] };
    let text = "platform.nodes = 1\nworkload = { jobs = 1, runtime = 1 }\npolicies.scheduler = 'own'";
    let experiment = Experiment { name: "own".into(), text: text.into(), folder: ".".into(), file: None };
    let catalog = Catalog { scheduler: vec![&SPEC], ..Catalog::default() };
    let error = Plan::with_catalog(experiment, Overrides::default(), &catalog).err().unwrap();
    assert_eq!(error.problem, "the default `depth` of the policy `own` is `0`");
}
