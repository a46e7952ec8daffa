//! Machines whose true means are known, and the intervals that single logs of them give.

use gridreplay::experiment::{Experiment, Overrides, Plan};
use gridreplay::model::{Figures, Metric, Purpose, Trial};
use gridreplay::results::{Estimate, summarise};
use gridreplay::sweep::{Detail, sweep};
use std::path::Path;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Nodes that fail at random, their jobs, and two fixed intervals.
pub struct Machine {
    pub name: &'static str,
    nodes: u32,
    mtbf: f64,
    /// Of the Weibull distribution of its up times. At 1 it is exponential, and below that failures cluster.
    shape: f64,
    repair: f64,
    /// The experiment, less its failures.
    text: &'static str,
    /// Whether the log is of these very nodes. Otherwise they draw from it.
    by_name: bool,
}

/// It meets about 6 failures.
pub const ONE_JOB: Machine = Machine {
    name: "one job",
    nodes: 1,
    mtbf: 7200.0,
    shape: 1.0,
    repair: 300.0,
    text: "platform.nodes = 1\nworkload = { jobs = 1, runtime = 36000 }\ncheckpointing = { cost = 60, restart = 120 }
        policies.checkpoint = { name = 'fixed', interval = [3600, 1800] }",
    by_name: true,
};

/// About 50 failures, while all nodes are busy.
pub const BATCH: Machine = Machine {
    name: "full batch",
    nodes: 16,
    mtbf: 86_400.0,
    shape: 1.0,
    repair: 1800.0,
    text: "platform.nodes = 16\nworkload = { jobs = 32, runtime = '8h', cores = 4 }\ncheckpointing.cost = '2m'
        policies.checkpoint = { name = 'fixed', interval = ['2h', '30m'] }",
    by_name: false,
};

/// About 130 failures. Most of the nodes are idle, so it matters which fail, and the jobs are random too.
pub const STREAM: Machine = Machine {
    name: "light stream",
    nodes: 32,
    mtbf: 172_800.0,
    shape: 1.0,
    repair: 3600.0,
    text: "platform.nodes = 32\ncheckpointing.cost = '2m'\npolicies.scheduler = 'easy'
        workload = { jobs = 60, max_cores = 8, runtime = { distribution = 'exponential', mean = '8h' }, interarrival = '3h' }
        policies.checkpoint = { name = 'fixed', interval = ['4h', '1h'] }",
    by_name: true,
};

/// The same batch, on nodes whose failures come in spells, as real ones do.
pub const SPELLS: Machine = Machine { name: "batch, Weibull 0.5", shape: 0.5, ..BATCH };

/// Waste and makespan at the shorter interval, and its change in waste from the longer.
pub type Three<T> = [T; 3];

impl Machine {
    /// From the process itself.
    pub fn synthetic(&self, seed: u64, trials: u32) -> Result<Three<Estimate>> {
        let Machine { mtbf, shape, repair, .. } = self;
        let failures =
            format!("uptime = {{ distribution = 'weibull', shape = {shape}, mean = {mtbf} }}, downtime = {repair}");
        self.estimates(Path::new("."), &failures, seed, trials)
    }

    /// The same, over so many trials that its own error is slight.
    pub fn truth(&self) -> Result<Three<f64>> {
        Ok(self.synthetic(1 << 32, 40_000)?.map(|estimate| estimate.mean))
    }

    /// How the estimates fare over so many independent `logs`, each of about `failures`.
    pub fn study(&self, truth: Three<f64>, failures: u32, trials: u32, logs: u64) -> Result<Three<Quality>> {
        let all: Vec<_> = (0..logs).map(|seed| self.logged(failures, seed, trials)).collect::<Result<_>>()?;
        Ok([0, 1, 2].map(|at| Quality::of(&all.iter().map(|three| three[at]).collect::<Vec<_>>(), truth[at])))
    }

    fn logged(&self, failures: u32, seed: u64, trials: u32) -> Result<Three<Estimate>> {
        let span = f64::from(failures) * (self.mtbf + self.repair) / f64::from(self.nodes);
        let mut stream = Trial::new(seed, 0).stream(Purpose::Jitter, failures);
        let scale = self.mtbf / libm::tgamma(1.0 + 1.0 / self.shape);
        let mut uptime = || scale * libm::pow(stream.exponential(), 1.0 / self.shape);
        let mut log = "node,start,end\n".to_owned();
        for node in 0..self.nodes {
            // The machine has been running for long before its log begins.
            let mut time = uptime() - 100.0 * self.mtbf;
            while time < span {
                if time >= 0.0 {
                    log += &format!("{node},{time},{}\n", time + self.repair);
                }
                time += self.repair + uptime();
            }
        }
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("log.csv"), log)?;
        let map = if self.by_name { "name" } else { "draw" };
        let settings =
            format!("file = 'log.csv', repeat = true, from = 0, to = {span}, map = '{map}', nodes = {}", self.nodes);
        self.estimates(folder.path(), &settings, seed, trials)
    }

    fn estimates(&self, folder: &Path, failures: &str, seed: u64, trials: u32) -> Result<Three<Estimate>> {
        let text = format!("{}\nfailures = {{ {failures} }}", self.text);
        let experiment = Experiment { name: self.name.into(), text, folder: folder.into(), file: None };
        let plan = Plan::new(experiment, Overrides { seed: Some(seed), trials: Some(trials), current: None })?;
        let mut runs = Vec::new();
        sweep(&plan, std::thread::available_parallelism()?.into(), Detail::Runs, |run| {
            runs.push(Figures::of(&run.metrics));
            Ok(())
        })?;
        let row = &summarise(&plan, &runs)[1];
        match [row.mean(&Metric::WASTE), row.mean(&Metric::MAKESPAN), row.change(&Metric::WASTE)] {
            [Some(waste), Some(makespan), Some(change)] => Ok([waste, makespan, change]),
            _ => Err("an estimate has no value".into()),
        }
    }
}

#[derive(Debug)]
pub struct Quality {
    /// The share of the intervals that hold the truth.
    pub coverage: f64,
    /// Their mean half-width, over 1.96 standard deviations of the estimates.
    pub width: f64,
}

impl Quality {
    pub fn of(estimates: &[Estimate], truth: f64) -> Quality {
        let mean = |value: &dyn Fn(&Estimate) -> f64| estimates.iter().map(value).sum::<f64>() / estimates.len() as f64;
        let centre = mean(&|one| one.mean);
        let deviation = mean(&|one| (one.mean - centre) * (one.mean - centre)).sqrt();
        Quality {
            coverage: mean(&|one| f64::from((one.mean - truth).abs() <= one.ci95.unwrap_or(0.0))),
            width: mean(&|one| one.ci95.unwrap_or(0.0)) / (1.96 * deviation),
        }
    }
}
