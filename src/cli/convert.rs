//! `gridreplay convert`

use super::input::{Input, Trace};
use super::output::Output;
use crate::error::Result;
use crate::trace::export;

/// Write any trace as a native table that replays the same, or a workload as SWF
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    output: Output,

    /// How many nodes a failure log covers, healthy ones included, to keep in the table
    #[arg(long, alias = "failure-nodes", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    nodes: Option<u32>,

    #[command(flatten)]
    input: Input,
}

pub fn run(Args { input, output, nodes }: &Args) -> Result<String> {
    match input.read()? {
        Trace::Workload(file) => output.workload(&file),
        Trace::Failures(file) => output.table(export::outages(&file, *nodes)),
        Trace::Platform(_, platform, rows) => output.table(export::nodes(&platform, &rows)),
        Trace::Load(_, load) => output.table(export::load(&load)),
    }
}
