//! Parsers of flags' values. They take what the experiment file takes.

use crate::model::{Cause, Time};
use crate::text::{Named, Parsed, units};
use crate::trace::{self, Requeued};

/// An error that says what was expected, as advice.
pub fn advised<T>(parsed: Parsed<T>) -> Parsed<T> {
    parsed.map_err(|expected| format!("write {expected}"))
}

pub fn count(high: u32) -> impl Fn(&str) -> Parsed<u32> + Clone {
    move |text| advised(units::count(units::number(text), 1, high))
}

pub fn span(text: &str) -> Parsed<Time> {
    advised(units::span(text))
}

pub fn positive_span(text: &str) -> Parsed<Time> {
    advised(units::positive_span(text))
}

pub fn share(text: &str) -> Parsed<f64> {
    advised(units::share(units::fraction(text)))
}

pub fn timezone(text: &str) -> Parsed<String> {
    advised(trace::zone(text).map(|_| text.into()))
}

pub fn requeued(text: &str) -> Parsed<Requeued> {
    advised(Requeued::parse(text))
}

pub fn cause(text: &str) -> Parsed<Cause> {
    advised(Cause::parse(text))
}
