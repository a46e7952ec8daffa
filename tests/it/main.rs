//! One test binary, as each would link polars anew.

mod batch;
mod by_hand;
mod command_line;
mod coverage;
mod cross_product;
mod docs;
mod estimates;
mod failure_traces;
mod fault_tolerance;
mod inputs;
mod limits;
mod logs;
mod mistakes;
mod proof;
mod properties;
mod reference;
mod releases;
mod reports;
mod risk;
mod shared;
mod sharing;
mod statistics;
mod support;
mod tools;
mod workflow_files;
mod workflows;
