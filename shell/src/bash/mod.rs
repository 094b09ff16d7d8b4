//! Scripts that were written for bash.
//!
//! Nearly all are plain commands, pipes, redirections, quotes and `&&`. Those we run ourselves, on the same executor as
//! lit's shell, so that their tools start warm or run in-process. [`subset`] reads a script as bash would, and decides
//! before anything runs whether all of it has a meaning that we know exactly. If not, `external` hands it to bash.
//! What differs while a script of the subset runs is in [`builtins`] and in `pipeline::plan_bash`.

pub(crate) mod builtins;
pub(crate) mod subset;

pub use subset::{Obstacle, obstacle};
