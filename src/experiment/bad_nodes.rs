//! `failures.bad`: a share of the nodes fails more often, until a long repair cures them.

use super::demand::Demand;
use super::fields::Fields;
use super::keys::Key;
use super::keys::scalars::{RateScale, Share, Span};
use super::notes::{Notes, Topic};
use super::renewal;
use crate::error::{Error, Result};
use crate::model::{Cure, Platform};
use crate::scenario::{Reliability, Renewal, Victims};
use crate::text::{counted, rounded};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct BadKeys {
    /// Of the nodes
    share: Key<Share>,
    /// They fail this many times as often as the others
    rate: Key<RateScale>,
    /// A repair or a quarantine of at least this long may cure one
    cured_after: Key<Span>,
    /// The chance that it does
    cure: Key<Share>,
}

/// The failures that bad nodes have beside the ordinary ones.
pub struct Defects {
    pub renewal: Renewal,
    pub reliability: Reliability,
    pub cure: Option<Cure>,
}

pub fn read(
    fields: &mut Fields,
    keys: &BadKeys,
    ordinary: &Renewal,
    platform: &Platform,
    demand: &Demand,
    notes: &mut Notes,
) -> Result<Defects> {
    let victims = Victims::Bad(fields.require(&keys.share, "0.01")?);
    let rate = fields.require(&keys.rate, "20")?;
    if rate <= 1.0 {
        return Err(
            fields.blame(&keys.rate, Error::value("a bad node's `rate`", &rate.to_string(), "a number above 1"))
        );
    }
    let renewal = Renewal { victims, uptime: ordinary.uptime.scaled(1.0 / (rate - 1.0)), ..ordinary.clone() };
    renewal::check_events(fields, &keys.rate, renewal::outages_a_second(&renewal, platform), platform, demand)?;
    if keys.cure.is_stated() && !keys.cured_after.is_stated() {
        return Err(fields.missing(&keys.cured_after, "\"7d\""));
    }
    let cure = fields.get(&keys.cured_after).map(|after| Cure { after, chance: fields.or(&keys.cure, 1.0) });

    let count = victims.count(platform);
    if count == 0 && victims != Victims::Bad(0.0) {
        notes.add(Topic::Caution, "the `share` of bad nodes comes to less than half a node, so there are none".into());
    }
    let until =
        cure.map_or("and are never cured".into(), |cure| format!("until {} out of service may cure them", cure.after));
    notes
        .add(Topic::Failures, format!("{} fail {} times as often, {until}", counted(count, "bad node"), rounded(rate)));
    let reliability = renewal::reliability(&renewal, count as f64 / f64::from(platform.node_count()));
    Ok(Defects { renewal, reliability, cure })
}
