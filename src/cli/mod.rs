//! The commands. All printing happens here.

mod convert;
mod fit;
mod flags;
mod generate;
mod init;
mod input;
mod inspect;
mod layout;
mod output;
mod overview;
mod policies;
mod progress;
mod ranking;
mod run;

use crate::error::{Error, Result};
use clap::Parser;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

/// Replay cluster workloads and failures through scheduling and fault-tolerance policies
#[derive(Parser)]
#[command(version, after_help = "To begin: gridreplay init && gridreplay run experiment.toml")]
enum Command {
    Run(Box<run::Args>),
    Init(init::Args),
    Policies(policies::Args),
    Inspect(inspect::Args),
    Convert(convert::Args),
    Generate(Box<generate::Args>),
    Fit(fit::Args),
}

pub fn main() -> ExitCode {
    // A library's panic on a damaged file is caught and reported as an error; its own text would only alarm.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|at| at.file().contains("polars")) {
            report_panic(panic);
        }
    }));
    let output = match Command::parse() {
        Command::Run(args) => run::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Convert(args) => convert::run(&args),
        Command::Generate(args) => generate::run(&args),
        Command::Fit(args) => fit::run(&args),
        Command::Init(args) => init::run(&args),
        Command::Policies(args) => Ok(policies::run(&args)),
    };
    match output.and_then(|text| print(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            note(&format!("error: {error}\n"));
            ExitCode::from(2)
        }
    }
}

/// A reader that has closed the pipe has all that it wants.
fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::writing(Path::new("standard output"), cause))
        }
        _ => Ok(()),
    }
}

fn note(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}
