//! A replay beside the record of what did happen.

mod agreement;

pub use agreement::Agreement;
