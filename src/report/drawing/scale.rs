//! An axis's range and its round ticks.

use crate::text::grouped;

const LOG_MARGIN: f64 = 1.3;

#[derive(Clone, Copy)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
    pub is_log: bool,
}

impl Scale {
    pub fn linear(low: f64, high: f64) -> Scale {
        Scale { low, high: if high > low { high } else { low + 1.0 }, is_log: false }
    }

    /// With a margin; logarithmic where the largest would flatten the rest.
    pub fn around(values: impl Iterator<Item = f64>) -> Scale {
        let Some((low, high)) = extent(values) else { return Scale::linear(0.0, 1.0) };
        if low > 0.0 && high > 10.0 * low {
            return Scale { low: low / LOG_MARGIN, high: high * LOG_MARGIN, is_log: true };
        }
        Scale::with_margin(low, high)
    }

    /// The same, but never logarithmic.
    pub fn linear_around(values: impl Iterator<Item = f64>) -> Scale {
        extent(values).map_or(Scale::linear(0.0, 1.0), |(low, high)| Scale::with_margin(low, high))
    }

    /// Whichever of the two leaves the smaller widest gap between `values`, which are in order.
    pub fn spreading(values: &[f64]) -> Scale {
        let widest_gap = |scale: &Scale| {
            let gaps = values.windows(2).map(|pair| scale.share(pair[1]) - scale.share(pair[0]));
            gaps.clone().fold(0.0, f64::max) / gaps.sum::<f64>()
        };
        let [linear, other] = [Scale::linear_around, Scale::around].map(|scale| scale(values.iter().copied()));
        if widest_gap(&other) < widest_gap(&linear) { other } else { linear }
    }

    pub fn made_linear(self) -> Scale {
        if self.is_log { Scale::linear(0.0, self.high / LOG_MARGIN * 1.05) } else { self }
    }

    fn with_margin(low: f64, high: f64) -> Scale {
        let margin = 0.08 * (if high > low { high - low } else { high.abs() / 100.0 });
        Scale::linear(if low >= 0.0 { (low - margin).max(0.0) } else { low - margin }, high + margin)
    }

    /// In a `unit` that is so many times as large.
    pub fn divided(self, unit: f64) -> Scale {
        Scale { low: self.low / unit, high: self.high / unit, ..self }
    }

    /// How far along `value` lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let shape = |value| if self.is_log { libm::log(value) } else { value };
        (shape(value.clamp(self.low, self.high)) - shape(self.low)) / (shape(self.high) - shape(self.low))
    }

    /// The value that lies so far along.
    pub fn at(&self, share: f64) -> f64 {
        if self.is_log {
            self.low * libm::pow(self.high / self.low, share)
        } else {
            self.low + share * (self.high - self.low)
        }
    }

    pub fn title(&self, title: &str) -> String {
        if self.is_log { format!("{title}, log scale") } else { title.into() }
    }

    pub fn ticks(&self) -> Vec<(f64, String)> {
        let power = |value: f64| libm::log10(value).floor();
        let label = |value: f64, step: f64| match -power(step) {
            places if places > 0.0 => format!("{value:.0$}", places as usize),
            _ => grouped(format!("{value:.0}")),
        };
        let ticks: Vec<_> = if self.is_log {
            let first = power(self.low) as i32;
            let last = power(self.high) as i32;
            let (factors, skip): (&[f64], _) =
                if last - first > 2 { (&[1.0], (last - first) / 7) } else { (&[1.0, 2.0, 5.0], 0) };
            let decades = (first..=last).step_by(1 + skip as usize).map(|power| libm::exp10(power.into()));
            decades.flat_map(|decade| factors.iter().map(move |factor| (factor * decade, decade))).collect()
        } else {
            let least = (self.high - self.low) / 6.0;
            let mut steps = [1.0, 2.0, 5.0, 10.0].into_iter().map(|factor| factor * libm::exp10(power(least)));
            let step = steps.find(|&step| step >= least).unwrap_or(least);
            (0..8).map(|count| (((self.low / step).floor() + f64::from(count)) * step, step)).collect()
        };
        let inside = ticks.into_iter().filter(|(value, _)| (self.low..=self.high).contains(value));
        inside.map(|(value, step)| (value, label(value, step))).collect()
    }
}

/// The least and the greatest.
fn extent(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    values.map(|value| (value, value)).reduce(|(low, high), (value, _)| (low.min(value), high.max(value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_inside() {
        let labels = |scale: Scale| scale.ticks().into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ");
        assert_eq!(labels(Scale::linear(0.0, 2600.0)), "0 500 1,000 1,500 2,000 2,500");
        assert_eq!(labels(Scale::linear(0.11, 0.19)), "0.12 0.14 0.16 0.18");
        assert_eq!(labels(Scale::around([3.0, 80.0].into_iter())), "5 10 20 50 100");
    }
}
