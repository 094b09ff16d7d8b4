//! What a suite's config says about validation.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::{files, messages};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    #[value(skip)]
    Off,
    /// A refuted function fails the test
    On,
    /// So does a function that is not proved
    Strict,
}

/// `true`, `false` or `strict`.
impl<'de> Deserialize<'de> for Mode {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        match serde_yaml::Value::deserialize(deserializer)? {
            serde_yaml::Value::Bool(is_on) => Ok(if is_on { Self::On } else { Self::Off }),
            word if word == "strict" => Ok(Self::Strict),
            _ => Err(serde::de::Error::custom("`validate` is true, false or strict")),
        }
    }
}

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
    pub(crate) no_undef: bool,
    pub(crate) exempt_passes: Vec<String>,
    /// The names of other commands that behave as `opt`.
    opt_programs: Vec<String>,
    pub(crate) waivers: Vec<Arc<WaiverFile>>,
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

    pub(crate) fn behaves_as_opt(&self, program: &std::ffi::OsStr) -> bool {
        self.opt_programs.iter().any(|own| Path::new(own).file_name() == Path::new(program).file_name())
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Waiver {
    /// Relative to the file, until that is read.
    pub test: PathBuf,
    pub function: String,
    pub reason: String,
}

/// The waivers of a team that cannot edit its tests.
#[derive(Debug)]
pub(crate) struct WaiverFile(pub Vec<Waiver>);

impl WaiverFile {
    fn read(path: &Path) -> Result<Self> {
        let text = files::read_regular(path).map_err(Error::io("read", path))?;
        let entries = serde_yaml::from_str::<Option<Vec<Waiver>>>(text.to_str_lossy().trim_start_matches('\u{feff}'));
        let mut entries =
            entries.map_err(|cause| Error::new(format!("{}: {cause}", path.display())))?.unwrap_or_default();
        for Waiver { test, function, reason } in &mut entries {
            *function = function.trim_start_matches('@').to_owned();
            let own = format!("{}: the waiver of @{function} in {}", path.display(), test.display());
            if function.is_empty() || reason.trim().is_empty() {
                return Err(Error::new(format!("{own} needs a function and a reason")));
            }
            *test = files::real(&files::absolute(files::folder_of(path), test));
            if !test.is_file() {
                messages::Level::default().warn(format_args!("{own} no longer applies: there is no such test"));
            }
        }
        Ok(Self(entries))
    }
}
