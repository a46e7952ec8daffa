//! `[power]` and `[prices]`: what the machine draws, and what its time and energy cost.

use super::demand::Demand;
use super::fields::Fields;
use super::inputs::Inputs;
use super::keys::Key;
use super::keys::scalars::{CarbonIntensity, EnergyPrice, Price, Pue, Watts};
use super::series::Varying;
use super::settings::Setting;
use crate::error::{Error, Result};
use crate::model::{Metric, Power, Prices, Scope, Tariff};
use crate::trace::SeriesKind;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct PowerKeys {
    /// The watts of a node that is up
    idle: Key<Watts>,
    /// The further watts for each core that is held
    core: Key<Watts>,
    /// The further watts for each GPU that is held
    gpu: Key<Watts>,
    /// The whole facility's draw over the machine's
    pue: Key<Pue>,
    /// Grams of CO2 a kWh, or a series of them
    carbon: Varying<CarbonIntensity>,
}

#[derive(Deserialize, JsonSchema)]
pub struct PriceKeys {
    /// For a core that is held for an hour
    core_hour: Key<Price>,
    /// For a GPU that is held for an hour
    gpu_hour: Key<Price>,
    /// For an hour of each node, whether it is held, idle or down
    node_hour: Key<Price>,
    /// For a kWh, or a series of such prices
    kwh: Varying<EnergyPrice>,
}

/// A tariff with no prices yet.
pub fn power(fields: &mut Fields, keys: &PowerKeys, demand: &Demand, inputs: &mut Inputs) -> Result<Tariff> {
    if ![&keys.idle, &keys.core, &keys.gpu].iter().any(|key| key.is_stated()) {
        if keys.pue.is_stated() || keys.carbon.is_stated() {
            return Err(fields.missing(&keys.idle, "200"));
        }
        return Ok(Tariff::default());
    }
    let power = Power {
        idle: fields.or(&keys.idle, 0.0),
        core: fields.or(&keys.core, 0.0),
        gpu: fields.get(&keys.gpu).unwrap_or(0.0),
        pue: fields.or(&keys.pue, 1.0),
    };
    let carbon = fields.series(&keys.carbon, SeriesKind::Carbon, demand, inputs)?;
    Ok(Tariff { power: Some(power), carbon, prices: None })
}

pub fn prices(
    fields: &mut Fields,
    keys: &PriceKeys,
    unpriced: &Tariff,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<Tariff> {
    if keys.kwh.is_stated() && unpriced.power.is_none() {
        let fix = "add the watts under [power], as in idle = 200 and core = 5";
        return Err(fields.blame(&keys.kwh, Error::new("energy has a price, but nothing draws any", fix)));
    }
    let prices = Prices {
        core_hour: fields.get(&keys.core_hour).unwrap_or(0.0),
        gpu_hour: fields.get(&keys.gpu_hour).unwrap_or(0.0),
        node_hour: fields.get(&keys.node_hour).unwrap_or(0.0),
        kwh: fields.series(&keys.kwh, SeriesKind::Prices, demand, inputs)?,
    };
    let is_stated =
        [&keys.core_hour, &keys.gpu_hour, &keys.node_hour].iter().any(|key| key.is_stated()) || keys.kwh.is_stated();
    Ok(Tariff { prices: is_stated.then_some(prices), ..unpriced.clone() })
}

/// Refuses a metric of energy or money that none of the `settings` gives a value.
pub fn check_metric(metric: &Metric, settings: &[Setting]) -> Result<()> {
    let (is_stated, fix): (fn(&Tariff) -> bool, _) = match metric.scope {
        Scope::Power => (|tariff| tariff.power.is_some(), "add the watts under [power], as in idle = 200"),
        Scope::Carbon => (|tariff| tariff.carbon.is_some(), "add the watts and `carbon` under [power]"),
        Scope::Prices => (|tariff| tariff.prices.is_some(), "add [prices], as in core_hour = 0.02"),
        Scope::All | Scope::Sites | Scope::Quarantine => return Ok(()),
    };
    let has_value = settings.iter().any(|setting| is_stated(&setting.world.tariff));
    has_value.then_some(()).ok_or_else(|| Error::new(format!("no run would have a value for {}", metric.name), fix))
}
