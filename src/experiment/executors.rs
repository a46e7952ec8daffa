//! `[executors]`: how nodes keep in touch with the manager, and whether they stay.

use super::demand::Demand;
use super::distribution::Drawn;
use super::fields::Fields;
use super::inputs::Inputs;
use super::keys::Key;
use super::keys::scalars::{PositiveSpan, Span};
use super::notes::Topic;
use super::renewal;
use crate::error::{Error, Result};
use crate::model::{Executors, Heartbeat, Platform, Time};
use crate::scenario::{Outages, Victims};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct ExecutorKeys {
    /// The time between a node's signs of life
    heartbeat: Key<PositiveSpan>,
    /// How long a node is silent before it counts as failed
    timeout: Key<PositiveSpan>,
    /// How often a node that is not dedicated fetches its work
    poll: Key<PositiveSpan>,
    /// How long such a node stays
    present: Drawn<Span>,
    /// How long it is then away
    absent: Drawn<Span>,
}

/// With the outages of nodes that leave and join.
pub fn read(
    fields: &mut Fields,
    keys: &ExecutorKeys,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<(Executors, Option<Outages>)> {
    let executors = Executors { heartbeat: heartbeat(fields, keys)?, poll: fields.get(&keys.poll) };
    if !keys.present.is_stated() && !keys.absent.is_stated() {
        return Ok((executors, None));
    }
    let renewal = renewal::read(fields, &keys.present, &keys.absent, Victims::Volunteers, platform, demand)?;
    let present = renewal.uptime.describe_span();
    let absent = renewal.downtime.describe_span();
    inputs
        .notes
        .add(Topic::Load, format!("a node that is not dedicated stays for {present}, then leaves for {absent}"));
    Ok((executors, Some(Outages::Renewal(renewal))))
}

fn heartbeat(fields: &mut Fields, keys: &ExecutorKeys) -> Result<Option<Heartbeat>> {
    let interval = match (fields.get(&keys.heartbeat), keys.timeout.stated()) {
        (Some(interval), _) => interval,
        (None, Some(timeout)) => fields.assume(&keys.heartbeat, timeout.0.min(Time::SECOND * 5)),
        (None, None) => return Ok(None),
    };
    let timeout = fields.or(&keys.timeout, interval * 3);
    if timeout < interval {
        let problem = "`timeout` is shorter than `heartbeat`, so live nodes would be declared dead";
        return Err(fields.blame(&keys.timeout, Error::new(problem, "lengthen it")));
    }
    Ok(Some(Heartbeat { interval, timeout }))
}
