//! Nodes, racks or services that are up and down in turn, and the limit on how often.

use super::demand::Demand;
use super::distribution::Drawn;
use super::fields::Fields;
use super::keys::scalars::Span;
use crate::error::{Error, Result};
use crate::model::{Platform, Time};
use crate::scenario::{Reliability, Renewal, Victims};

/// A replay's cost follows its events, so one that meets more than this would seem to hang.
const MAX_EVENTS: f64 = 1e9;

/// From the keys of the time `up` and the time `down`.
pub fn read(
    fields: &mut Fields,
    up: &Drawn<Span>,
    down: &Drawn<Span>,
    victims: Victims,
    platform: &Platform,
    demand: &Demand,
) -> Result<Renewal> {
    let uptime = fields.drawn(up)?.ok_or_else(|| fields.missing(up, "\"30d\""))?;
    let downtime = fields.drawn_or(down, Time::ZERO)?;
    // A volunteer may have yet to join.
    let starts_steady = victims == Victims::Volunteers;
    let renewal = Renewal { victims, uptime, downtime, starts_steady };
    check_events(fields, up, outages_a_second(&renewal, platform), platform, demand)?;
    Ok(renewal)
}

pub fn outages_a_second(renewal: &Renewal, platform: &Platform) -> f64 {
    renewal.victims.count(platform) as f64 / (renewal.uptime.mean() + renewal.downtime.mean())
}

pub fn describe(renewal: &Renewal) -> String {
    format!("up for {}, then down for {}", renewal.uptime.describe_span(), renewal.downtime.describe_span())
}

/// Refuses an endless stream of events that is too dense.
pub fn check_events(
    fields: &Fields,
    key: &dyn AsRef<str>,
    per_second: f64,
    platform: &Platform,
    demand: &Demand,
) -> Result<()> {
    check_count(fields, key, per_second * demand.duration(platform).max(1.0))
}

pub fn check_count(fields: &Fields, key: &dyn AsRef<str>, events: f64) -> Result<()> {
    if events <= MAX_EVENTS {
        return Ok(());
    }
    let problem = "a run would meet over a billion outages or changes of load";
    Err(fields.blame(key, Error::new(problem, "check the units: a bare number is seconds")))
}

/// When `share` of the nodes are its victims. The others add their whole time to the time up.
pub fn reliability(renewal: &Renewal, share: f64) -> Reliability {
    let cycle = renewal.uptime.mean() + renewal.downtime.mean();
    let mtbf =
        (share > 0.0).then(|| Time::from_secs(renewal.uptime.mean() + cycle * (1.0 / share - 1.0)).max(Time::TICK));
    Reliability { mtbf, down: share * renewal.down_share(), evidence: None }
}
