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

    #[command(flatten)]
    input: Input,
}

pub fn run(Args { input, output }: &Args) -> Result<String> {
    match input.read_with_notes()? {
        Trace::Workload(file) => output.workload(&file),
        Trace::Failures(file) => output.table(export::outages(&file, input.nodes)),
        Trace::Platform(_, file, rows) => output.table(export::nodes(&file, &rows)),
        Trace::Load(_, load) => output.table(export::load(&load)),
    }
}
