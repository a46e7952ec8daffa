//! A random quantity: `"5m"`, or `{ distribution = "weibull", shape = 0.7, mean = "30d" }`.

use super::fields::Fields;
use super::keys::scalars::{Factor, Share, Sigma, Size, Span, WeibullShape, Word};
use super::keys::{Form, Key, One, Scalar, Several, Slot};
use crate::error::{Error, Result};
use crate::scenario::Distribution;
use crate::text::{Named, grouped};
use schemars::JsonSchema;
use serde::Deserialize;

const MAX_VALUES: usize = 1000;

/// A key that takes a fixed value of the kind `Q`, or a distribution of such values.
pub type Drawn<Q> = Slot<Form<One<Q>, DistributionKeys<Q>>>;

/// A kind of value that can be drawn at random.
pub trait Quantity: Scalar {
    /// As a user would write one.
    const EXAMPLE: &str;

    /// Spans are seconds.
    fn number(value: Self::Value) -> f64 {
        Self::cell(&value).number().unwrap_or_default()
    }
}

impl Quantity for Span {
    const EXAMPLE: &str = "\"1h\"";
}

impl Quantity for Size {
    const EXAMPLE: &str = "\"10 MB\"";
}

impl Quantity for Share {
    const EXAMPLE: &str = "0.5";
}

impl Quantity for Factor {
    const EXAMPLE: &str = "2";
}

#[derive(Clone, Copy, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
enum Family {
    Exponential,
    Weibull,
    Lognormal,
    Fixed,
    Uniform,
    Empirical,
}

#[derive(Deserialize, JsonSchema)]
#[serde(bound = "")]
#[schemars(bound = "Q: Scalar", rename = "Distribution")]
pub struct DistributionKeys<Q: Scalar> {
    distribution: Key<Word<Family>>,
    mean: Key<Q>,
    /// A Weibull's
    shape: Key<WeibullShape>,
    /// A Weibull's, in place of its mean
    scale: Key<Q>,
    /// The standard deviation of a lognormal's logarithm
    sigma: Key<Sigma>,
    /// A lognormal's, in place of its mean
    median: Key<Q>,
    /// A uniform distribution's least
    min: Key<Q>,
    /// And its greatest
    max: Key<Q>,
    /// An empirical distribution's, all equally likely
    values: Slot<Several>,
}

impl Fields<'_> {
    pub fn drawn<Q: Quantity>(&mut self, key: &Drawn<Q>) -> Result<Option<Distribution>> {
        Ok(match self.table(key) {
            None => None,
            Some(Form::Short(value)) => Some(Distribution::Fixed(Q::number(self.take(key, value)))),
            Some(Form::Table(keys)) => Some(keys.read(self, key)?),
        })
    }

    /// The same, with a `default` that is said to be assumed.
    pub fn drawn_or<Q: Quantity>(&mut self, key: &Drawn<Q>, default: Q::Value) -> Result<Distribution> {
        Ok(self.drawn(key)?.unwrap_or_else(|| {
            self.record_default(key, Q::cell(&default));
            Distribution::Fixed(Q::number(default))
        }))
    }
}

impl<Q: Quantity> DistributionKeys<Q> {
    /// They are the table under `key`.
    pub fn read(&self, fields: &mut Fields, key: &dyn AsRef<str>) -> Result<Distribution> {
        let family = fields.require(&self.distribution, "\"exponential\"")?;
        let distribution = match family {
            Family::Fixed => Distribution::Fixed(require(fields, &self.mean)?),
            Family::Exponential => Distribution::Exponential { mean: require(fields, &self.mean)? },
            Family::Weibull => {
                let shape = fields.or(&self.shape, 0.7);
                let mean = self.mean_or(fields, &self.scale, Distribution::weibull_factor(shape))?;
                Distribution::Weibull { mean, shape }
            }
            Family::Lognormal => {
                let sigma = fields.or(&self.sigma, 1.0);
                let mean = self.mean_or(fields, &self.median, libm::exp(sigma * sigma / 2.0))?;
                Distribution::Lognormal { mean, sigma }
            }
            Family::Uniform => {
                let min = fields.get(&self.min).map_or(0.0, Q::number);
                let max = require(fields, &self.max)?;
                if max < min {
                    return Err(fields.blame(&self.max, Error::new("`max` is below `min`", "swap them")));
                }
                Distribution::Uniform { min, max }
            }
            Family::Empirical => Distribution::Empirical(self.values(fields)?.into()),
        };
        fields.finish_table(key, &format!("to this {} distribution", family.name()))?;
        Ok(distribution)
    }

    /// On the command line, `;` separates them.
    fn values(&self, fields: &mut Fields) -> Result<Vec<f64>> {
        let key = &self.values;
        let Several(items) = key.stated().ok_or_else(|| fields.missing(key, "[1, 2, 5]"))?;
        let text = items.join("; ");
        fields.record(key, text.as_str().into());
        if text.split(';').count() > MAX_VALUES {
            let problem = format!("there are more `values` than the limit of {}", grouped(MAX_VALUES));
            return Err(fields.blame(key, Error::new(problem, "sort them, and give the mean of each equal part")));
        }
        let value = |item: &str| match Q::parse(item) {
            Ok(value) => Ok(Q::number(value)),
            Err(expected) => Err(fields.blame(key, Error::value("one of the `values`", item.trim(), &expected))),
        };
        text.split(';').map(value).collect()
    }

    /// The mean, or else `other` times `factor`.
    fn mean_or(&self, fields: &mut Fields, other: &Key<Q>, factor: f64) -> Result<f64> {
        if other.is_stated() && !self.mean.is_stated() {
            Ok(require(fields, other)? * factor)
        } else {
            require(fields, &self.mean)
        }
    }
}

fn require<Q: Quantity>(fields: &mut Fields, key: &Key<Q>) -> Result<f64> {
    fields.require(key, Q::EXAMPLE).map(Q::number)
}
