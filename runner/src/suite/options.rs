//! The flags that decide how suites are read, which every command that reads suites takes.

use std::env;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Suites")]
pub struct SuiteOptions {
    /// What `opt` means in RUN lines: `builtin`, or a program
    #[arg(long, value_name = "builtin|PATH", value_parser = |text: &str| Opt::find(text, Path::new("")))]
    pub opt: Option<Opt>,
    /// Give the suite's config a parameter
    #[arg(short = 'D', long = "param", value_name = "NAME=VALUE")]
    pub params: Vec<String>,
    /// Put a folder at the front of the tests' PATH
    #[arg(long, value_name = "DIR", value_parser = |text: &str| std::path::absolute(text))]
    pub path: Vec<PathBuf>,
    /// Look for NAME.yaml, NAME.cfg.py and so on [default: lit]
    #[arg(long, value_name = "NAME")]
    pub config_prefix: Option<String>,
    /// Read no config at the root of a suite: treat the tests as a plain folder
    #[arg(long)]
    pub no_config: bool,
    /// Read the tests of a source tree through the site configs of this build
    #[arg(long, value_name = "DIR")]
    pub build: Option<PathBuf>,
    /// The lit that reads Python configs: its program, or the folder of its package
    #[arg(long, value_name = "PATH")]
    pub lit: Option<PathBuf>,
    /// The Python that reads Python configs [default: that of the lit program, or python3]
    #[arg(long, value_name = "PATH")]
    pub python: Option<PathBuf>,
    /// Keep the scratch files (%t) of native suites here, not in a temporary folder
    #[arg(long, value_name = "DIR", value_parser = |text: &str| std::path::absolute(text))]
    pub output_dir: Option<PathBuf>,
}

impl SuiteOptions {
    pub fn prefix(&self) -> &str {
        self.config_prefix.as_deref().unwrap_or("lit")
    }

    pub(super) fn parameters(&self) -> impl Iterator<Item = (&str, &str)> {
        self.params.iter().map(|param| param.split_once('=').unwrap_or((param, "")))
    }

    /// The words that give these options again.
    pub fn words(&self) -> Vec<String> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let opt = self.opt.as_ref().map(|opt| match opt {
            Opt::Builtin => "builtin".to_owned(),
            Opt::Program(program) => text(program),
        });
        let single = [
            ("--opt", opt),
            ("--config-prefix", self.config_prefix.clone()),
            ("--build", self.build.as_deref().map(text)),
            ("--lit", self.lit.as_deref().map(text)),
            ("--python", self.python.as_deref().map(text)),
            ("--output-dir", self.output_dir.as_deref().map(text)),
        ];
        let single = single.into_iter().filter_map(|(flag, value)| Some(format!("{flag}={}", value?)));
        let params = self.params.iter().map(|param| format!("-D{param}"));
        let switches = self.no_config.then(|| "--no-config".to_owned());
        single
            .chain(switches)
            .chain(params)
            .chain(self.path.iter().map(|folder| format!("--path={}", text(folder))))
            .collect()
    }
}

/// A choice of optimizer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opt {
    Builtin,
    /// An absolute path.
    Program(PathBuf),
}

impl Opt {
    /// Reads `builtin`, a path relative to `base`, or the name of a program on `PATH`.
    pub fn find(text: &str, base: &Path) -> Result<Self> {
        if text == "builtin" { Ok(Self::Builtin) } else { find_program(text, base).map(Self::Program) }
    }
}

pub(super) fn find_program(text: &str, base: &Path) -> Result<PathBuf> {
    let found = if text.contains('/') {
        Some(base.join(text)).filter(|path| files::is_executable(path))
    } else {
        files::which(text, &env::var_os("PATH").unwrap_or_default())
    };
    found
        .and_then(|path| std::path::absolute(path).ok())
        .ok_or_else(|| Error::new(format!("there is no program '{text}'")))
}
