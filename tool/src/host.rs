//! The environment and the files that a tool sees.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

/// A tool's environment and file system. Relative paths are relative to the host's folder, which
/// for a RUN line is not the process's.
pub trait Host {
    fn var(&self, name: &str) -> Option<OsString>;
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    fn write(&self, path: &Path, contents: &[u8]) -> io::Result<()>;
}

/// A host held in memory, for tests and for callers that have no files.
#[derive(Debug, Default)]
pub struct MemoryHost {
    pub vars: BTreeMap<String, OsString>,
    pub files: RefCell<BTreeMap<PathBuf, Vec<u8>>>,
}

impl MemoryHost {
    pub fn with_file(mut self, path: impl Into<PathBuf>, contents: impl Into<Vec<u8>>) -> Self {
        self.files.get_mut().insert(path.into(), contents.into());
        self
    }
}

impl Host for MemoryHost {
    fn var(&self, name: &str) -> Option<OsString> {
        self.vars.get(name).cloned()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let files = self.files.borrow();
        files.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn write(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        self.files.borrow_mut().insert(path.to_owned(), contents.to_owned());
        Ok(())
    }
}
