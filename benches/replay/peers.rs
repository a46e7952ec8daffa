//! The floor and SimGrid: C++ programs that replay the bag of tasks.

use crate::timing::{Result, fastest};
use std::path::Path;
use std::process::Command;

pub struct Answer {
    /// The makespan and the interruptions.
    pub figures: (f64, f64),
    pub seconds: f64,
}

/// Builds `name`.cpp and runs it on the bag in `folder`. `None` if it does not build.
pub fn run(name: &str, libraries: &[&str], folder: &Path) -> Result<Option<Answer>> {
    let source = format!("{}/benches/replay/{name}.cpp", env!("CARGO_MANIFEST_DIR"));
    let program = folder.join(name);
    let built = Command::new("c++").args(["-O2", "-std=c++17", &source, "-o"]).arg(&program).args(libraries).output();
    if !built.is_ok_and(|built| built.status.success()) {
        return Ok(None);
    }
    let mut seconds = f64::MAX;
    let (_, figures) = fastest(|| {
        let output = String::from_utf8(Command::new(&program).arg(folder).output()?.stdout)?;
        let figures: Vec<f64> = output.split([' ', '=', '\n']).filter_map(|word| word.parse().ok()).collect();
        let [makespan, interruptions, time] = figures[..] else { return Err(output.into()) };
        seconds = seconds.min(time);
        Ok((makespan, interruptions))
    })?;
    Ok(Some(Answer { figures, seconds }))
}
