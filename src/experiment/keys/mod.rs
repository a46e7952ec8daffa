//! The types that a section's keys are declared with.
//!
//! A section is a struct with a field for each key. Its parser, the list of known keys and the JSON Schema are
//! all derived from that struct. A field that is a plain struct is a group of further keys in the same table.

mod deserializer;
pub mod scalars;

pub use deserializer::deserialize;
pub use scalars::Scalar;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::{Deserializer, Error as _};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// A key that takes one value of the kind `S`.
pub type Key<S> = Slot<One<S>>;

/// A key that knows its own name, whether or not the user stated it.
pub struct Slot<T> {
    /// From its section: `rack.uptime`.
    name: String,
    stated: Option<T>,
}

impl<T> Slot<T> {
    pub fn is_stated(&self) -> bool {
        self.stated.is_some()
    }

    /// Readers go through [`Fields`](super::fields::Fields), which records what they use.
    pub(super) fn stated(&self) -> Option<&T> {
        self.stated.as_ref()
    }
}

impl<T> AsRef<str> for Slot<T> {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

/// The deserializer gives a map of one entry, from the key's name to its value if it has one.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Slot<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, stated) = BTreeMap::deserialize(deserializer)?.pop_first().unwrap_or_default();
        Ok(Slot { name, stated })
    }
}

/// Any value may be a list, which is swept, or a range, which is searched.
impl<T: JsonSchema> JsonSchema for Slot<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        or_list(T::json_schema(generator))
    }
}

pub fn or_list(one: Schema) -> Schema {
    let range = json_schema!({ "type": "object", "minProperties": 2, "propertyNames": { "enum": ["from", "to"] } });
    json_schema!({ "anyOf": [one, { "type": "array", "items": one }, range] })
}

/// A value, parsed and checked.
pub struct One<S: Scalar>(pub S::Value);

impl<'de, S: Scalar> Deserialize<'de> for One<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        S::parse(&String::deserialize(deserializer)?).map(One).map_err(D::Error::custom)
    }
}

impl<S: Scalar> JsonSchema for One<S> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        std::any::type_name::<S>().into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        words_or_any(&S::words())
    }
}

/// The schema of a value that is one of `words`, if there are any.
pub fn words_or_any(words: &[&str]) -> Schema {
    match words {
        [] => json_schema!({ "type": ["string", "number", "boolean"] }),
        words => json_schema!({ "enum": words }),
    }
}

/// A value that may be written in short, or as a table.
#[derive(Deserialize, JsonSchema)]
#[schemars(untagged, inline, description = "")]
pub enum Form<S, T> {
    Short(S),
    Table(T),
}

/// A list that is one value, and is not swept.
#[derive(Deserialize, JsonSchema)]
pub struct Several(#[schemars(with = "Slot<One<scalars::Text>>")] pub Vec<String>);
