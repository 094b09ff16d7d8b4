//! The temporary folder of a run, which goes away however the run ends, short of being killed outright.

use std::fs;
use std::path::Path;

use rir_program::interrupt::{self, Sentry};
use tempfile::TempDir;

use crate::bazel;
use crate::error::{Error, Result};

pub struct Scratch {
    folder: TempDir,
    _sentry: Sentry,
}

impl Scratch {
    pub(super) fn create() -> Result<Self> {
        interrupt::catch();
        let parent = bazel::temp_folder();
        let folder = tempfile::Builder::new().prefix("rir-lit-").tempdir_in(&parent);
        let folder = folder.map_err(Error::io("create a folder in", &parent))?;
        let path = folder.path().to_owned();
        Ok(Self { folder, _sentry: Sentry::post(move || drop(fs::remove_dir_all(path))) })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
