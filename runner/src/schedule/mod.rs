//! Which tests run, in what order, and on how many workers.

mod changed;
mod history;
mod queue;
mod select;
mod times;
mod workers;

pub use history::History;
pub use select::{Order, Selection, SelectionOptions, worker_count};
pub use workers::{Ending, Limits, Schedule, Stop};
