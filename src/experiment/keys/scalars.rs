//! The kinds of single value that keys take.

use crate::experiment::Cell;
use crate::model::{METRICS, Metric, Platform, Time, Workload};
use crate::scenario::PRESETS;
use crate::text::{Named, Parsed, nearest, same_name, units, word};
use crate::trace;
use std::marker::PhantomData;

pub trait Scalar {
    type Value: Clone;

    fn parse(text: &str) -> Parsed<Self::Value>;

    /// The value as tables and the manifest have it.
    fn cell(value: &Self::Value) -> Cell;

    /// All that may be written, if that is a few words.
    fn words() -> Vec<&'static str> {
        Vec::new()
    }
}

/// Declares each kind from the type of its values and its parser.
macro_rules! scalars {
    ($($(#[$doc:meta])* $name:ident: $value:ty = $parse:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl Scalar for $name {
            type Value = $value;

            fn parse(text: &str) -> Parsed<$value> {
                let parse: fn(&str) -> Parsed<$value> = $parse;
                parse(text)
            }

            fn cell(value: &$value) -> Cell {
                value.clone().into()
            }
        }
    )*};
}

scalars! {
    Text: String = |text| Ok(text.into());
    Switch: bool = units::flag;
    Span: Time = units::span;
    PositiveSpan: Time = units::positive_span;
    /// In bytes.
    Size: u64 = |text| units::bytes(units::size(text));
    /// In bytes a second.
    Bandwidth: f64 = units::bandwidth;
    Share: f64 = |text| units::share(units::fraction(text));
    Speed: f64 = |text| units::speed(units::number(text));
    Factor: f64 = |text| number(text, 0.0, 1e6);
    RateScale: f64 = |text| number(text, 0.001, 1e6);
    LoadScale: f64 = |text| number(text, 0.001, 1000.0);
    Jitter: f64 = |text| number(text, 0.0, 5.0);
    Sigma: f64 = |text| number(text, 0.0, 20.0);
    WeibullShape: f64 = |text| number(text, 0.05, 100.0);
    Watts: f64 = units::watts;
    Pue: f64 = |text| number(text, 1.0, 10.0);
    /// In grams a kWh. No grid is under 2, so such a figure is in kilograms.
    CarbonIntensity: f64 = |text| {
        number(text, 2.0, 1e4).or_else(|_| number(text, 0.0, 0.0)).map_err(|_| "grams a kWh, such as 300".into())
    };
    Price: f64 = |text| number(text, 0.0, 1e9);
    /// Markets sometimes pay those who draw.
    EnergyPrice: f64 = |text| number(text, -1e9, 1e9);
    Seed: u64 = |text| text.parse().map_err(|_| "a whole number of 0 or more".into());
    Zone: String = |name| trace::zone(name).map(|_| name.into());
}

fn number(text: &str, low: f64, high: f64) -> Parsed<f64> {
    units::within(units::number(text), low, high)
}

/// A whole number between two bounds.
pub struct Count<const LOW: u32, const HIGH: u32>;

pub type Nodes = Count<1, { Platform::MAX_NODES }>;
pub type Cores = Count<1, { Platform::MAX_CORES }>;
pub type JobCount = Count<1, { Workload::MAX_JOBS }>;

impl<const LOW: u32, const HIGH: u32> Scalar for Count<LOW, HIGH> {
    type Value = u32;

    fn parse(text: &str) -> Parsed<u32> {
        units::count(units::number(text), LOW, HIGH)
    }

    fn cell(count: &u32) -> Cell {
        (*count).into()
    }
}

/// A variant of the enum `E`.
pub struct Word<E>(PhantomData<E>);

impl<E: Named> Scalar for Word<E> {
    type Value = E;

    fn parse(text: &str) -> Parsed<E> {
        E::parse(text)
    }

    fn cell(variant: &E) -> Cell {
        variant.name().into()
    }

    fn words() -> Vec<&'static str> {
        E::names()
    }
}

pub struct PresetName;

impl Scalar for PresetName {
    type Value = &'static str;

    fn parse(text: &str) -> Parsed<&'static str> {
        word(text, PRESETS)
    }

    fn cell(name: &&'static str) -> Cell {
        (*name).into()
    }

    fn words() -> Vec<&'static str> {
        PRESETS.into()
    }
}

pub struct MetricName;

impl Scalar for MetricName {
    type Value = &'static Metric;

    fn parse(text: &str) -> Parsed<&'static Metric> {
        METRICS.iter().find(|metric| same_name(metric.name, text)).ok_or_else(|| {
            format!("the name of a metric, such as `{}`", nearest(text, Self::words()).unwrap_or(Metric::MAKESPAN.name))
        })
    }

    fn cell(metric: &&'static Metric) -> Cell {
        metric.name.into()
    }

    fn words() -> Vec<&'static str> {
        METRICS.iter().map(|metric| metric.name).collect()
    }
}
