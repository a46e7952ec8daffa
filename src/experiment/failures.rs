//! `[failures]`: none, synthetic ones, or a file.

use super::fields::Fields;
use super::inputs::Inputs;
use super::notes::Topic;
use super::workload::Demand;
use super::{distribution, recorded};
use crate::error::{Error, Result};
use crate::model::units::rounded;
use crate::model::{Platform, Time};
use crate::scenario::{Failures, Renewal};

pub const KEYS: &[&str] = &["file", "nodes", "repeat", "from", "to", "map", "uptime", "downtime"];

/// A replay's cost follows its events, so one that meets more outages than this would seem to hang.
const MAX_OUTAGES: f64 = 1e9;

/// How the platform fails.
pub struct Risk {
    pub failures: Failures,
    /// A node's mean up time.
    pub mtbf: Option<Time>,
    /// The share of time for which a node is down.
    pub down: f64,
    /// Whether outages go on for as long as the run lasts.
    pub endless: bool,
}

pub fn read(fields: &mut Fields, platform: &Platform, demand: &Demand, inputs: &mut Inputs) -> Result<Risk> {
    let (key, risk) = if let Some(path) = fields.file("file")? {
        ("file", recorded::read(fields, &path, platform, demand, inputs)?)
    } else if let Some(uptime) = distribution::read(fields, "uptime")? {
        let downtime = distribution::or_zero(fields, "downtime")?;
        fields.finish("to synthetic failures")?;
        inputs.notes.add(Topic::Failures, format!("each node is up for {uptime}, then down for {downtime}"));
        let (mtbf, repair) = (uptime.mean().max(Time::TICK), downtime.mean());
        let down = repair.secs() / (mtbf + repair).secs();
        (
            "uptime",
            Risk { failures: Failures::Generated(Renewal { uptime, downtime }), mtbf: Some(mtbf), down, endless: true },
        )
    } else {
        fields.finish("without a `file` or an `uptime`")?;
        inputs.notes.add(Topic::Failures, "none".into());
        return Ok(Risk { failures: Failures::None, mtbf: None, down: 0.0, endless: false });
    };
    let Some(mtbf) = risk.mtbf else { return Ok(risk) };
    let per_second = f64::from(platform.node_count()) * (1.0 - risk.down) / mtbf.secs();
    if risk.endless && per_second * demand.duration(platform) > MAX_OUTAGES {
        let problem = format!("with a node failing every {mtbf}, a run would meet over a billion outages");
        return Err(fields.blame(key, Error::new(problem, "check the units: a bare number is seconds")));
    }
    let whole = Time::from_secs(mtbf.secs() / f64::from(platform.node_count()));
    let rate = format!(
        "MTBF {mtbf} a node, {whole} for the platform; a node is down {}% of the time",
        rounded(100.0 * risk.down)
    );
    inputs.notes.add(Topic::Rate, rate);
    Ok(risk)
}
