//! Failures that come together interrupt a wide job only once.

use super::classes::{LOOSE, blend};
use crate::model::{NodeId, Time};

/// For blocks of 1, 2, 4... neighbouring nodes, up to the whole platform.
pub struct Bursts(Vec<Level>);

struct Level {
    /// Young's interval for a job of this width. How often it saves cannot soften a failure this soon after another.
    window: Time,
    /// The share of independent failures that would come later than that.
    apart: f64,
    /// When each block last had a failure.
    last: Vec<Time>,
    failures: f64,
    /// Those that found their block quiet.
    firsts: f64,
}

impl Bursts {
    pub fn new(nodes: u32, mtbf: Time, cost: Time) -> Bursts {
        let level = |level: u32| {
            let mtbf = mtbf.secs() / f64::from(nodes.min(1 << level));
            let window = (2.0 * cost.secs() * mtbf).sqrt().min(mtbf);
            let last = vec![Time::ZERO - Time::NEVER; nodes.div_ceil(1 << level) as usize];
            Level {
                window: Time::from_secs(window),
                apart: libm::exp(-window / mtbf),
                last,
                failures: 0.0,
                firsts: 0.0,
            }
        };
        Bursts((0..=nodes.next_power_of_two().ilog2()).map(level).collect())
    }

    pub fn count(&mut self, node: NodeId, now: Time) {
        let own = now - self.0[0].last[node.index()];
        for (shift, level) in self.0.iter_mut().enumerate() {
            let quiet = now - std::mem::replace(&mut level.last[node.index() >> shift], now);
            // A node that fails again at once is its own risk, and known as that.
            if own > level.window {
                level.failures += 1.0;
                level.firsts += f64::from(quiet > level.window);
            }
        }
    }

    /// The share of failures that interrupt a job of this many `nodes` anew.
    pub fn share(&self, nodes: u32) -> f64 {
        let share = |level: u32| {
            let Level { apart, failures, firsts, .. } = self.0[(level as usize).min(self.0.len() - 1)];
            blend(firsts, failures * apart, 1.0, LOOSE).min(1.0)
        };
        let level = nodes.max(1).ilog2();
        share(level) + (share(level + 1) - share(level)) * (f64::from(nodes) / f64::from(1 << level) - 1.0)
    }
}
