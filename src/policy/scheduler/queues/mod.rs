//! Schedulers with one queue for the whole platform. They take jobs of any width.

pub mod available_cpu;
pub mod conservative;
pub mod easy;
pub mod fcfs;
pub mod icos;
pub mod priority;
pub mod random;

pub mod parts;
