//! The optimizer through its public boundary. What each pass does is tested in `suites/`.

mod command_line;
mod evolution;
mod graphs;
mod value_sets;
