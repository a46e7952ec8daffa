//! Sweeps a checkpoint policy of your own beside the built-in ones: `cargo run --example own_policy`.

use gridreplay::experiment::{Catalog, Experiment, Overrides, Plan};
use gridreplay::model::{Metric, Time};
use gridreplay::policy::{Checkpointer, Kind, Outlook, Param, Spec};
use gridreplay::results::{Output, Results};

const EXPERIMENT: &str = r#"
platform.nodes = 64
workload = { jobs = 200, runtime = { distribution = "exponential", mean = "12h" }, max_cores = 32 }
failures = { uptime = { distribution = "exponential", mean = "20d" }, downtime = "1h" }
policies.checkpoint = ["none", "daly", { name = "share-of-mtbf", share = [0.01, 0.05, 0.25] }]
"#;

const SHARE: Param =
    Param { name: "share", about: "Of the job's MTBF", kind: Kind::Number(0.001, 1.0), default: "0.1" };

const SHARE_OF_MTBF: Spec<dyn Checkpointer> = Spec {
    name: "share-of-mtbf",
    about: "Saves after a fixed share of the job's mean time between failures.",
    source: "",
    params: &[SHARE],
    flags: &[],
    build: |args, _| Box::new(ShareOfMtbf(args.get(&SHARE).number)),
};

struct ShareOfMtbf(f64);

impl Checkpointer for ShareOfMtbf {
    fn interval(&self, attempt: &Outlook) -> Option<Time> {
        Some(Time::from_secs(self.0 * attempt.mtbf()?))
    }
}

fn main() -> gridreplay::error::Result<()> {
    let catalog = Catalog { checkpoint: vec![&SHARE_OF_MTBF], ..Catalog::default() };
    let experiment = Experiment { name: "own-policy".into(), text: EXPERIMENT.into(), folder: ".".into(), file: None };
    let plan = Plan::with_catalog(experiment, Overrides::default(), &catalog)?;

    let output = Output::new("output/own-policy");
    let written = Results::new(&plan, &output)?.run(2, |_done, _total| {})?;
    for (index, row) in written.summary.iter().enumerate() {
        let (label, waste) = (plan.combination(index).1.checkpoint.label(), row.mean(&Metric::WASTE));
        println!(
            "{}  {label:28} {:6.0} core-hours wasted",
            row.rank.unwrap_or(0),
            waste.map_or(0.0, |waste| waste.mean / 3600.0)
        );
    }
    Ok(())
}
