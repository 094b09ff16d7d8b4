//! A fast test runner for compilers: lit, FileCheck, check updates and translation validation in one tool.
//!
//! A test goes through the modules in this order:
//!
//! 1. [`suite`] finds it, and reads the configs that apply to it.
//! 2. [`schedule`] decides whether and when it runs.
//! 3. [`prepared`] reads it, and has [`script`] turn its RUN lines into commands.
//! 4. [`execute`] runs those in the shell, and makes a [`record::Record`] of the result.
//! 5. [`report`] shows the record and writes it to files.
//!
//! [`validate`] proves the `opt` runs of step 4, and [`update`] takes the same steps to write CHECK lines.
//!
//! [`evidence`] gathers what the HTML report shows of a failure, and `focus` narrows a test to some of its functions.
//! `inputs` lists the files that a test depends on, for `watch` and for `--changed`.
//!
//! [`cli`] joins them into the commands of `rir-lit`.

#![forbid(unsafe_code)]

mod bazel;
pub mod cli;
pub mod error;
pub mod evidence;
pub mod execute;
mod files;
mod focus;
mod inputs;
pub mod lint;
mod log;
pub mod messages;
pub mod prepared;
pub mod record;
pub mod report;
pub mod role;
pub mod schedule;
pub mod script;
pub mod shard;
pub mod suite;
pub mod update;
pub mod validate;
mod watch;
