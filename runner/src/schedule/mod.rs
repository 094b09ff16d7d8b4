//! Which tests run, in what order, and on how many workers.

mod history;
mod interrupt;
mod queue;
mod select;
mod workers;

pub use history::History;
pub use select::{Order, Selection, SelectionOptions, worker_count};
pub use workers::{Ending, Limits, Schedule, Stop};
