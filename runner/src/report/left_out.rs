//! The tests that a run leaves out, which a baseline must not take to have vanished.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::suite::Test;

/// Tests that exist, although a run has no result for them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LeftOut {
    pub(super) tests: Vec<String>,
    /// The suites in which a test that was left out has a format that only Python knows. The names of its results are
    /// not known without running it.
    pub(super) suites: Vec<String>,
}

impl LeftOut {
    pub fn of(tests: &[&Test]) -> Self {
        let delegated = tests.iter().filter(|test| test.python.is_some());
        let suites = BTreeSet::from_iter(delegated.map(|test| test.suite.name.to_string()));
        Self { tests: tests.iter().map(|test| test.name()).collect(), suites: Vec::from_iter(suites) }
    }

    pub fn named(tests: Vec<String>) -> Self {
        Self { tests, suites: Vec::new() }
    }
}
