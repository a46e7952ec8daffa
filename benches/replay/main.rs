//! `cargo bench [-- GROUP...]`: each figure of docs/performance.md, and whether it is within its limit.

mod bag;
mod commands;
mod peers;
mod timing;

use gridreplay::model::Metric;
use gridreplay::sweep::{Detail, sweep};
use gridreplay::trace::{Source, read_jobs};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use timing::{Result, fastest, peak_bytes, per_job, plan, process, replay};

const YEARLY_FAILURES: &str = "failures.uptime = { distribution = 'exponential', mean = '1y' }";
const HOURS: &str = "runtime = { distribution = 'exponential', mean = '1h' }";

struct Bench<'a> {
    /// It holds the bag of a million jobs.
    folder: &'a Path,
    /// The floor's seconds a job.
    floor: f64,
    /// The makespan and the interruptions that the floor found.
    answer: (f64, f64),
}

fn main() -> Result<()> {
    commands::verify_golden_results()?;
    let folder = tempfile::tempdir()?;
    bag::write(folder.path(), bag::JOBS)?;
    let floor = peers::run("floor", &[], folder.path())?.ok_or("the floor needs a C++ compiler called c++")?;
    let bench = Bench { folder: folder.path(), floor: floor.seconds / f64::from(bag::JOBS), answer: floor.figures };
    println!("floor: {:.0} ns a job", bench.floor * 1e9);

    let asked: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wants = |group: &str| asked.is_empty() || asked.iter().any(|word| word == group);
    wants("bag").then(|| bench.bag()).transpose()?;
    wants("logs").then(|| bench.logs()).transpose()?;
    wants("sacct").then(|| bench.sacct()).transpose()?;
    wants("site").then(|| bench.site()).transpose()?;
    wants("training").then(|| bench.training()).transpose()?;
    wants("policies").then(|| bench.policies()).transpose()?;
    wants("scale").then(|| bench.scale()).transpose()?;
    wants("memory").then(|| bench.memory()).transpose()?;
    wants("growth").then(|| bench.growth()).transpose()?;
    wants("papers").then(commands::papers).transpose()?;
    wants("tables").then(|| commands::tables(folder.path())).transpose()?;
    // These take minutes or hours, so they run only when they are named.
    let names = |group: &str| asked.iter().any(|word| word == group);
    names("year").then(commands::year).transpose()?;
    names("build").then(commands::build).transpose()?;
    Ok(())
}

fn shared() -> PathBuf {
    std::env::var_os("GRIDREPLAY_SHARED")
        .map_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared").into(), PathBuf::from)
}

/// A large, busy Slurm site with this many jobs.
fn make_site(jobs: u32) -> Result<Option<TempDir>> {
    let script = shared().join("bench/make_site.py");
    let site = tempfile::tempdir()?;
    if !script.exists() {
        println!("The Slurm site is left out: set GRIDREPLAY_SHARED");
        return Ok(None);
    }
    let status = Command::new("python3").arg(script).arg(jobs.to_string()).arg(site.path()).status()?;
    if status.success() { Ok(Some(site)) } else { Err("make_site.py failed".into()) }
}

fn show(name: &str, figure: f64, unit: &str, target: &str) {
    println!("{name:<52}{figure:>9.2} {unit:<14}{target}");
}

fn at_most(name: &str, figure: f64, unit: &str, limit: f64) {
    show(name, figure, unit, &format!("at most {limit}: {}", if figure <= limit { "met" } else { "MISSED" }));
}

fn cluster(nodes: u32, jobs: &str) -> String {
    format!("platform.nodes = {nodes}\nworkload = {{ jobs = {jobs}, {HOURS} }}\n{YEARLY_FAILURES}")
}

impl Bench<'_> {
    fn bag(&self) -> Result<()> {
        let ours = |folder: &Path, answer: (f64, f64)| -> Result<f64> {
            let (time, metrics) = replay(&plan(bag::EXPERIMENT, folder, 2)?, 1)?;
            let interruptions = Metric::named("interruptions").and_then(|metric| metric.of(&metrics));
            assert_eq!(Metric::MAKESPAN.of(&metrics).zip(interruptions), Some(answer));
            Ok(time / 2.0)
        };
        let floors = |time: f64| time / f64::from(bag::JOBS) / self.floor;
        at_most("bag of 1,000,000 jobs with failures", floors(ours(self.folder, self.answer)?), "x floor", 2.0);
        let (time, _) = fastest(|| Ok(read_jobs(&Source::open(&self.folder.join("jobs.csv"))?)?))?;
        at_most("reading its CSV", floors(time), "x floor", 5.0);

        // SimGrid 3.32 slows down faster than the bag grows, so a smaller one is fairer to it.
        let small = tempfile::tempdir()?;
        bag::write(small.path(), bag::JOBS / 10)?;
        match peers::run("simgrid", &["-lsimgrid"], small.path())? {
            Some(simgrid) => show(
                "SimGrid on 100,000, same makespan",
                simgrid.seconds / ours(small.path(), simgrid.figures)?,
                "x ours",
                "",
            ),
            None => println!("SimGrid is left out: install it (Debian: libsimgrid-dev)"),
        }
        Ok(())
    }

    fn logs(&self) -> Result<()> {
        let shared = shared();
        let folder = shared.join("traces/swf");
        let Ok(entries) = fs::read_dir(&folder) else {
            println!("The real logs are left out: set GRIDREPLAY_SHARED");
            return Ok(());
        };
        let daly = format!("{YEARLY_FAILURES}\npolicies = {{ scheduler = 'easy', checkpoint = 'daly' }}");
        let kth = per_job(&format!("workload.file = 'KTH-SP2-1996-2.1-cln.swf.gz'\n{daly}"), &folder, 10)?;
        at_most("KTH, easy and daly", kth / self.floor, "x floor", 10.0);
        let curie = "workload.file = 'CEA-Curie-2011-2.1-cln.swf.gz'\nplatform = { nodes = 5832, cores = 16 }";
        at_most(
            "Curie, easy and daly",
            per_job(&format!("{curie}\n{daly}"), &folder, 2)? / self.floor,
            "x floor",
            20.0,
        );
        let heft = process(&shared.join("cases/heft-10000/experiment.toml"), 1)?;
        at_most("heft on 10,000 tasks, whole process", heft / 1e4 / self.floor, "x floor", 200.0);
        let mut logs: Vec<_> =
            entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        logs.sort();
        for log in logs {
            let time = |scheduler| {
                per_job(&format!("workload.file = '{log}'\npolicies.scheduler = '{scheduler}'"), &folder, 1)
            };
            at_most(&format!("conservative on {log}"), time("conservative")? / time("easy")?, "x easy", 10.0);
        }
        Ok(())
    }

    /// A year of a large site's accounting.
    fn sacct(&self) -> Result<()> {
        const ROWS: u32 = 2_000_000;
        let Some(site) = make_site(ROWS)? else { return Ok(()) };
        let read = || plan("platform.nodes = 4500\nworkload.file = 'jobs.psv'", site.path(), 1).map(drop);
        let (peak, ()) = peak_bytes(read)?;
        at_most("reading 2,000,000 rows of sacct", fastest(read)?.0 / f64::from(ROWS) / self.floor, "x floor", 50.0);
        at_most("  its peak memory", peak / f64::from(ROWS), "bytes a row", 400.0);
        Ok(())
    }

    /// Jobs that state their nodes, GPUs and partitions.
    fn site(&self) -> Result<()> {
        const SITE: &str = "platform.file = 'sinfo.txt'\nworkload.file = 'jobs.psv'\nfailures.file = 'events.psv'\n\
            policies = { scheduler = 'easy', checkpoint = 'daly' }";
        let Some(site) = make_site(200_000)? else { return Ok(()) };
        at_most("200,000 jobs of a site, easy and daly", per_job(SITE, site.path(), 1)? / self.floor, "x floor", 200.0);
        let queued = |jobs: u32| {
            per_job(&format!("workload.first = {jobs}\nworkload.load_scale = 1000\n{SITE}"), site.path(), 1)
        };
        at_most("  all queued at once", 10.0 * queued(200_000)? / queued(20_000)?, "x 20,000", 15.0);
        let twin =
            |settings: &str| per_job(&format!("site = '.'\npolicies.checkpoint = 'daly'\n{settings}"), site.path(), 1);
        let usual = twin("")?;
        at_most("  under the site's own rules", usual / self.floor, "x floor", 300.0);
        let faster = twin("slurm = { bf_interval = 3, sched_interval = 6 }")?;
        show("  with timers ten times as fast", faster / usual, "x the usual", "");
        Ok(())
    }

    /// One job on nearly all of a large machine.
    fn training(&self) -> Result<()> {
        const JOB: &str = "platform.nodes = 4360\nworkload = { jobs = 1, cores = 4096, runtime = '256d' }
            failures.uptime = { distribution = 'exponential', mean = '100d' }\nfailures.downtime = '8h'
            checkpointing = { cost = '1m', local = { cost = '2s', survives = 0.85 } }";
        let per_failure = |policies: &str| -> Result<f64> {
            let (time, metrics) = replay(&plan(&format!("{JOB}\n[policies]\n{policies}"), self.folder, 4)?, 1)?;
            let failures = Metric::MAKESPAN.of(&metrics).ok_or("no makespan")? / 86_400.0 * 4360.0 / 100.0;
            Ok(time / 4.0 / failures / self.floor)
        };
        show(
            "256 days on 4,096 nodes, a failure",
            per_failure("scheduler = 'easy'\ncheckpoint = 'daly'")?,
            "x floor",
            "",
        );
        let levers = "scheduler = { name = 'easy', spares = 64 }\ncheckpoint = 'two-level'\nhealth = 'quarantine'";
        at_most("  with spares, two levels and quarantine", per_failure(levers)?, "x floor", 100.0);
        Ok(())
    }

    fn policies(&self) -> Result<()> {
        let time = |text: &str| per_job(text, self.folder, 1);
        for scheduler in ["fcfs", "easy", "conservative", "priority", "available-cpu", "random", "icos"] {
            let queued = |jobs| {
                time(&format!(
                    "platform.nodes = 256\nworkload = {{ jobs = {jobs}, max_cores = 128, {HOURS} }}\npolicies.scheduler = '{scheduler}'"
                ))
            };
            at_most(
                &format!("{scheduler}, 50,000 jobs queued at once"),
                10.0 * queued(50_000)? / queued(5000)?,
                "x 5,000",
                15.0,
            );
        }
        let year_long = |checkpoint| {
            time(&format!(
                "platform.nodes = 100\nworkload = {{ jobs = 100000, runtime = '1y' }}\npolicies.checkpoint = {checkpoint}"
            ))
        };
        show(
            "year-long jobs, a checkpoint every second",
            year_long("{ name = 'fixed', interval = 1 }")? / year_long("'none'")?,
            "x none",
            "",
        );
        let aco = "platform = { nodes = 3050, cores = 2, speed = 50 }
            workload = { jobs = 3000, runtime = 200000 }
            failures = { uptime = { distribution = 'exponential', mean = '4h' }, downtime = '10m' }
            policies = { scheduler = 'aco', checkpoint = 'failure-rate', storage = 'replicated' }";
        show("aco, 3,000 jobs on 3,050 nodes", time(aco)? / self.floor, "x floor", "");
        let abifts = format!(
            "platform = {{ nodes = 32, max_speed = 8, bandwidth = 1e6 }}
            workload = {{ generator = 'layered', jobs = 1000, parents = 5, edge_bytes = 5e7, {HOURS} }}
            policies.scheduler = {{ name = 'abifts', iterations = 10 }}"
        );
        show("abifts, ten rounds on 1,000 tasks", time(&abifts)? / self.floor, "x floor", "");
        Ok(())
    }

    /// Ten times the jobs, for the schedulers that plan or rank.
    fn growth(&self) -> Result<()> {
        const FAILING: &str = "failures = { uptime = { distribution = 'exponential', mean = '10d' }, downtime = '1h' }";
        let experiment = |nodes: u32, jobs: u32, workload: &str, more: &str| {
            format!(
                "platform = {{ nodes = {nodes}, max_speed = 4, bandwidth = 1e6 }}\nworkload = {{ jobs = {jobs}, {workload} {HOURS} }}\n{more}"
            )
        };
        let growth = |name: &str, jobs: u32, of: &dyn Fn(u32) -> String| -> Result<()> {
            let ratio = 10.0 * per_job(&of(10 * jobs), self.folder, 1)? / per_job(&of(jobs), self.folder, 1)?;
            at_most(&format!("{name}, {} jobs", 10 * jobs), ratio, "x a tenth", 15.0);
            Ok(())
        };
        for planner in ["heft", "cpop"] {
            let more = format!("{FAILING}\npolicies.scheduler = '{planner}'");
            let dag = |jobs| experiment(32, jobs, "generator = 'layered', edge_bytes = 5e7,", &more);
            growth(&format!("{planner} on a DAG under failures"), 2000, &dag)?;
        }
        let abifts = "policies.scheduler = 'abifts'";
        growth("abifts on a bag under failures", 1000, &|jobs| {
            experiment(32, jobs, "", &format!("{FAILING}\n{abifts}"))
        })?;
        growth("abifts on a stream that backs up", 100, &|jobs| experiment(32, jobs, "interarrival = 40,", abifts))?;
        let copies = "policies = { scheduler = 'available-cpu', replication = 'fixed' }";
        growth("available-cpu with copies", 2000, &|jobs| experiment(jobs / 2, jobs, "", copies))
    }

    fn scale(&self) -> Result<()> {
        for nodes in [1, 10, 100, 1000] {
            show(
                &format!("200,000 generated jobs, {nodes} nodes"),
                per_job(&cluster(nodes, "200000"), self.folder, 1)? / self.floor,
                "x floor",
                "",
            );
        }
        let tenth = per_job(&cluster(10_000, "1000000"), self.folder, 1)?;
        at_most(
            "10,000,000 jobs on 100,000 nodes, each",
            per_job(&cluster(100_000, "10000000"), self.folder, 1)? / tenth,
            "x a tenth",
            1.5,
        );
        let tiny = self.folder.join("tiny.toml");
        fs::write(&tiny, cluster(2, "4"))?;
        at_most("100,000 tiny runs, whole process", process(&tiny, 100_000)? / process(&tiny, 5000)?, "x 5,000", 20.0);
        for (name, jobs) in [("equal runs", "100000"), ("runs a hundredfold apart", "[1000, 100000]")] {
            let plan = plan(&cluster(100, jobs), self.folder, 20)?;
            let gain = replay(&plan, 1)?.0 / replay(&plan, 2)?.0;
            show(
                &format!("two threads, {name}"),
                gain,
                "x one",
                if gain >= 1.8 { "at least 1.8: met" } else { "at least 1.8: MISSED" },
            );
        }
        Ok(())
    }

    /// Threads share the jobs of a file. Generated ones differ by trial, so each thread has its own.
    fn memory(&self) -> Result<()> {
        bag::write_jobs(self.folder, "large.csv", 10_000_000)?;
        let read = format!("platform.nodes = 100000\nworkload.file = 'large.csv'\n{YEARLY_FAILURES}");
        for (name, text) in [("generated", cluster(100_000, "10000000")), ("read from CSV", read)] {
            let (reading, plan) = peak_bytes(|| plan(&text, self.folder, 2))?;
            let peak = |threads| peak_bytes(|| sweep(&plan, threads, Detail::Runs, |_| Ok(())).map_err(Into::into));
            let one = peak(1)?.0;
            let two = peak(2)?.0;
            at_most(&format!("peak memory, 10,000,000 jobs {name}"), reading.max(one) / 1e7, "bytes a job", 150.0);
            at_most("  and for each further thread", (two - one) / 1e7, "bytes a job", 60.0);
        }
        Ok(())
    }
}
