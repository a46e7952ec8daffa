//! Which candidates meet a search's goal, and what its finalists come to on fresh trials.

mod answer;
mod json;
mod judge;

pub use answer::{Answer, AsGood};
pub use judge::{Contender, Judge, Meets};
