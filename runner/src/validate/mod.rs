//! Translation validation of the `opt` runs in a test.

mod options;

pub use options::{Mode, ValidationOptions};
