//! Files to frames to model. A reader in `formats` gives a frame of a native table, and `native`
//! makes the model's types from such frames, wherever they came from.

mod formats;
mod frame;
mod native;
mod source;

pub use formats::expression::split_expression;
pub use frame::dates::parse_date;
pub use native::costs::read_costs;
pub use native::edges::read_edges;
pub use native::jobs::{JobsFile, Machine, Origin, read_jobs};
pub use native::load::read_load;
pub use native::nodes::read_nodes;
pub use native::outages::{OutagesFile, read_outages};
pub use source::Source;

use std::collections::BTreeMap;

/// What was read from a file and what was left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Account {
    pub format: &'static str,
    pub records: usize,
    /// How many records were skipped, by reason.
    pub skipped: BTreeMap<&'static str, usize>,
    pub ignored_columns: Vec<String>,
    /// How many empty cells took their column's default, by column.
    pub defaulted: BTreeMap<&'static str, usize>,
}

impl Account {
    fn of(format: &'static str) -> Account {
        Account { format, ..Account::default() }
    }

    fn skip(&mut self, reason: &'static str) {
        *self.skipped.entry(reason).or_default() += 1;
    }
}
