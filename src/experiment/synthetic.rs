//! `[failures]` with no file: nodes that fail again and again, or once each.

use super::demand::Demand;
use super::distribution::Drawn;
use super::fields::Fields;
use super::inputs::Inputs;
use super::keys::Key;
use super::keys::scalars::{PositiveSpan, PresetName, RateScale, Share, Span, Word};
use super::notes::Topic;
use super::renewal;
use crate::error::{Error, Result};
use crate::model::{Platform, Time};
use crate::scenario::{Injection, Outages, Reliability, Renewal, Victims, preset};
use crate::text::counted;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct SyntheticKeys {
    /// A node's time to its next failure
    uptime: Drawn<Span>,
    /// The time to repair it
    downtime: Drawn<Span>,
    /// Published parameters, in place of `uptime`
    preset: Key<PresetName>,
    /// With "steady", the usual share of the nodes is under repair at the first submit
    start: Key<Word<Start>>,
    /// The share of the nodes that fails at all
    share: Key<Share>,
    /// With `share` and no `uptime`, each of those nodes fails once within this span
    within: Key<PositiveSpan>,
}

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
enum Start {
    Up,
    Steady,
}

/// `None` if the keys ask for none.
pub fn read(
    fields: &mut Fields,
    keys: &SyntheticKeys,
    rate_scale: &Key<RateScale>,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<Option<(Outages, Reliability)>> {
    if keys.uptime.is_stated() || keys.preset.is_stated() {
        return renewing(fields, keys, rate_scale, platform, demand, inputs).map(Some);
    }
    fields.get(&keys.share).map(|share| injected(fields, keys, share, platform, demand, inputs)).transpose()
}

fn renewing(
    fields: &mut Fields,
    keys: &SyntheticKeys,
    rate_scale: &Key<RateScale>,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<(Outages, Reliability)> {
    if keys.preset.is_stated() && keys.uptime.is_stated() {
        return Err(fields.blame(&keys.uptime, Error::new("both `preset` and `uptime` are set", "keep one of them")));
    }
    let victims = Victims::Share(fields.get(&keys.share).unwrap_or(1.0));
    let (uptime, downtime) = match fields.get(&keys.preset).and_then(preset) {
        Some((uptime, Some(downtime))) if !keys.downtime.is_stated() => (uptime, downtime),
        Some((uptime, _)) => (uptime, fields.drawn_or(&keys.downtime, Time::ZERO)?),
        None => {
            let stated = renewal::read(fields, &keys.uptime, &keys.downtime, victims, platform, demand)?;
            (stated.uptime, stated.downtime)
        }
    };
    let starts_steady = fields.get(&keys.start) == Some(Start::Steady);
    let uptime = uptime.scaled(1.0 / fields.get(rate_scale).unwrap_or(1.0));
    let renewal = Renewal { victims, uptime, downtime, starts_steady };
    renewal::check_events(fields, rate_scale, renewal::outages_a_second(&renewal, platform), platform, demand)?;

    let count = victims.count(platform);
    let nodes = u64::from(platform.node_count());
    let who = if count == nodes { "each node".into() } else { format!("each of {}", counted(count, "faulty node")) };
    inputs.notes.add(Topic::Failures, format!("{who} is {}", renewal::describe(&renewal)));
    let reliability = renewal::reliability(&renewal, count as f64 / nodes as f64);
    Ok((Outages::Renewal(renewal), reliability))
}

fn injected(
    fields: &mut Fields,
    keys: &SyntheticKeys,
    share: f64,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<(Outages, Reliability)> {
    let within = fields.or(&keys.within, Time::from_secs(demand.duration(platform)).clamp(Time::TICK, Time::LIMIT));
    let downtime = fields.drawn(&keys.downtime)?;
    let count = Victims::Share(share).count(platform);
    let length = downtime.as_ref().map_or_else(|| "good".into(), |downtime| downtime.describe_span());
    inputs
        .notes
        .add(Topic::Failures, format!("each of {} fails once within {within}, for {length}", counted(count, "node")));
    let share_of_nodes = count as f64 / f64::from(platform.node_count());
    let down = share_of_nodes * downtime.as_ref().map_or(0.5, |downtime| (downtime.mean() / within.secs()).min(0.5));
    let mtbf = (count > 0).then(|| within.times((1.0 - down) / share_of_nodes).max(Time::TICK));
    Ok((Outages::Injected(Injection { share, within, downtime }), Reliability { mtbf, down, evidence: None }))
}
