//! `gridreplay diff`

use super::Answer;
use super::values::share;
use crate::error::Result;
use crate::results::Stored;
use crate::results::compare::differences;
use std::path::PathBuf;

/// Compare the tables of two result folders; exit 1 on a difference
#[derive(clap::Args)]
pub struct Args {
    /// A result folder
    a: PathBuf,

    /// Another
    b: PathBuf,

    /// How far two numbers may be apart, as a share of the larger: 0.001 or 0.1%
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = share)]
    tolerance: f64,
}

pub fn run(args: &Args) -> Result<Answer> {
    let lines = differences(&Stored::open(&args.a)?, &Stored::open(&args.b)?, args.tolerance)?;
    Ok(Answer::of_check(
        &lines,
        if args.tolerance > 0.0 { "The tables agree within the tolerance" } else { "The tables are the same" },
    ))
}
