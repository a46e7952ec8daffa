//! `[failures]` with no file: nodes that fail again and again, or once each.

use super::demand::Demand;
use super::distribution::Drawn;
use super::failures::ScaleKeys;
use super::fields::Fields;
use super::inputs::Inputs;
use super::keys::Key;
use super::keys::scalars::{PositiveSpan, PresetName, Share, Span, Word};
use super::notes::{Notes, Topic};
use super::renewal;
use crate::error::{Error, Result};
use crate::model::{Platform, Time};
use crate::scenario::{Distribution, Injection, Outages, Preset, Reliability, Renewal, Victims, preset};
use crate::text::{counted, rounded};
use schemars::JsonSchema;
use serde::Deserialize;

/// For a preset that has no published time to repair. It is our assumption.
const USUAL_REPAIR: Time = Time::from_micros(8 * Time::HOUR.micros());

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
    scales: &ScaleKeys,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<Option<(Outages, Reliability)>> {
    if keys.uptime.is_stated() || keys.preset.is_stated() {
        return renewing(fields, keys, scales, platform, demand, inputs).map(Some);
    }
    fields.get(&keys.share).map(|share| injected(fields, keys, scales, share, platform, demand, inputs)).transpose()
}

fn renewing(
    fields: &mut Fields,
    keys: &SyntheticKeys,
    scales: &ScaleKeys,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<(Outages, Reliability)> {
    if keys.preset.is_stated() && keys.uptime.is_stated() {
        return Err(fields.blame(&keys.uptime, Error::new("both `preset` and `uptime` are set", "keep one of them")));
    }
    let victims = Victims::Share(fields.get(&keys.share).unwrap_or(1.0));
    let (uptime, downtime) = match fields.get(&keys.preset).and_then(preset) {
        Some(preset) => published(preset, fields, keys, platform, &mut inputs.notes)?,
        None => {
            let stated = renewal::read(fields, &keys.uptime, &keys.downtime, victims, platform, demand)?;
            (stated.uptime, stated.downtime)
        }
    };
    let starts_steady = fields.get(&keys.start) == Some(Start::Steady);
    let uptime = uptime.scaled(1.0 / fields.get(&scales.rate_scale).unwrap_or(1.0));
    let downtime = downtime.scaled(fields.get(&scales.repair_scale).unwrap_or(1.0));
    let renewal = Renewal { victims, uptime, downtime, starts_steady };
    renewal::check_events(fields, &scales.rate_scale, renewal::outages_a_second(&renewal, platform), platform, demand)?;

    let count = victims.count(platform);
    let nodes = u64::from(platform.node_count());
    let who = if count == nodes { "each node".into() } else { format!("each of {}", counted(count, "faulty node")) };
    inputs.notes.add(Topic::Failures, format!("{who} is {}", renewal::describe(&renewal)));
    let reliability = renewal::reliability(&renewal, count as f64 / nodes as f64);
    Ok((Outages::Renewal(renewal), reliability))
}

/// The times up and down. A rate for nodes of some GPUs is scaled to those of `platform`'s.
fn published(
    preset: Preset,
    fields: &mut Fields,
    keys: &SyntheticKeys,
    platform: &Platform,
    notes: &mut Notes,
) -> Result<(Distribution, Distribution)> {
    let downtime = match preset.downtime.filter(|_| !keys.downtime.is_stated()) {
        Some(downtime) => downtime,
        None => fields.drawn_or(&keys.downtime, USUAL_REPAIR)?,
    };
    let Some(watched) = preset.gpus else { return Ok((preset.uptime, downtime)) };
    let with_gpus = platform.node_ids().filter(|&node| platform.node(node).gpus > 0).count();
    let gpus = if with_gpus > 0 { f64::from(platform.gpu_count()) / with_gpus as f64 } else { watched.into() };
    let ours = if with_gpus > 0 {
        format!("here one has {}", rounded(gpus))
    } else {
        "each node here is taken for one".into()
    };
    notes.add(Topic::Failures, format!("the preset is for nodes of {watched} GPUs; {ours}"));
    Ok((preset.uptime.scaled(f64::from(watched) / gpus), downtime))
}

fn injected(
    fields: &mut Fields,
    keys: &SyntheticKeys,
    scales: &ScaleKeys,
    share: f64,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<(Outages, Reliability)> {
    let within = fields.or(&keys.within, Time::from_secs(demand.duration(platform)).clamp(Time::TICK, Time::LIMIT));
    let downtime =
        fields.drawn(&keys.downtime)?.map(|downtime| downtime.scaled(fields.get(&scales.repair_scale).unwrap_or(1.0)));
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
