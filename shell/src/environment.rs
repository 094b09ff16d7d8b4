//! Environment variables, cheap to copy for each test.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use crate::protocol::OWN_VARIABLES;

pub(crate) type Variables = BTreeMap<OsString, OsString>;

/// A set of variables. Build one for a suite and clone it for each test: clones share their
/// storage, also after `LIT_CURRENT_TESTCASE` or `PWD` is set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Environment {
    pub(crate) shared: Arc<Variables>,
    /// The values of [`OWN_VARIABLES`], which differ from test to test.
    pub(crate) own: [Option<OsString>; OWN_VARIABLES.len()],
}

impl Environment {
    /// This process's variables.
    pub fn inherited() -> Self {
        std::env::vars_os().collect()
    }

    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        let name = name.as_ref();
        own_index(name).map_or_else(|| self.shared.get(name), |at| self.own[at].as_ref()).map(OsString::as_os_str)
    }

    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        let name = name.into();
        if let Some(at) = own_index(&name) {
            self.own[at] = Some(value.into());
        } else {
            Arc::make_mut(&mut self.shared).insert(name, value.into());
        }
    }

    pub fn remove(&mut self, name: impl AsRef<OsStr>) {
        let name = name.as_ref();
        if let Some(at) = own_index(name) {
            self.own[at] = None;
        } else if self.shared.contains_key(name) {
            Arc::make_mut(&mut self.shared).remove(name);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        let shared = self.shared.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()));
        let own = OWN_VARIABLES.into_iter().zip(&self.own);
        shared.chain(own.filter_map(|(name, value)| Some((OsStr::new(name), value.as_deref()?))))
    }
}

fn own_index(name: &OsStr) -> Option<usize> {
    OWN_VARIABLES.into_iter().position(|own| name == own)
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
