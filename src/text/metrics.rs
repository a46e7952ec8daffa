//! A metric's values as people read them.

use super::{decimals, grouped, rounded};
use crate::model::{Metric, Time};

/// How a column of one metric's values is written: all in one unit, and to the same decimals.
pub struct Unit {
    /// `waste (core-h)`
    pub heading: String,
    pub symbol: &'static str,
    pub size: f64,
    places: usize,
}

impl Unit {
    pub fn figure(&self, value: f64) -> String {
        let text = format!("{:.*}", self.places, value / self.size);
        if self.places == 0 { grouped(text) } else { text }
    }

    /// With a further digit, for a figure that is held against a bound.
    pub fn finer_figure(&self, value: f64) -> String {
        if self.places == 0 { self.figure(value) } else { format!("{:.*}", self.places + 1, value / self.size) }
    }
}

impl Metric {
    /// Its name without the unit.
    pub(crate) fn title(&self) -> String {
        match self.name {
            "energy_kwh" => return "energy".into(),
            "waste_kwh" => return "wasted energy".into(),
            "carbon_kg" => return "carbon".into(),
            "waste_cost" => return "cost of waste".into(),
            _ => {}
        }
        if let Some(name) = self.name.strip_suffix("_gpu_s") {
            return format!("GPU {name}");
        }
        let name = self.name.strip_suffix("_core_s").or(self.name.strip_suffix("_s")).unwrap_or(self.name);
        name.trim_end_matches("_mean").replace('_', " ")
    }

    /// Whether it runs from 0 to 1.
    pub(crate) fn is_share(&self) -> bool {
        ["ettr", "goodput", "utilization", "stalled_share", "fairness"].contains(&self.name)
    }

    /// The unit that suits the least of `values`.
    pub(crate) fn unit(&self, values: impl Iterator<Item = f64>) -> Unit {
        let least = values.map(f64::abs).filter(|&value| value > 0.0).min_by(f64::total_cmp).unwrap_or(0.0);
        let hour = Time::HOUR.secs();
        let (size, symbol) = match self.name {
            name if name.ends_with("_core_s") && least >= hour => (hour, "core-h"),
            name if name.ends_with("_core_s") => (1.0, "core-s"),
            _ if self.is_of_gpus() && least >= hour => (hour, "GPU-h"),
            _ if self.is_of_gpus() => (1.0, "GPU-s"),
            name if name.ends_with("_s") => {
                let (span, symbol) = Time::from_secs(least).unit();
                (span.secs(), symbol)
            }
            name if name.ends_with("_kwh") && least >= 1000.0 => (1000.0, "MWh"),
            name if name.ends_with("_kwh") => (1.0, "kWh"),
            name if name.ends_with("_kg") && least >= 1000.0 => (1000.0, "t CO2"),
            name if name.ends_with("_kg") => (1.0, "kg CO2"),
            _ => (1.0, ""),
        };
        let heading = if symbol.is_empty() { self.title() } else { format!("{} ({symbol})", self.title()) };
        Unit { heading, symbol, size, places: decimals(least / size) }
    }

    /// Two different values in one unit, with as many decimals as it takes to tell them apart.
    pub(crate) fn say_apart(&self, first: f64, second: f64) -> (String, String) {
        let mut unit = self.unit([first, second].into_iter());
        while unit.places < 9 && unit.figure(first) == unit.figure(second) {
            unit.places += 1;
        }
        let say = |value| format!("{} {}", unit.figure(value), unit.symbol).trim_end().into();
        (say(first), say(second))
    }

    /// One value with its unit.
    pub(crate) fn say(&self, value: f64) -> String {
        let unit = self.unit([value].into_iter());
        format!("{} {}", rounded(value / unit.size), unit.symbol).trim_end().into()
    }
}
