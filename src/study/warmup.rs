//! The warm-up: what the manager learns of its nodes before the measured run.

use crate::engine::{self, ReplayError};
use crate::experiment::Run;
use crate::model::{FaultIndex, Scenario, Status, Time, Trial, Workload};
use crate::policy::Flag;

/// A short workload fills a long warm-up no more often than this.
const MAX_ROUNDS: u32 = 1000;

/// Replays the workload back to back through the time before its first submit, and keeps only
/// the fault index. The measured run's outages are the same with and without it.
pub fn faults(run: Run, workload: &Workload) -> Result<FaultIndex, ReplayError> {
    let world = &run.setting.world;
    let mut faults = FaultIndex::default();
    let mut lead = world.warmup;
    for rehearsal in 1..=MAX_ROUNDS {
        if lead <= Time::ZERO || !run.policies.any(Flag::Learns) {
            break;
        }
        let scenario = world.scenario_before(lead, workload, Trial { rehearsal, ..run.trial });
        let outcome =
            engine::replay(Scenario { faults, until: workload.first_submit() + lead, ..scenario }, run.policies)?;
        let unfinished = outcome.jobs.iter().any(|job| job.status == Status::Unfinished);
        faults = outcome.faults;
        lead = if unfinished { Time::ZERO } else { lead - outcome.makespan };
    }
    Ok(faults)
}
