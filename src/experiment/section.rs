//! A section of the experiment, with a variant for each choice of one item from each of its lists.

use super::cell::Resolved;
use super::document::{Experiment, Node};
use super::fields::Fields;
use super::keys::{Slot, deserialize};
use crate::error::{Error, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::marker::PhantomData;

/// A key of the top level whose value is swept, and only then read as the keys `K`.
pub type SectionKey<K> = Slot<Unread<K>>;

#[derive(Deserialize)]
pub struct Unread<K>(PhantomData<K>);

impl<K: JsonSchema> JsonSchema for Unread<K> {
    fn schema_name() -> Cow<'static, str> {
        K::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        K::json_schema(generator)
    }
}

pub struct Section<'a, K> {
    experiment: &'a Experiment,
    name: &'a str,
    variants: Vec<(Node, K)>,
}

/// What was made of one variant, and its settings as resolved.
pub struct Variant<T> {
    pub made: T,
    pub values: Vec<Resolved>,
}

impl<'a, K: DeserializeOwned> Section<'a, K> {
    /// Checks every key and value now, so that a slip is reported before a large file is read.
    pub fn new(experiment: &'a Experiment, root: &Node, key: &'a SectionKey<K>) -> Result<Self> {
        let section = root.section(key.as_ref());
        // A list of names beside a list of files would give every name to every file.
        if let Some(names) = section.get("name").filter(|names| names.count() > 1) {
            let fix = format!("give each trace a table of its own: [[{}]], with its name and its file", key.as_ref());
            return Err(experiment.blame(names.line, Error::new("`name` is a list", fix)));
        }
        Section::of(experiment, key.as_ref(), &section)
    }

    /// The same for any `node`.
    pub fn of(experiment: &'a Experiment, name: &'a str, node: &Node) -> Result<Self> {
        let with_keys = |node| deserialize(experiment, name, &node).map(|keys| (node, keys));
        Ok(Section { experiment, name, variants: node.variants().into_iter().map(with_keys).collect::<Result<_>>()? })
    }

    pub fn read<T>(&self, mut read: impl FnMut(&mut Fields, &K) -> Result<T>) -> Result<Vec<Variant<T>>> {
        (0..self.count()).map(|place| self.read_one(place, &mut read)).collect()
    }

    /// Of its variants.
    pub fn count(&self) -> usize {
        self.variants.len()
    }

    /// For variants that are too large to hold all at once.
    pub fn read_one<T>(&self, place: usize, read: impl FnOnce(&mut Fields, &K) -> Result<T>) -> Result<Variant<T>> {
        let (node, keys) = &self.variants[place];
        let mut fields = Fields::new(self.experiment, self.name, node);
        let made = read(&mut fields, keys)?;
        Ok(Variant { made, values: fields.into_resolved() })
    }
}
