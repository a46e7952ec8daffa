//! How often a 95% interval from one failure log holds the truth, and how wide it is:
//! `cargo run --release --example coverage`. It prints the table in docs/statistics.md.

mod study;

use study::{BATCH, ONE_JOB, Result, SPELLS, STREAM};

const LOGS: u64 = 1000;

fn main() -> Result<()> {
    for machine in [ONE_JOB, BATCH, SPELLS, STREAM] {
        let truth = machine.truth()?;
        for failures in [30, 150, 1000] {
            for trials in [20, 200] {
                let qualities = machine.study(truth, failures, trials, LOGS)?;
                let cells = qualities.map(|one| format!(" {:.1}% | {:.2} |", 100.0 * one.coverage, one.width));
                println!("| {} | {failures} | {trials} |{}", machine.name, cells.concat());
            }
        }
    }
    Ok(())
}
