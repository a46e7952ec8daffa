//! The `Key=value` pairs of one thing, such as a partition. Keys may be in any letter case.

use crate::error::{Error, Result};
use crate::model::Time;
use crate::model::site::Resource;
use crate::text::{Parsed, same_name, units};
use crate::trace::formats::slurm_resources::{self, MEBIBYTE};
use std::cell::RefCell;

/// A key's name as Slurm's manual has it, and then any others that it goes by.
pub type Names = &'static [&'static str];

#[derive(Clone, Default)]
pub struct Entry {
    pairs: Vec<Pair>,
    /// The keys that have been asked for, which are those that a what-if may set.
    asked: RefCell<Vec<(Names, Understood)>>,
}

#[derive(Clone)]
pub struct Pair {
    pub key: String,
    pub text: String,
    /// `file:line`
    pub place: String,
    /// Whether the experiment set it.
    pub is_what_if: bool,
}

/// What a value was taken for.
#[derive(Clone, Copy)]
pub enum Understood {
    Number(f64),
    Span(Time),
    Text,
}

/// The ways in which Slurm writes that there is no value, or no limit.
const NONE: [&str; 7] = ["", "(null)", "n/a", "none", "unlimited", "infinite", "-1"];

impl Entry {
    /// It counts in place of any earlier pair with that key.
    pub fn set(&mut self, pair: Pair) {
        self.pairs.push(pair);
    }

    pub fn remove(&mut self, key: &str) {
        self.pairs.retain(|pair| !same_name(&pair.key, key));
    }

    /// As the site has it.
    pub fn without_what_ifs(&self) -> Entry {
        Entry { pairs: self.pairs.iter().filter(|pair| !pair.is_what_if).cloned().collect(), ..Entry::default() }
    }

    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    /// For a key that no what-if may set.
    pub fn peek(&self, names: &[&str]) -> Option<&Pair> {
        self.pairs.iter().rfind(|pair| names.iter().any(|name| same_name(name, &pair.key)))
    }

    /// The same for its value, which is empty if there is none.
    pub fn peek_text(&self, names: &[&str]) -> &str {
        self.peek(names).and_then(Pair::value).unwrap_or_default()
    }

    pub fn is_what_if(&self, names: &[&str]) -> bool {
        self.peek(names).is_some_and(|pair| pair.is_what_if)
    }

    pub fn asked(&self) -> Vec<(Names, Understood)> {
        self.asked.borrow().clone()
    }

    pub fn parse<T>(&self, names: Names, parse: impl Fn(&str) -> Parsed<T>) -> Result<Option<T>> {
        self.understand(names, parse, |_| Understood::Text)
    }

    /// Empty if there is none.
    pub fn text(&self, names: Names) -> &str {
        self.asked.borrow_mut().push((names, Understood::Text));
        self.peek_text(names)
    }

    /// Whether the list under this key, such as `NO_FAIR_TREE,MAX_TRES`, has `word`.
    pub fn lists(&self, names: Names, word: &str) -> bool {
        self.text(names).split(',').any(|item| same_name(item, word))
    }

    pub fn flag(&self, names: Names) -> Result<bool> {
        Ok(self.parse(names, units::flag)?.unwrap_or(false))
    }

    pub fn number(&self, names: Names) -> Result<Option<f64>> {
        let parse = |text: &str| units::within(units::number(text), 0.0, u32::MAX.into());
        self.understand(names, parse, |&number| Understood::Number(number))
    }

    pub fn count(&self, names: Names) -> Result<Option<u32>> {
        let parse = |text: &str| units::count(units::number(text), 0, u32::MAX);
        self.understand(names, parse, |&count| Understood::Number(count.into()))
    }

    /// A span in which a bare number is minutes.
    pub fn minutes(&self, names: Names) -> Result<Option<Time>> {
        self.understand(names, |text| span(text, Time::MINUTE), |&span| Understood::Span(span))
    }

    /// A span in which it is seconds.
    pub fn seconds(&self, names: Names) -> Result<Option<Time>> {
        self.understand(names, |text| span(text, Time::SECOND), |&span| Understood::Span(span))
    }

    /// Amounts, as in `cpu=80,mem=1T,gres/gpu=8`.
    pub fn amounts(&self, names: Names) -> Result<Vec<(Resource, f64)>> {
        let amount = |resource, text: &str| match resource {
            Resource::Mebibytes => slurm_resources::memory(text) / MEBIBYTE,
            _ => units::number(text),
        };
        Ok(self.parse(names, |list| resources(list, amount))?.unwrap_or_default())
    }

    /// Weights, as in `CPU=1,Mem=0.25G`. That of memory is for each mebibyte, unless it has a unit.
    pub fn weights(&self, names: Names) -> Result<Vec<(Resource, f64)>> {
        let weight = |_, text: &str| {
            let number = text.trim_end_matches(char::is_alphabetic);
            units::number(number) * MEBIBYTE
                / slurm_resources::memory(&format!("1{}", text[number.len()..].to_uppercase()))
        };
        Ok(self.parse(names, |list| resources(list, weight))?.unwrap_or_default())
    }

    fn understand<T>(
        &self,
        names: Names,
        parse: impl Fn(&str) -> Parsed<T>,
        understood: impl Fn(&T) -> Understood,
    ) -> Result<Option<T>> {
        let parse =
            |pair: &Pair| pair.value().map(|text| parse(text).map_err(|expected| pair.refuse(names[0], &expected)));
        let value = self.peek(names).and_then(parse).transpose()?;
        self.asked.borrow_mut().push((names, value.as_ref().map_or(Understood::Text, understood)));
        Ok(value)
    }
}

impl Pair {
    /// `None` where it says that there is none.
    pub fn value(&self) -> Option<&str> {
        let text = self.text.trim();
        (!NONE.iter().any(|none| none.eq_ignore_ascii_case(text))).then_some(text)
    }

    pub fn refuse(&self, name: &str, expected: &str) -> Error {
        self.blame(Error::value(&format!("`{name}`"), &self.text, expected))
    }

    pub fn blame(&self, error: Error) -> Error {
        Error { place: self.place.clone(), ..error }
    }
}

/// Slurm's `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`; a number of the `bare` unit; or a span with units, such as `2d`.
fn span(text: &str, bare: Time) -> Parsed<Time> {
    if text.contains(char::is_alphabetic) {
        return units::span(text);
    }
    let (days, clock) = text.split_once('-').map_or((None, text), |(days, clock)| (Some(units::number(days)), clock));
    let secs = match (days, &clock.split(':').map(units::number).collect::<Vec<_>>()[..]) {
        (None, &[number]) => number * bare.secs(),
        (None, &[minutes, seconds]) => minutes * 60.0 + seconds,
        (days, parts @ ([_] | [_, _] | [_, _, _])) => {
            days.unwrap_or(0.0) * Time::DAY.secs()
                + parts.iter().zip([3600.0, 60.0, 1.0]).map(|(part, unit)| part * unit).sum::<f64>()
        }
        _ => f64::NAN,
    };
    units::seconds(secs).map_err(|_| "a span such as 1-00:00:00, 02:30:00 or 2d".into())
}

/// What a trackable resource stands for, if it is one that a replay knows.
pub fn resource(name: &str) -> Option<Resource> {
    Some(match name.trim().to_lowercase().as_str() {
        "cpu" => Resource::Cpus,
        "mem" => Resource::Mebibytes,
        "node" => Resource::Nodes,
        "gres/gpu" => Resource::Gpus,
        "billing" => Resource::Billing,
        _ => return None,
    })
}

/// Leaves out the resources that are not known, and those that -1 frees of their limit.
fn resources(list: &str, value: impl Fn(Resource, &str) -> f64) -> Parsed<Vec<(Resource, f64)>> {
    let expected = || "a list such as cpu=80,mem=100G,gres/gpu=8".to_owned();
    let mut found = Vec::new();
    for item in list.split_terminator(',') {
        let (name, text) = item.split_once('=').ok_or_else(expected)?;
        if let Some(resource) = resource(name).filter(|_| text.trim() != "-1") {
            found.push((resource, units::within(value(resource, text.trim()), 0.0, 1e18).map_err(|_| expected())?));
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_as_slurm_writes_them() {
        let secs = |text| span(text, Time::MINUTE).map(Time::secs).ok();
        let texts = ["10", "10:30", "1:00:05", "7-0", "1-2:30", "1-00:00:01", "2d", "30 sec"];
        assert_eq!(texts.map(secs), [600.0, 630.0, 3605.0, 604_800.0, 95_400.0, 86_401.0, 172_800.0, 30.0].map(Some));
        assert_eq!(["1:2:3:4", "1-", "soon", "-5"].map(secs), [None; 4]);
    }
}
