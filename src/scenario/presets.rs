//! Published failure parameters, for each node.

use super::Distribution::{self, Exponential, Lognormal, Weibull};

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;

pub const PRESETS: &[&str] = &["lanl05", "g5k06", "microsoft99", "pl05", "meta-rsc1", "meta-rsc2", "llama3"];

pub struct Preset {
    pub uptime: Distribution,
    /// `None` where none is published.
    pub downtime: Option<Distribution>,
    /// Those of each node that was watched; `None` for a machine with none.
    pub gpus: Option<u32>,
}

pub fn preset(name: &str) -> Option<Preset> {
    // The Failure Trace Archive's fits, in hours: a Weibull's shape and scale, a lognormal's mu and sigma.
    let fitted = |shape, scale: f64, mu: f64, sigma: f64| {
        let up = scale * HOUR * Distribution::weibull_factor(shape);
        let down = libm::exp(mu + sigma * sigma / 2.0) * HOUR;
        Preset { uptime: Weibull { mean: up, shape }, downtime: Some(Lognormal { mean: down, sigma }), gpus: None }
    };
    let rate = |failures: f64, node_days: f64| Preset {
        uptime: Exponential { mean: node_days / failures * DAY },
        downtime: None,
        gpus: Some(8),
    };
    Some(match name {
        "lanl05" => fitted(0.48, 816.60, 0.05, 1.42),
        "g5k06" => fitted(0.48, 14.37, -2.00, 2.20),
        "microsoft99" => fitted(0.55, 35.30, 1.42, 1.54),
        "pl05" => fitted(0.33, 19.35, 0.40, 2.45),
        "meta-rsc1" => rate(6.50, 1000.0),
        "meta-rsc2" => rate(2.34, 1000.0),
        // 16,384 GPUs, taken as eight to a node.
        "llama3" => rate(419.0, 54.0 * 2048.0),
        _ => return None,
    })
}
