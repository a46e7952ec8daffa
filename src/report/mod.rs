//! Results for people: the verdict, the page with its charts, the workbook, and one run explained. Nothing here replays.

mod charts;
pub mod comparison;
mod curves;
pub mod dimensions;
mod drawing;
pub mod explain;
mod findings;
mod first_page;
mod first_sheet;
mod page;
pub mod plot;
mod safe_work;
mod steps;
mod trends;
pub mod validation;
mod verdict;
mod workbook;

pub use page::build;
pub use verdict::{AtOtherCost, verdict};
