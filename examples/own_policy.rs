//! Sweeps a checkpoint policy and a scheduler of your own beside the built-in ones: `cargo run --example own_policy`.

use gridreplay::experiment::{Catalog, Experiment, Overrides, Plan};
use gridreplay::model::{JobId, Metric, Time};
use gridreplay::policy::{Checkpointer, Number, Outlook, Param, Scheduler, Spec, View};
use gridreplay::results::{Output, Results};
use std::collections::BTreeSet;

const EXPERIMENT: &str = r#"
platform.nodes = 64
workload = { jobs = 200, runtime = { distribution = "exponential", mean = "12h" }, max_cores = 32 }
failures = { uptime = { distribution = "exponential", mean = "20d" }, downtime = "1h" }
policies.scheduler = ["easy", "narrowest-first"]
policies.checkpoint = ["none", "daly", { name = "share-of-mtbf", share = [0.01, 0.05, 0.25] }]
"#;

const SHARE: Param<Number> =
    Param { name: "share", about: "Of the job's MTBF", kind: Number(0.001, 1.0), default: "0.1" };

const SHARE_OF_MTBF: Spec<dyn Checkpointer> = Spec {
    name: "share-of-mtbf",
    about: "Saves after a fixed share of the job's mean time between failures.",
    source: "",
    params: &[&SHARE],
    flags: &[],
    build: |args, _| Box::new(ShareOfMtbf(args.get(&SHARE))),
};

struct ShareOfMtbf(f64);

impl Checkpointer for ShareOfMtbf {
    fn interval(&self, attempt: &Outlook) -> Option<Time> {
        Some(Time::from_secs(self.0 * attempt.mtbf()?))
    }
}

const NARROWEST_FIRST: Spec<dyn Scheduler> = Spec {
    name: "narrowest-first",
    about: "Starts every waiting job that fits, the narrowest first.",
    source: "",
    params: &[],
    flags: &[],
    build: |_, _| Box::new(NarrowestFirst(BTreeSet::new())),
};

/// The waiting jobs, by their cores.
struct NarrowestFirst(BTreeSet<(u32, JobId)>);

impl Scheduler for NarrowestFirst {
    fn enqueue(&mut self, job: JobId, view: &View) {
        self.0.insert((view.width(job), job));
    }

    fn pass(&mut self, view: &mut View) {
        self.0.retain(|&(_, job)| {
            // Starting a job that does not fit would end the run with an error.
            let fits = view.fits(job);
            if fits {
                view.start(job);
            }
            !fits
        });
    }

    fn clear(&mut self, _: &View) {
        self.0.clear();
    }
}

fn main() -> gridreplay::error::Result<()> {
    let catalog = Catalog { scheduler: vec![&NARROWEST_FIRST], checkpoint: vec![&SHARE_OF_MTBF], ..Catalog::default() };
    let experiment = Experiment { name: "own-policy".into(), text: EXPERIMENT.into(), folder: ".".into(), file: None };
    let plan = Plan::with_catalog(experiment, Overrides::default(), &catalog)?;

    let output = Output::new("output/own-policy");
    let written = Results::new(&plan, &output)?.run(2, |_done, _total| {})?;
    for (index, row) in written.summary.iter().enumerate() {
        let policies = plan.combination(index).1;
        let waste = row.mean(&Metric::WASTE);
        let label = format!("{} with {}", policies.scheduler.label(), policies.checkpoint.label());
        println!(
            "{}  {label:50} {:6.0} core-hours wasted",
            row.rank.unwrap_or(0),
            waste.map_or(0.0, |waste| waste.mean / 3600.0)
        );
    }
    Ok(())
}
