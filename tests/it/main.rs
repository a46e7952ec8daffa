//! One test binary, as each would link polars anew.

mod by_hand;
mod command_line;
mod docs;
mod failure_traces;
mod inputs;
mod properties;
mod reference;
mod shared;
mod statistics;
mod support;
