//! Values to and from the text that people write and read.

mod metrics;
pub mod units;
mod wording;
mod words;

pub use metrics::Unit;
pub use wording::{counted, decimals, grouped, printable, rounded, trials_text};
pub use words::{Named, nearest, same_name, word};

/// A value, or else what was expected in its place.
pub type Parsed<T> = Result<T, String>;
