//! Small Slurm sites, for the tests of their rules and their files.

use crate::support::Lab;

/// Timers that hold nothing up, so that a case shows one rule alone. A later line replaces it.
pub const PROMPT: &str = "SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1,bf_resolution=1";

/// The header of `jobs.psv`, whose times are seconds after [`EPOCH`] until [`sacct`] has been through them.
const SACCT: &str = "JobID|Submit|Start|End|Timelimit|State|NNodes|NCPUS|NodeList";

/// With no jitter, so that a case has one trial.
const EXPERIMENT: &str = "site = 'site'\nworkload.jitter = 0\n";

pub const EPOCH: u32 = 1_735_689_600;

/// `e.toml` replays `jobs`, a native table, at a site with this `slurm.conf`.
pub fn site(conf: &str, jobs: &str) -> Lab {
    Lab::with(EXPERIMENT, jobs, "").and("site/slurm.conf", &format!("{PROMPT}\n{conf}"))
}

/// The same with the site's own `jobs.psv`, of these `rows`.
pub fn logged_site(conf: &str, rows: &str) -> Lab {
    let lab = Lab::new(&[("e.toml", EXPERIMENT), ("site/jobs.psv", &sacct(rows))]);
    lab.and("site/slurm.conf", &format!("{PROMPT}\n{conf}"))
}

/// `count` nodes of `cores` each, in one partition called `all`.
pub fn nodes(count: u32, cores: u32) -> String {
    format!("NodeName=n[1-{count}] CPUs={cores}\nPartitionName=all Nodes=ALL Default=YES\n")
}

fn sacct(rows: &str) -> String {
    let row = |row: &str| {
        let mut cells: Vec<String> = row.trim().split('|').map(String::from).collect();
        for time in &mut cells[1..4] {
            *time = time.parse().map_or(time.clone(), |secs: u32| (EPOCH + secs).to_string());
        }
        cells.join("|") + "\n"
    };
    format!("{SACCT}\n{}", rows.lines().map(row).collect::<String>())
}

impl Lab {
    /// Adds lines to `e.toml`.
    pub fn setting(self, lines: &str) -> Lab {
        self.write("e.toml", format!("{}{lines}\n", self.text("e.toml")));
        self
    }

    /// Runs, and gives each job's first start.
    #[track_caller]
    pub fn starts(&self) -> Vec<f64> {
        self.run();
        self.jobs("start_s")
    }
}
