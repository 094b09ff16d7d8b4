//! Whether `opt` runs are validated, as the command line or a config says.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    #[value(skip)]
    Off,
    /// A refuted function fails the test
    On,
    /// So does all that is not proved
    Strict,
}

/// `true`, `false` or `strict`.
impl<'de> Deserialize<'de> for Mode {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_yaml::Value::deserialize(deserializer)? {
            serde_yaml::Value::Bool(is_on) => Ok(if is_on { Self::On } else { Self::Off }),
            word if word == "strict" => Ok(Self::Strict),
            _ => Err(serde::de::Error::custom("`validate` is true, false or strict")),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct ValidationOptions {
    /// Prove that each opt run refines its input [default in native suites, and for updates]
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    #[arg(overrides_with = "no_validate")]
    validate: Option<Mode>,
    /// Do not validate
    #[arg(long)]
    no_validate: bool,
}

impl ValidationOptions {
    /// What the flags ask for, which overrules a config.
    pub fn mode(self) -> Option<Mode> {
        if self.no_validate { Some(Mode::Off) } else { self.validate }
    }

    /// The word that gives this choice again.
    pub fn word(self) -> Option<&'static str> {
        self.mode().map(|mode| match mode {
            Mode::Off => "--no-validate",
            Mode::On => "--validate",
            Mode::Strict => "--validate=strict",
        })
    }
}
