//! Matching a script against an input, which gives [`Finding`]s.

mod cascade;
mod engine;
mod finding;
mod matcher;
mod variables;

pub use engine::{Detail, run};
pub use finding::{Context, Finding, Verdict};
pub use matcher::Matcher;
pub use variables::{Value, Variables};
