//! `gridreplay verify`

use super::Answer;
use super::options::{Inputs, Threads};
use super::progress::watch;
use crate::error::Result;
use crate::results::Stored;
use crate::study::verify;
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
    let stored = args.inputs.of(Stored::open(&args.folder)?);
    let threads = args.threads.count();
    let faults = watch(threads, |advance| verify(&stored, threads, advance))?;
    let replay = match stored.earlier_release() {
        Some(version) => format!("the same runs. The summary's ranks and intervals are by gridreplay {version}"),
        None => "the same tables".into(),
    };
    Ok(Answer::of_check(
        &faults,
        &format!("Verified: the inputs and the tables are unchanged, and a replay gives {replay}"),
    ))
}
