//! A random quantity: `"5m"`, or `{ distribution = "weibull", shape = 0.7, mean = "30d" }`.

use super::document::JOINER;
use super::fields::{Cell, Fields, number, share};
use crate::error::{Error, Result};
use crate::scenario::Distribution;
use crate::text::{Parsed, grouped, units, word};

pub const KEYS: &[&str] = &["distribution", "mean", "shape", "scale", "sigma", "median", "min", "max", "values"];
pub const NAMES: &[&str] = &["exponential", "weibull", "lognormal", "fixed", "uniform", "empirical"];

const MAX_VALUES: usize = 1000;

/// What is being drawn.
#[derive(Clone, Copy)]
pub enum Of {
    Spans,
    Bytes,
    Shares,
    Factors,
}

impl Of {
    fn parse(self, text: &str) -> Parsed<Cell> {
        match self {
            Of::Spans => units::span(text).map(Cell::from),
            Of::Bytes => units::bytes(units::size(text)).map(Cell::from),
            Of::Shares => share(text).map(Cell::from),
            Of::Factors => number(0.0, 1e6)(text).map(Cell::from),
        }
    }

    fn get(self, fields: &mut Fields, key: &'static str) -> Result<Option<f64>> {
        Ok(fields.get(key, |text| self.parse(text))?.and_then(|cell| cell.number()))
    }

    fn require(self, fields: &mut Fields, key: &'static str) -> Result<f64> {
        let example = ["\"1h\"", "\"10 MB\"", "0.5", "2"][self as usize];
        self.get(fields, key)?.ok_or_else(|| fields.missing(key, example))
    }

    pub fn read(self, parent: &mut Fields, key: &'static str) -> Result<Option<Distribution>> {
        let Some(mut fields) = parent.table(key, KEYS)? else {
            return Ok(self.get(parent, key)?.map(Distribution::Fixed));
        };
        let fields = &mut fields;
        let name = fields.require("distribution", |text| word(text, NAMES), "\"exponential\"")?;
        let distribution = match name {
            "exponential" => Distribution::Exponential { mean: self.require(fields, "mean")? },
            "weibull" => {
                let shape = fields.or("shape", number(0.05, 100.0), 0.7)?;
                Distribution::Weibull {
                    mean: self.mean_or(fields, "scale", Distribution::weibull_factor(shape))?,
                    shape,
                }
            }
            "lognormal" => {
                let sigma = fields.or("sigma", number(0.0, 20.0), 1.0)?;
                Distribution::Lognormal { mean: self.mean_or(fields, "median", libm::exp(sigma * sigma / 2.0))?, sigma }
            }
            "uniform" => {
                let (min, max) = (self.get(fields, "min")?.unwrap_or(0.0), self.require(fields, "max")?);
                if max < min {
                    return Err(fields.blame("max", Error::new("`max` is below `min`", "swap them")));
                }
                Distribution::Uniform { min, max }
            }
            "empirical" => Distribution::Empirical(self.values(fields)?.into()),
            _ => Distribution::Fixed(self.require(fields, "mean")?),
        };
        fields.finish(&format!("to this {name} distribution"))?;
        Ok(Some(distribution))
    }

    /// As [`read`](Self::read), with a `default` that is said to be assumed.
    pub fn or(self, parent: &mut Fields, key: &'static str, default: &str) -> Result<Distribution> {
        let assumed = |parent: &mut Fields| self.parse(default).ok().and_then(|cell| parent.assume(key, cell).number());
        Ok(self.read(parent, key)?.unwrap_or_else(|| Distribution::Fixed(assumed(parent).unwrap_or(0.0))))
    }

    /// A list that is one value and no axis. On the command line, `;` separates its items.
    fn values(self, fields: &mut Fields) -> Result<Vec<f64>> {
        let text = fields.require("values", |text| Ok(text.replace(JOINER, "; ")), "[1, 2, 5]")?;
        let value = |item: &str| match self.parse(item) {
            Ok(cell) => Ok(cell.number().unwrap_or_default()),
            Err(expected) => Err(fields.blame("values", Error::value("one of the `values`", item.trim(), &expected))),
        };
        if text.split(';').count() > MAX_VALUES {
            let problem = format!("there are more `values` than the limit of {}", grouped(MAX_VALUES));
            return Err(fields.blame("values", Error::new(problem, "sort them, and give the mean of each equal part")));
        }
        text.split(';').map(value).collect()
    }

    /// The mean, or else `other` times `factor`.
    fn mean_or(self, fields: &mut Fields, other: &'static str, factor: f64) -> Result<f64> {
        if fields.has(other) && !fields.has("mean") {
            Ok(self.require(fields, other)? * factor)
        } else {
            self.require(fields, "mean")
        }
    }
}
