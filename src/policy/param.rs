//! A policy's parameters. Each has a kind, which gives the type of its value.

use crate::model::Time;
use crate::text::{Parsed, same_name, units};

/// A parameter of a policy. A [`Spec`](super::Spec) lists them by reference, whatever their kinds.
pub struct Param<K: ?Sized = dyn AnyKind> {
    /// Its key.
    pub name: &'static str,
    /// Its meaning, with no full stop.
    pub about: &'static str,
    /// As a user would write it.
    pub default: &'static str,
    /// The values that it takes.
    pub kind: K,
}

/// The values that a parameter takes.
pub trait Kind: Sync {
    /// What [`Args::get`] gives.
    type Value: Default;

    /// The value, or else what should have been written.
    fn parse(&self, text: &str) -> Result<Self::Value, String>;

    /// All that may be written, if that is a few words.
    fn words(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

/// What can be asked of a [`Kind`] without knowing the type of its values.
pub trait AnyKind: Sync {
    /// `text` as a label shows it, or else what should have been written.
    fn check(&self, text: &str) -> Result<String, String>;

    /// See [`Kind::words`].
    fn choices(&self) -> Vec<&'static str>;
}

impl<K: Kind> AnyKind for K {
    fn check(&self, text: &str) -> Parsed<String> {
        self.parse(text)?;
        Ok(self.words().into_iter().find(|word| same_name(word, text)).unwrap_or(text.trim()).into())
    }

    fn choices(&self) -> Vec<&'static str> {
        self.words()
    }
}

/// A span above zero.
pub struct Span;

impl Kind for Span {
    type Value = Time;

    fn parse(&self, text: &str) -> Parsed<Time> {
        units::positive_span(text)
    }
}

/// A whole number between two bounds.
pub struct Count(pub u32, pub u32);

impl Kind for Count {
    type Value = u32;

    fn parse(&self, text: &str) -> Parsed<u32> {
        units::count(units::number(text), self.0, self.1)
    }
}

/// A number between two bounds.
pub struct Number(pub f64, pub f64);

impl Kind for Number {
    type Value = f64;

    fn parse(&self, text: &str) -> Parsed<f64> {
        units::within(units::fraction(text), self.0, self.1)
    }
}

/// A value of another kind, or `auto` for the policy's own choice.
pub struct OrAuto<K>(pub K);

impl<K: Kind> Kind for OrAuto<K> {
    type Value = Option<K::Value>;

    fn parse(&self, text: &str) -> Parsed<Self::Value> {
        let stated = (!same_name(text, "auto")).then(|| self.0.parse(text));
        stated.transpose().map_err(|expected| format!("{expected}, or auto"))
    }
}

/// True or false.
pub struct Switch;

impl Kind for Switch {
    type Value = bool;

    fn parse(&self, text: &str) -> Parsed<bool> {
        units::flag(text)
    }
}

/// One of these words, each with the value that it stands for.
pub struct Word<T: 'static>(pub &'static [(&'static str, T)]);

impl<T: Copy + Default + Sync> Kind for Word<T> {
    type Value = T;

    fn parse(&self, text: &str) -> Parsed<T> {
        let found = self.0.iter().find(|(word, _)| same_name(word, text));
        found.map(|&(_, value)| value).ok_or_else(|| format!("one of {}", self.words().join(", ")))
    }

    fn words(&self) -> Vec<&'static str> {
        self.0.iter().map(|&(word, _)| word).collect()
    }
}

/// The parameters that the user set, as written.
#[derive(Clone, Debug, Default)]
pub struct Args(Vec<(&'static str, String)>);

impl Args {
    /// What the user set, or else the default.
    pub fn get<K: Kind>(&self, param: &Param<K>) -> K::Value {
        // Both were checked when the policy was chosen.
        param.kind.parse(self.text(param.name).unwrap_or(param.default)).unwrap_or_default()
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(set, _)| *set == name).map(|(_, text)| text.as_str())
    }

    pub(super) fn set(&mut self, param: &Param, text: &str) -> Parsed<()> {
        self.0.push((param.name, param.kind.check(text)?));
        Ok(())
    }
}
