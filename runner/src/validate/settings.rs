//! What a suite's config says about validation, besides whether it is on.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::waiver::WaiverFile;
use crate::error::Result;
use crate::files;

/// As a `lit.yaml` or a Python config writes them.
#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub struct Keys {
    pub undef: Option<bool>,
    pub exempt_passes: Vec<String>,
    pub opt_programs: Vec<String>,
    pub waivers: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Whether inputs are taken never to be undef.
    pub(super) no_undef: bool,
    pub(super) exempt_passes: Vec<String>,
    /// The names of other commands that behave as `opt`.
    opt_programs: Vec<String>,
    pub(super) waivers: Vec<Arc<WaiverFile>>,
}

impl Settings {
    /// These settings as `keys` change them. A relative path in `keys` starts at `folder`.
    pub fn with(&self, keys: &Keys, folder: &Path) -> Result<Self> {
        let waivers = keys.waivers.as_ref().map(|file| WaiverFile::read(&files::absolute(folder, Path::new(file))));
        Ok(Self {
            no_undef: keys.undef.map_or(self.no_undef, |undef| !undef),
            exempt_passes: [&self.exempt_passes[..], &keys.exempt_passes].concat(),
            opt_programs: [&self.opt_programs[..], &keys.opt_programs].concat(),
            waivers: self.waivers.iter().cloned().chain(waivers.transpose()?.map(Arc::new)).collect(),
        })
    }

    pub(super) fn behaves_as_opt(&self, program: &std::ffi::OsStr) -> bool {
        self.opt_programs.iter().any(|own| Path::new(own).file_name() == Path::new(program).file_name())
    }
}
