//! A setting's value, as tables and the manifest have it.

use crate::model::Time;
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Whole(u64),
    Number(f64),
    Span(Time),
    Flag(bool),
    Text(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resolved {
    /// `platform.nodes`
    pub key: String,
    pub value: Cell,
    pub swept: bool,
    /// Whether it is a default.
    pub assumed: bool,
}

macro_rules! cells {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Cell {
            fn from(value: $from) -> Cell {
                Cell::$variant(value.into())
            }
        }
    )*};
}

cells!(u32 => Whole, u64 => Whole, f64 => Number, Time => Span, bool => Flag, String => Text, &str => Text);

impl Cell {
    /// Spans are seconds.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Cell::Whole(whole) => (*whole).into(),
            Cell::Flag(flag) => (*flag).into(),
            Cell::Text(text) => text.as_str().into(),
            Cell::Number(_) | Cell::Span(_) => self.number().into(),
        }
    }

    /// Spans are seconds.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Cell::Whole(whole) => Some(whole as f64),
            Cell::Number(number) => Some(number),
            Cell::Span(span) => Some(span.secs()),
            Cell::Flag(_) | Cell::Text(_) => None,
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cell::Whole(whole) => whole.fmt(f),
            Cell::Number(number) => number.fmt(f),
            Cell::Span(span) => span.fmt(f),
            Cell::Flag(flag) => flag.fmt(f),
            Cell::Text(text) => text.fmt(f),
        }
    }
}
