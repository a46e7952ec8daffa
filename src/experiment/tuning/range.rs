//! `{ from = "10m", to = "24h" }`: a value that `tune` chooses, and the steps in which it does.

use crate::experiment::document::{Node, Value, dotted};
use crate::model::Time;
use crate::text::{Parsed, units};
use serde::{Deserialize, Serialize};

/// Each step of a range that is not a count is at most this many times the one before.
const RATIO: f64 = 1.02;
const LEAST_STEPS: u32 = 100;

/// A range as the experiment has it.
pub struct Written<'a> {
    /// `policies.checkpoint.interval`
    pub key: String,
    pub line: usize,
    pub from: &'a str,
    pub to: &'a str,
}

/// Its values are at the positions from 0 to `steps`.
#[derive(Clone)]
pub struct Range {
    pub key: String,
    pub steps: u32,
    kind: Kind,
    from: f64,
    to: f64,
    /// As written.
    ends: [String; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Count,
    Number,
    Span,
    Size,
    Bandwidth,
}

/// One of a range's values.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Choice {
    pub key: String,
    /// As an experiment would have it.
    pub text: String,
    /// Spans are seconds, and sizes bytes.
    pub number: f64,
    /// Whether it is the range's first or last.
    pub is_end: bool,
}

impl Range {
    /// `takes` tells whether the key would accept a value.
    pub fn new(written: &Written, takes: impl Fn(&str) -> bool) -> Parsed<Range> {
        let ends = [written.from, written.to];
        let reads_both = |kind: &Kind| ends.iter().all(|end| kind.read(end).is_finite());
        let kind = [Kind::Number, Kind::Span, Kind::Size, Kind::Bandwidth].into_iter().find(reads_both);
        let kind = kind.ok_or("two numbers, spans or sizes, as in { from = \"10m\", to = \"24h\" }")?;
        let [from, to] = ends.map(|end| kind.read(end));
        if from >= to {
            return Err("a `from` that is below its `to`".into());
        }
        let is_whole = kind == Kind::Number && from.fract() == 0.0 && to.fract() == 0.0;
        let kind = if is_whole && !takes(&(from + 0.5).to_string()) { Kind::Count } else { kind };
        let steps = match kind {
            Kind::Count => (to - from) as u32,
            _ if from > 0.0 => ((libm::log(to / from) / libm::log(RATIO)).ceil() as u32).max(LEAST_STEPS),
            _ => LEAST_STEPS,
        };
        Ok(Range { key: written.key.clone(), steps, kind, from, to, ends: ends.map(String::from) })
    }

    pub fn is_count(&self) -> bool {
        self.kind == Kind::Count
    }

    /// Rounded to as few digits as tell it from its neighbours.
    pub fn choice(&self, position: u32) -> Choice {
        let is_end = position == 0 || position >= self.steps;
        let text = if is_end {
            self.ends[usize::from(position > 0)].clone()
        } else {
            let value = self.exact(position);
            let (size, symbol) = self.kind.unit(value);
            let step = (value - self.exact(position - 1)) / size;
            let places = if self.is_count() { 0.0 } else { -libm::log10(step / 2.0).floor() };
            let scale = libm::exp10(places.clamp(0.0, 15.0));
            format!("{}{symbol}", (value / size * scale).round() / scale)
        };
        Choice { key: self.key.clone(), number: self.kind.read(&text), text, is_end }
    }

    fn exact(&self, position: u32) -> f64 {
        let share = f64::from(position) / f64::from(self.steps);
        if self.is_count() || self.from <= 0.0 {
            self.from + share * (self.to - self.from)
        } else {
            self.from * libm::pow(self.to / self.from, share)
        }
    }
}

impl Kind {
    /// NaN if `text` is not of this kind.
    fn read(self, text: &str) -> f64 {
        match self {
            Kind::Count | Kind::Number => units::fraction(text),
            Kind::Span => units::span(text).map_or(f64::NAN, Time::secs),
            Kind::Size => units::size(text),
            Kind::Bandwidth => units::bandwidth(text).unwrap_or(f64::NAN),
        }
    }

    /// The unit that suits `value`, and its symbol.
    fn unit(self, value: f64) -> (f64, String) {
        let of_bytes = || {
            let larger = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
            larger.into_iter().find(|&(size, _)| value >= size).unwrap_or((1.0, "B"))
        };
        match self {
            Kind::Count | Kind::Number => (1.0, String::new()),
            Kind::Span => {
                let (unit, symbol) = Time::from_secs(value).unit();
                (unit.secs(), symbol.into())
            }
            Kind::Size => (of_bytes().0, of_bytes().1.into()),
            Kind::Bandwidth => (of_bytes().0, format!("{}/s", of_bytes().1)),
        }
    }
}

impl Node {
    /// Every range in the experiment, in order.
    pub(in crate::experiment) fn ranges(&self) -> Vec<Written<'_>> {
        self.ranges_under("")
    }

    fn ranges_under(&self, key: &str) -> Vec<Written<'_>> {
        if let Some((from, to)) = self.ends(key) {
            return vec![Written { key: key.into(), line: self.line, from, to }];
        }
        match &self.value {
            Value::List(items) => items.iter().flat_map(|item| item.ranges_under(key)).collect(),
            _ => self.entries().iter().flat_map(|(name, node)| node.ranges_under(&dotted(key, name))).collect(),
        }
    }

    /// If this node, under `key`, is a range. In two sections, `from` and `to` cut a log instead.
    fn ends(&self, key: &str) -> Option<(&str, &str)> {
        let text = |name| if let Value::Scalar(text) = &self.get(name)?.value { Some(text.as_str()) } else { None };
        let is_range = self.entries().len() == 2 && !["", "workload", "failures"].contains(&key);
        text("from").zip(text("to")).filter(|_| is_range)
    }

    /// Puts `text` in place of the range under the dotted `key`, in a tree with no lists.
    pub(super) fn choose(&mut self, key: &str, text: &str) {
        let Value::Table(entries) = &mut self.value else { return };
        let key = key.to_lowercase().replace('-', "_");
        for (name, node) in entries {
            if *name == key {
                *node = Node { line: node.line, swept: true, value: Value::Scalar(text.into()) };
            } else if let Some(rest) = key.strip_prefix(name.as_str()).and_then(|rest| rest.strip_prefix('.')) {
                node.choose(rest, text);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(from: &str, to: &str, takes_fractions: bool) -> Range {
        Range::new(&Written { key: String::new(), line: 1, from, to }, |_| takes_fractions).unwrap()
    }

    #[test]
    fn every_step_is_a_new_value_in_few_digits() {
        // The middle of 1 h and 100 h, in 233 steps, lies either side of 10 h.
        let hours = range("1h", "100h", true);
        assert_eq!([116, 117].map(|position| hours.choice(position).text), ["9.9h", "10.1h"]);
        assert_eq!(range("2048", "2058", false).choice(3).text, "2051");
        assert_eq!(range("0", "1", true).choice(37).text, "0.37");
        for range in [hours, range("0.99", "0.999", true), range("0", "3m", true), range("1 MB/s", "9 TB/s", true)] {
            let numbers: Vec<_> = (0..=range.steps).map(|position| range.choice(position).number).collect();
            assert!(numbers.is_sorted_by(|a, b| a < b), "{numbers:?}");
        }
    }
}
