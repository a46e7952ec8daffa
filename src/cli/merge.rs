//! `gridreplay merge`

use super::options::Inputs;
use super::run::conclude;
use crate::error::{Error, Result};
use crate::results::{Results, Stored};
use crate::study;
use std::path::PathBuf;

/// Join the shards of a sweep into its tables, or name those that are missing
#[derive(clap::Args)]
pub struct Args {
    /// The folder that the shards were given as --out
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    #[command(flatten)]
    inputs: Inputs,

    /// Has no effect, as nothing is replayed
    #[arg(long = "threads", value_name = "N", hide = true)]
    _threads: Option<u16>,
}

pub fn run(Args { folder, inputs, .. }: &Args) -> Result<String> {
    let Some(stored) = study::unfinished(folder)?.map(|stored| inputs.of(stored)) else {
        return Stored::open(folder)
            .map(|_| format!("Nothing to merge: the results in {} are whole\n", folder.display()));
    };
    let plan = stored.plan()?.map_err(|changes| {
        Error::new(
            format!("since the shards ran, {}", changes.join("; ")),
            "restore the inputs, say where they are with --inputs, or run every shard again",
        )
        .within(folder)
    })?;
    let output = stored.output();
    let results = Results::new(&plan, &output)?;
    Ok(conclude(&plan, &output, &results.merge()?))
}
