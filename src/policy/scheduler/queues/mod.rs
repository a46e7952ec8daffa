//! Schedulers with one queue for the whole platform. They take jobs of any width.

pub mod available_cpu;
pub mod conservative;
pub mod easy;
pub mod fcfs;
pub mod icos;
pub mod priority;
pub mod random;

mod by_shape;
mod front;
mod in_order;
mod index;
mod order;
mod profile;
mod queue;
mod totals;
