//! PlanetLab load: one host's CPU use in percent, a line every five minutes.

use super::{Evidence, Format};
use crate::error::{Error, Result};
use crate::model::Time;
use crate::text::units;
use crate::trace::Source;

pub const FORMAT: Format<Vec<f64>> = Format { name: "planetlab", evidence: Evidence::Faint, recognises, read };

pub const STEP: Time = Time::from_micros(300_000_000);

fn recognises(head: &str) -> bool {
    !head.trim().is_empty() && head.trim().lines().take(3).all(|line| !units::number(line).is_nan())
}

/// The share of the CPU that is available in each step.
fn read(source: &Source) -> Result<Vec<f64>> {
    let share = |(line, text): (usize, &str)| {
        let used = units::within(units::number(text), 0.0, 100.0)
            .map_err(|expected| Error::value("the CPU use", text, &expected).at(&source.path, line))?;
        Ok((100.0 - used) / 100.0)
    };
    (1..).zip(source.text().lines()).filter(|(_, text)| !text.trim().is_empty()).map(share).collect()
}
