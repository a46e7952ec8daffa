//! The answer for whoever decides, as the manifest keeps it. The report and the workbook open with it.

use crate::text::decimals;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
pub struct Brief {
    /// What to do, in a few words.
    pub headline: String,
    /// The verdict's lines on what the advice gains and gives up.
    pub advice: Vec<String>,
    /// Its lines on how sure that is.
    pub sureness: Vec<String>,
    /// Its lines on how well the replay matches the record.
    pub record: Vec<String>,
    /// What a year's money and energy take for granted.
    pub terms: String,
    /// The baseline and then the advised combination. Only the advised one, if it is the baseline or cannot be compared with it.
    pub sides: Vec<Side>,
    /// Empty where the answer depends on the setting.
    pub measures: Vec<Measure>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Side {
    /// Of the summary.
    pub row: usize,
    pub name: String,
    /// In the first trial: the makespan, and the percent of the work that was done after each equal part of it.
    pub makespan_s: f64,
    pub work_done: Vec<f64>,
}

/// One figure, in a unit for people.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Measure {
    /// `Waste a year (core-h)`
    pub heading: String,
    /// For each of the sides.
    pub values: Vec<f64>,
    /// Half the width of the 95% interval of their difference.
    pub margin: Option<f64>,
    /// `better`, `worse`, `the same` or `unclear`; empty with one side.
    pub judgement: String,
}

impl Measure {
    /// The decimals that show its values to three digits, and their difference or its margin to two.
    pub fn places(&self) -> usize {
        let change = self.values.first().zip(self.values.last()).map_or(0.0, |(before, after)| (after - before).abs());
        let of_change = decimals(change.max(self.margin.unwrap_or(0.0))).saturating_sub(1);
        self.values.iter().map(|&value| decimals(value)).fold(of_change, usize::max)
    }
}
