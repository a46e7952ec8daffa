//! A random span: `"5m"`, or `{ distribution = "weibull", shape = 0.7, mean = "30d" }`.

use super::fields::{Fields, number};
use crate::error::{Error, Result};
use crate::model::{Time, units};
use crate::scenario::Distribution;

const KEYS: &[&str] = &["distribution", "mean", "shape", "scale", "sigma", "median", "min", "max"];
const NAMES: &[&str] = &["exponential", "weibull", "lognormal", "fixed", "uniform"];

pub fn read(parent: &mut Fields, key: &'static str) -> Result<Option<Distribution>> {
    let Some(mut fields) = parent.table(key, KEYS)? else {
        return Ok(parent.get(key, units::span)?.map(Distribution::Fixed));
    };
    let name = fields.require("distribution", |text| units::word(text, NAMES), "\"exponential\"")?;
    let distribution = match name {
        "exponential" => Distribution::Exponential { mean: mean(&mut fields)? },
        "weibull" => {
            let shape = fields.or("shape", number(0.1, 100.0), 0.7)?;
            Distribution::Weibull { mean: mean_or(&mut fields, "scale", Distribution::weibull_factor(shape))?, shape }
        }
        "lognormal" => {
            let sigma = fields.or("sigma", number(0.0, 5.0), 1.0)?;
            Distribution::Lognormal { mean: mean_or(&mut fields, "median", libm::exp(sigma * sigma / 2.0))?, sigma }
        }
        "uniform" => {
            let (min, max) =
                (fields.or("min", units::span, Time::ZERO)?, fields.require("max", units::span, "\"1h\"")?);
            if max < min {
                return Err(fields.blame("max", Error::new("`max` is below `min`", "swap them")));
            }
            Distribution::Uniform { min, max }
        }
        _ => Distribution::Fixed(mean(&mut fields)?),
    };
    fields.finish(&format!("to this {name} distribution"))?;
    Ok(Some(distribution))
}

/// As [`read`], with a default of zero.
pub fn or_zero(parent: &mut Fields, key: &'static str) -> Result<Distribution> {
    Ok(read(parent, key)?.unwrap_or_else(|| Distribution::Fixed(parent.assume(key, Time::ZERO))))
}

fn mean(fields: &mut Fields) -> Result<Time> {
    fields.require("mean", units::span, "\"1h\"")
}

/// The mean, or else `other` times `factor`.
fn mean_or(fields: &mut Fields, other: &'static str, factor: f64) -> Result<Time> {
    if !fields.has("mean")
        && let Some(span) = fields.get(other, units::span)?
    {
        return Ok(Time::from_secs(span.secs() * factor));
    }
    mean(fields)
}
