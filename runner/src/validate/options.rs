//! What the command line says about validation.

use super::Cache;
use crate::suite::Mode;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct ValidationOptions {
    /// Prove that each opt run refines its input [default in native suites, and for updates]
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    #[arg(overrides_with = "no_validate")]
    validate: Option<Mode>,
    /// Do not validate
    #[arg(long)]
    no_validate: bool,
    /// Assume that no argument, memory or result of a call is undef
    #[arg(long)]
    pub(super) no_undef: bool,
    /// Keep verdicts in this folder [default: rir-lit in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<std::path::PathBuf>,
    /// Neither use nor keep earlier verdicts
    #[arg(long)]
    no_cache: bool,
}

impl ValidationOptions {
    /// What the flags ask for, which overrules a config.
    pub fn mode(&self) -> Option<Mode> {
        if self.no_validate { Some(Mode::Off) } else { self.validate }
    }

    pub fn open_cache(&self) -> Option<Cache> {
        (!self.no_cache).then(|| Cache::open(self.cache_dir.as_deref())).flatten()
    }

    /// The words that give the same verdicts again.
    pub fn words(&self) -> impl Iterator<Item = &'static str> {
        let mode = self.mode().map(|mode| match mode {
            Mode::Off => "--no-validate",
            Mode::On => "--validate",
            Mode::Strict => "--validate=strict",
        });
        mode.into_iter().chain(self.no_undef.then_some("--no-undef"))
    }
}
