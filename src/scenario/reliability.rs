//! How often nodes fail, and whether a trace holds enough to tell.

use super::resampling::{BLOCKS, BlockTotals, block_span};
use crate::model::{Cause, CoreTime, Outage, Time};
use crate::text::counted;
use std::ops::Range;

/// How often a trace's nodes fail, and for how long.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reliability {
    /// A node's up time over its failures.
    pub mtbf: Option<Time>,
    /// The share of the window for which a node is down.
    pub down: f64,
    /// `None` unless it comes from a trace.
    pub evidence: Option<Evidence>,
}

/// What a trace has to show for its failure rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evidence {
    failures: usize,
    /// The same, with those that come together counted once.
    incidents: usize,
    /// How many of the window's blocks have a failure.
    blocks: usize,
    /// How long the window is.
    length: Time,
}

impl Reliability {
    /// Fewer failures leave a rate uncertain by over a third.
    pub const ENOUGH: usize = 30;

    /// Of `nodes` that had these `outages` in `window`. They are merged, and sorted by start.
    pub fn of<'a>(outages: impl Iterator<Item = &'a Outage>, window: &Range<Time>, nodes: u32) -> Reliability {
        let failures: Vec<&Outage> =
            outages.filter(|outage| !outage.node.is_service() && outage.cause == Cause::Failure).collect();
        let time_down = |outage: &&Outage| (outage.end.min(window.end) - outage.start.max(window.start)).on(1);
        let down = failures.iter().map(time_down).sum::<CoreTime>().secs();
        let watched = (window.end - window.start).on(nodes).secs();
        let mtbf = (!failures.is_empty()).then(|| Time::from_secs((watched - down) / failures.len() as f64));
        Reliability {
            mtbf: mtbf.map(|mtbf| mtbf.max(Time::TICK)),
            down: if watched > 0.0 { down / watched } else { 0.0 },
            evidence: Some(Evidence::of(&failures, window)),
        }
    }

    /// Whether it rests on too little to tell checkpoint policies apart, however many the trials.
    pub fn is_thin(&self) -> bool {
        self.caution().is_some()
    }

    pub fn caution(&self) -> Option<String> {
        let lack = self.evidence?.lack()?;
        Some(format!("the failure log has {lack} to support a conclusion about checkpoints"))
    }
}

impl Evidence {
    /// Failures that fall in fewer blocks than this came in bursts. Independent failures almost never do.
    const ENOUGH_BLOCKS: usize = BLOCKS / 4;

    fn of(failures: &[&Outage], window: &Range<Time>) -> Evidence {
        let begun_before = |time: Time| failures.partition_point(|outage| outage.start < time);
        let has_failure = |span: &Range<Time>| begun_before(span.start) < begun_before(span.end);
        Evidence {
            failures: failures.len(),
            incidents: BlockTotals::of(failures.iter().copied(), window.end).incidents as usize,
            blocks: (0..BLOCKS).map(|block| block_span(window, block)).filter(has_failure).count(),
            length: window.end - window.start,
        }
    }

    /// The middle of the caution, such as `only 3 failures, too few`. `None` if the evidence is enough.
    fn lack(self) -> Option<String> {
        let failures = counted(self.failures, "failure");
        if self.failures == 0 {
            Some("no failure, too few".into())
        } else if self.failures < Reliability::ENOUGH {
            Some(format!("only {failures}, too few"))
        } else if self.incidents < Reliability::ENOUGH {
            Some(format!("its {failures} in only {}, too few", counted(self.incidents, "incident")))
        } else if self.length < Time::DAY {
            Some(format!("its {failures} in less than a day, too short a time"))
        } else if self.blocks < Self::ENOUGH_BLOCKS {
            Some(format!("its {failures} in under a quarter of its window, too little of it"))
        } else {
            None
        }
    }
}
