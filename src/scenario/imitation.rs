//! Synthetic failures that behave like a log.
//!
//! The family that fits a log's spans best can still fail nothing like it: a heavy tail puts its mean in spans that no
//! replay ever meets. So each candidate is played on as many nodes for as long as the log, and must do as the log did.

use super::{BlockTotals, Distribution, Fit, Reliability, Renewal, Victims};
use crate::model::{Cause, NodeId, Outage, Time, Trial};
use std::ops::Range;

/// How far each of a candidate's figures may be from the log's, as a share of it.
const TOLERANCE: f64 = 0.1;
/// The most values of an empirical distribution.
const VALUES: usize = 40;
/// A candidate is played up to this many times, and fewer where that would take more nodes and failures than this.
const MOST_PLAYS: usize = 41;
const EFFORT: usize = 2_000_000;

/// A log's failures, on a machine of known size.
pub struct FailureLog {
    /// Sorted by node and then by start, and cut to the window.
    failures: Vec<Outage>,
    window: Range<Time>,
    nodes: u32,
}

/// What failures come to over a log's length.
#[derive(Clone, Copy, Debug)]
pub struct Behaviour {
    pub failures: f64,
    /// A job leaves a node that fails, so it meets more of failures that are spread than of those that repeat.
    pub failing_nodes: f64,
    /// The failures that do not come soon after their node's last repair.
    pub fresh_failures: f64,
    pub down_share: f64,
}

pub struct Imitation {
    pub uptime: Distribution,
    pub downtime: Distribution,
    /// In the median play.
    pub behaviour: Behaviour,
}

impl Behaviour {
    pub fn is_like(&self, log: &Behaviour) -> bool {
        let pairs = [
            (self.failures, log.failures),
            (self.failing_nodes, log.failing_nodes),
            (self.fresh_failures, log.fresh_failures),
            (self.down_share, log.down_share),
        ];
        pairs.into_iter().all(|(ours, theirs)| (ours - theirs).abs() <= TOLERANCE * theirs)
    }
}

impl FailureLog {
    /// From merged `outages`, at least one of them a node's failure.
    pub fn new(outages: &[Outage], window: Range<Time>, nodes: u32) -> FailureLog {
        let failures = outages.iter().filter(|outage| outage.cause == Cause::Failure && !outage.node.is_service());
        let cut = |outage: &Outage| Outage {
            start: outage.start.max(window.start),
            end: outage.end.min(window.end),
            ..*outage
        };
        let mut failures: Vec<_> = failures.map(cut).collect();
        failures.sort_by_key(|outage| (outage.node, outage.start));
        FailureLog { failures, window, nodes }
    }

    pub fn behaviour(&self) -> Behaviour {
        self.behaviour_with(self.soon())
    }

    /// A tenth of the time from one failure of a node to its next, on average.
    fn soon(&self) -> Time {
        self.length().times(0.1 * f64::from(self.nodes) / self.failures.len() as f64)
    }

    fn behaviour_with(&self, soon: Time) -> Behaviour {
        let is_repeat = |pair: &&[Outage]| pair[0].node == pair[1].node && pair[1].start - pair[0].end < soon;
        Behaviour {
            fresh_failures: (self.failures.len() - self.failures.windows(2).filter(is_repeat).count()) as f64,
            failures: self.failures.len() as f64,
            failing_nodes: self.by_node().count() as f64,
            down_share: Reliability::of(self.failures.iter(), &self.window, self.nodes).down,
        }
    }

    /// The share of its failures that come in a burst with another, beyond those that independent nodes would give.
    pub fn share_in_bursts(&self) -> f64 {
        let mut by_time = self.failures.clone();
        by_time.sort_unstable();
        let count = by_time.len() as f64;
        let incidents = BlockTotals::of(by_time.iter(), self.window.end).incidents as f64;
        let by_chance = count * libm::exp(-count * BlockTotals::BURST.secs() / self.length().secs());
        ((by_chance - incidents) / count).max(0.0)
    }

    /// The best of the fitted families that behave like the log, each scaled to the log's own mean.
    /// Where none does, the log's own spans stand in.
    pub fn imitation(&self, uptimes: &[Fit], downtimes: &[Fit]) -> Imitation {
        let log = self.behaviour();
        let choose = |fits: &[Fit], own: Distribution, play: &dyn Fn(&Distribution) -> Behaviour| {
            let scaled = fits.iter().map(|fit| fit.distribution.scaled(own.mean() / fit.distribution.mean()));
            scaled.filter(|family| family.mean() > 0.0).find(|family| play(family).is_like(&log)).unwrap_or(own.clone())
        };
        let own_downtime = empirical(self.failures.iter().map(|outage| (outage.end - outage.start).secs()).collect());
        let uptime = choose(uptimes, empirical(self.uptimes()), &|uptime| self.play(uptime, &own_downtime));
        let downtime = choose(downtimes, own_downtime, &|downtime| self.play(&uptime, downtime));
        Imitation { behaviour: self.play(&uptime, &downtime), uptime, downtime }
    }

    /// One for each failure, adding up to all the time that nodes were up.
    fn uptimes(&self) -> Vec<f64> {
        let mut uptimes = Vec::new();
        for failures in self.by_node() {
            uptimes.extend(failures.windows(2).map(|pair| (pair[1].start - pair[0].end).secs()));
            // The time after a node's last repair and before its first failure is one span, as if the log went round.
            let troubled = failures[failures.len() - 1].end - failures[0].start;
            uptimes.push((self.length() - troubled).secs());
        }
        // The nodes that never failed are each in a span longer than the log. Adding their time to the longest keeps them so.
        let healthy = self.length().secs() * (f64::from(self.nodes) - self.by_node().count() as f64);
        uptimes.sort_by(f64::total_cmp);
        uptimes.last_mut().into_iter().for_each(|longest| *longest += healthy);
        uptimes
    }

    /// The median of each figure, over seeded plays.
    fn play(&self, uptime: &Distribution, downtime: &Distribution) -> Behaviour {
        let renewal = Renewal {
            victims: Victims::Share(1.0),
            uptime: uptime.clone(),
            downtime: downtime.clone(),
            starts_steady: true,
        };
        let once = |number: usize| {
            let life = |node| renewal.life(NodeId(node), self.window.start, Trial::new(1, number as u32));
            let outages =
                (0..self.nodes).flat_map(|node| life(node).take_while(|outage| outage.start < self.window.end));
            // One that fails ten times as often need not be played to its end.
            let outages: Vec<_> = outages.take(10 * self.failures.len()).collect();
            FailureLog::new(&outages, self.window.clone(), self.nodes).behaviour_with(self.soon())
        };
        let count = (EFFORT / (self.nodes as usize + self.failures.len())).clamp(1, MOST_PLAYS);
        let plays: Vec<_> = (0..count).map(once).collect();
        let median = |figure: fn(&Behaviour) -> f64| {
            let mut figures: Vec<_> = plays.iter().map(figure).collect();
            figures.sort_by(f64::total_cmp);
            figures[count / 2]
        };
        Behaviour {
            failures: median(|play| play.failures),
            failing_nodes: median(|play| play.failing_nodes),
            fresh_failures: median(|play| play.fresh_failures),
            down_share: median(|play| play.down_share),
        }
    }

    fn by_node(&self) -> impl Iterator<Item = &[Outage]> {
        self.failures.chunk_by(|a, b| a.node == b.node)
    }

    fn length(&self) -> Time {
        self.window.end - self.window.start
    }
}

/// The means of equal parts of the sorted `spans`, so that their own mean is kept.
fn empirical(mut spans: Vec<f64>) -> Distribution {
    spans.sort_by(f64::total_cmp);
    if spans.first() == spans.last() {
        return Distribution::Fixed(spans.first().copied().unwrap_or(0.0));
    }
    // Counting each span once for each part lets it straddle two.
    let parts = spans.len().min(VALUES);
    let mean = |part: usize| {
        (part * spans.len()..(part + 1) * spans.len()).map(|at| spans[at / parts]).sum::<f64>() / spans.len() as f64
    };
    Distribution::Empirical((0..parts).map(mean).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logs_own_uptimes_hold_all_the_time_that_its_nodes_were_up() {
        let failure =
            |node, start: i64, end: i64| Outage::failure(NodeId(node), Time::SECOND * start..Time::SECOND * end);
        let log = FailureLog::new(
            &[failure(0, 10, 20), failure(1, 30, 35), failure(0, 50, 60)],
            Time::ZERO..Time::SECOND * 100,
            4,
        );
        // Node 0 has 30 between its failures and 40 + 10 around them. Node 1 has 95, and two nodes never fail.
        assert_eq!(log.uptimes(), [30.0, 50.0, 295.0]);
    }

    #[test]
    fn many_spans_become_the_means_of_equal_parts() {
        // With 60 spans, each part is a span and a half: 0 and half of 3, then the other half and 6, and so on.
        let Distribution::Empirical(values) = empirical((0..60).map(|span| f64::from(3 * span)).collect()) else {
            panic!()
        };
        assert_eq!((values.len(), &values[..3]), (40, &[1.0, 5.0, 10.0][..]));
    }
}
