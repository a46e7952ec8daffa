//! A rival with hindsight: `daly`, told how often jobs of each width were interrupted under `daly` in the same trials.

use gridreplay::experiment::Plan;
use gridreplay::model::{Ending, Time};
use gridreplay::policy::{Checkpointer, Outlook, Spec, checkpoint};
use gridreplay::sweep::Finished;
use std::sync::{PoisonError, RwLock};

/// A policy is built by a plain function, so this is how it is told.
static OBSERVED: RwLock<Observed> = RwLock::new(Observed([(0.0, 0.0); 32]));

pub const SPEC: Spec<dyn Checkpointer> = Spec {
    name: "by-width",
    about: "daly, with the MTBF that jobs of about this many nodes met.",
    source: "",
    params: &[],
    flags: &[],
    build: |_, briefing| {
        let daly = checkpoint::AXIS.find("daly").map(|spec| checkpoint::AXIS.choose(spec).build(briefing));
        Box::new(ByWidth { observed: *OBSERVED.read().unwrap_or_else(PoisonError::into_inner), daly })
    },
};

/// Node-seconds and interruptions, by the logarithm of an attempt's nodes.
#[derive(Clone, Copy, Default)]
pub struct Observed([(f64, f64); 32]);

impl Observed {
    pub fn add(&mut self, plan: &Plan, run: &Finished) {
        let platform = &plan.run(run.index).setting.world.platform;
        for attempt in run.detail.iter().flat_map(|(_, outcome)| &outcome.attempts) {
            let nodes = platform.each_node_under(&attempt.cores).count();
            let (exposure, interruptions) = &mut self.0[nodes.ilog2() as usize];
            *exposure += nodes as f64 * (attempt.stop - attempt.start).secs();
            *interruptions += f64::from(attempt.ending == Ending::Failed);
        }
    }

    pub fn publish(self) {
        *OBSERVED.write().unwrap_or_else(PoisonError::into_inner) = self;
    }
}

struct ByWidth {
    observed: Observed,
    daly: Option<Box<dyn Checkpointer>>,
}

impl Checkpointer for ByWidth {
    fn interval(&self, attempt: &Outlook) -> Option<Time> {
        let (exposure, interruptions) = self.observed.0[attempt.nodes().ilog2() as usize];
        let node_mtbf = (interruptions > 0.0).then(|| Time::from_secs(exposure / interruptions)).or(attempt.node_mtbf);
        self.daly.as_ref()?.interval(&Outlook { node_mtbf, ..*attempt })
    }
}
