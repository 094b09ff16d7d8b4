//! Gathering what the HTML report shows of a failure: its checks beside the output, and the IR before and after `opt`.
//!
//! A [`Witness`] notes what passes through the tools while a test runs. Of that, only excerpts are kept.

mod excerpt;
mod witness;

pub use witness::{Sightings, Witness};
