//! `gridreplay verify`

use super::Answer;
use super::options::{Inputs, Threads};
use super::progress::Progress;
use crate::error::Result;
use crate::experiment::Catalog;
use crate::results::{Stored, verify};
use std::path::PathBuf;

/// Check stored results against their hashes and a fresh replay; exit 1 on any difference
#[derive(clap::Args)]
pub struct Args {
    /// A result folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    threads: Threads,
}

pub fn run(args: &Args) -> Result<Answer> {
    let (stored, threads) = (args.inputs.of(Stored::open(&args.folder)?), args.threads.count());
    let mut progress = Progress::new(threads);
    let mut faults = verify(&stored, &Catalog::default(), threads, |done, total| progress.advance(done, total))?;
    if !faults.is_empty() && stored.gridreplay != env!("CARGO_PKG_VERSION") {
        faults.push(format!(
            "gridreplay {} wrote these results; see CHANGELOG.md for what differs since",
            stored.gridreplay
        ));
    }
    Ok(Answer::of_check(
        &faults,
        "Verified: the inputs and the tables are unchanged, and a replay gives the same tables",
    ))
}
