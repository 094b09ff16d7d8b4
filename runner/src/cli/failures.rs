//! Which tests are failing, for `--update-tests` and for the keys of `--watch`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::record::Code;
use crate::suite::Test;

/// The tests that failed when they last ran in this process, by name.
#[derive(Default)]
pub(super) struct Failures(Mutex<FxHashMap<String, Code>>);

impl Failures {
    fn codes(&self) -> MutexGuard<'_, FxHashMap<String, Code>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, test: &Test, code: Code) {
        if code.is_failure() {
            self.codes().insert(test.name(), code);
        } else if code.had_turn() {
            self.codes().remove(&test.name());
        }
    }

    pub fn count(&self) -> usize {
        self.codes().len()
    }

    pub fn has(&self, test: &Test) -> bool {
        self.codes().contains_key(&test.name())
    }

    /// New checks cure neither a time-out nor a test that cannot be run.
    pub fn is_curable(&self, test: &Test) -> bool {
        self.codes().get(&test.name()) == Some(&Code::Fail)
    }

    /// Forgets the tests that no longer exist.
    pub fn keep_only(&self, tests: &[Test]) {
        let names: FxHashSet<String> = tests.iter().map(Test::name).collect();
        self.codes().retain(|name, _| names.contains(name));
    }
}
