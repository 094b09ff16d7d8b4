//! Environment variables, cheap to copy for each test.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::sync::Arc;

/// The one variable that lit gives a different value in every test.
const TEST_NAME: &str = "LIT_CURRENT_TESTCASE";

pub(crate) type Variables = BTreeMap<OsString, OsString>;

/// A set of variables. Build one for a suite and clone it for each test: clones share their
/// storage, also after `LIT_CURRENT_TESTCASE` is set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Environment {
    pub(crate) shared: Arc<Variables>,
    pub(crate) test_name: Option<OsString>,
}

impl Environment {
    /// This process's variables.
    pub fn inherited() -> Self {
        std::env::vars_os().collect()
    }

    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        let name = name.as_ref();
        if name == TEST_NAME { self.test_name.as_deref() } else { self.shared.get(name).map(OsString::as_os_str) }
    }

    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        let name = name.into();
        if name == TEST_NAME {
            self.test_name = Some(value.into());
        } else {
            Arc::make_mut(&mut self.shared).insert(name, value.into());
        }
    }

    pub fn remove(&mut self, name: impl AsRef<OsStr>) {
        let name = name.as_ref();
        if name == TEST_NAME {
            self.test_name = None;
        } else if self.shared.contains_key(name) {
            Arc::make_mut(&mut self.shared).remove(name);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        let shared = self.shared.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()));
        shared.chain(self.test_name.as_deref().map(|value| (OsStr::new(TEST_NAME), value)))
    }
}

impl<N: Into<OsString>, V: Into<OsString>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        let mut env = Self::default();
        for (name, value) in variables {
            env.set(name, value);
        }
        env
    }
}
