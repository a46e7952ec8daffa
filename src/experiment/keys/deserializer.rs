//! Serde's way into one variant of a table. It shows a struct every key, stated or not, and its errors have lines.

use crate::error::Error;
use crate::experiment::document::{Experiment, Node, Value, dotted, heading};
use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;
use std::cell::RefCell;
use std::iter::once;

/// The keys of the section called `section`, from a `node` that has no lists left to sweep.
pub fn deserialize<K: DeserializeOwned>(experiment: &Experiment, section: &str, node: &Node) -> Result<K, Error> {
    let table = Stated { experiment, section, name: String::new(), node: Some(node) };
    K::deserialize(table.clone()).map_err(|fault| table.explain(fault))
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    /// What a value's parser expected. It has yet to be given its key and its line.
    #[error("{0}")]
    Expected(String),
    #[error("{0}")]
    Explained(Error),
}

impl de::Error for Fault {
    fn custom<T: std::fmt::Display>(expected: T) -> Fault {
        Fault::Expected(expected.to_string())
    }
}

/// What the user stated for a key, if anything.
#[derive(Clone)]
struct Stated<'a> {
    experiment: &'a Experiment,
    section: &'a str,
    /// From the section; empty for the section itself.
    name: String,
    node: Option<&'a Node>,
}

impl<'a> Stated<'a> {
    fn child(&self, key: &str) -> Stated<'a> {
        Stated { name: dotted(&self.name, key), node: self.node.and_then(|node| node.get(key)), ..*self }
    }

    fn path(&self) -> String {
        dotted(self.section, &self.name)
    }

    fn value(&self) -> Option<&'a Value> {
        self.node.map(|node| &node.value)
    }

    fn explain(&self, fault: Fault) -> Error {
        let error = match (fault, self.value()) {
            (Fault::Explained(error), _) => error,
            (Fault::Expected(expected), Some(Value::Scalar(text))) => {
                Error::value(&format!("`{}`", self.path()), text, &expected)
            }
            (Fault::Expected(_), _) => {
                Error::new(format!("`{}` takes a single value", self.path()), "remove the list or table round it")
            }
        };
        self.experiment.blame(self.node.map_or(1, |node| node.line), error)
    }

    /// Refuses anything but a table of `known` keys.
    fn check_table(&self, known: &[&str]) -> Result<(), Fault> {
        match self.node {
            Some(node) if matches!(node.value, Value::Table(_)) => {
                node.check_keys(self.experiment, &heading(&self.path()), known).map_err(Fault::Explained)
            }
            _ => Err(Fault::Expected(format!("a [{}] section, with keys among {}", self.path(), known.join(", ")))),
        }
    }
}

impl<'de> Deserializer<'de> for Stated<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.value() {
            Some(Value::Scalar(text)) => visitor.visit_str(text),
            _ => Err(Fault::Expected("a single value".into())),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.node.is_some() { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let items = match self.value() {
            Some(Value::Several(items)) => items,
            Some(Value::Scalar(only)) => std::slice::from_ref(only),
            _ => return self.deserialize_any(visitor),
        };
        visitor.visit_seq(SeqDeserializer::new(items.iter().map(String::as_str)))
    }

    /// The only enum is [`Form`](super::Form).
    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Fault> {
        let form = if matches!(self.value(), Some(Value::Table(_))) { "Table" } else { "Short" };
        visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(once((form, self)))))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let known = RefCell::default();
        let table = Field { table: &self, key: "", known: &known }.deserialize_struct("", keys, visitor)?;
        self.check_table(&known.into_inner())?;
        Ok(table)
    }

    /// A table whose keys are the user's to choose.
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let Some(Value::Table(entries)) = self.value() else {
            return Err(Fault::Expected("it in braces, as in { id = \"Job no.\" }".into()));
        };
        let known = RefCell::default();
        let field = |key| (key, Field { table: &self, key, known: &known });
        visitor.visit_map(MapDeserializer::new(entries.iter().map(|(key, _)| field(key.as_str()))))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit tuple tuple_struct identifier
        ignored_any
    }
}

impl IntoDeserializer<'_, Fault> for Stated<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A field of a table's struct: one [`Slot`](super::Slot), or a group of them.
#[derive(Clone, Copy)]
struct Field<'a, 'k> {
    table: &'a Stated<'a>,
    key: &'k str,
    /// Collects the table's keys, from all of its groups.
    known: &'a RefCell<Vec<&'k str>>,
}

impl<'de> Deserializer<'de> for Field<'_, '_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.known.borrow_mut().push(self.key);
        let stated = self.table.child(self.key);
        let slot = visitor.visit_map(MapDeserializer::new(once((stated.name.as_str(), stated.clone()))));
        slot.map_err(|fault| Fault::Explained(stated.explain(fault)))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_map(MapDeserializer::new(keys.iter().map(|&key| (key, Field { key, ..self }))))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, Fault> for Field<'_, '_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
