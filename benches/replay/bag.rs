//! The bag of tasks: jobs of 1 to 8,000 s on 100 nodes of 2 cores, about 8% of them interrupted.
//! It draws the numbers that Python's `random.Random(1)` does, as the peers were measured on those.

use rand_mt::Mt;
use std::fmt::Write;
use std::path::Path;
use std::{fs, io};

pub const JOBS: u32 = 1_000_000;
pub const EXPERIMENT: &str =
    "platform = { nodes = 100, cores = 2 }\nworkload.file = 'jobs.csv'\nfailures.file = 'outages.csv'";

/// Gives the generator as the jobs leave it.
pub fn write_jobs(folder: &Path, name: &str, count: u32) -> io::Result<Mt> {
    let mut random = Mt::new_with_key([1]);
    let runtimes = std::iter::repeat_with(|| random.next_u32() >> 19).filter(|&draw| draw < 8000);
    let mut jobs = String::from("id,submit,runtime\n");
    (0..count).zip(runtimes).for_each(|(id, draw)| _ = writeln!(jobs, "{id},0,{}", draw + 1));
    fs::write(folder.join(name), jobs).map(|()| random)
}

pub fn write(folder: &Path, count: u32) -> io::Result<()> {
    let mut random = write_jobs(folder, "jobs.csv", count)?;
    let mut exponential = |mean: f64| {
        let unit = (f64::from(random.next_u32() >> 5) * 67_108_864.0 + f64::from(random.next_u32() >> 6))
            / 9_007_199_254_740_992.0;
        1 + (-libm::log(1.0 - unit) / (1.0 / mean)) as u32
    };
    let mut outages = String::from("node,start,end\n");
    for node in 0..100 {
        let mut now = 0;
        while now < count * 23 {
            let start = now + exponential(50_000.0);
            now = start + exponential(2000.0);
            // The half second keeps most failures off the instant at which a job finishes.
            _ = writeln!(outages, "{node},{start}.5,{now}");
        }
    }
    fs::write(folder.join("outages.csv"), outages)
}
