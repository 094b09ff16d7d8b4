//! Suites and their tests: the model that `lit.yaml` and Python configs both fill, and discovery.

mod discovery;
mod native;
mod options;
pub mod python;
mod scratch;
mod site;
mod validation;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use discovery::{Discovered, discover};
pub use options::{Opt, SuiteOptions};
use rir_shell::Environment;
pub use validation::{Keys, Mode, Settings};

use crate::record::{Code, Record};
use crate::script::{Features, Substitution};

/// The files that make a folder the root of a suite, after the prefix. The first one found counts.
pub(crate) const ROOT_CONFIGS: [&str; 5] = ["yaml", "site.cfg.py", "site.cfg", "cfg.py", "cfg"];
/// The files that change the config of a folder: two for Python suites, and one for native ones.
pub(crate) const LOCAL_CONFIGS: [&str; 3] = ["local.cfg.py", "local.cfg", "local.yaml"];
pub(crate) const NEVER_SEARCHED: [&str; 3] = ["Output", ".svn", ".git"];
/// The feature that a suite has while `opt` is the bundled optimizer.
const BUILTIN_OPT_FEATURE: &str = "builtin-opt";

#[derive(Debug)]
pub struct Suite {
    pub name: String,
    pub kind: Kind,
    pub source_root: PathBuf,
    /// Where tests run and keep their scratch files.
    pub exec_root: PathBuf,
    /// The folder of its config, which for a site config is in the build. Paths below it name its tests.
    pub home: PathBuf,
    /// The config at the root. Folders below may have their own.
    pub config: Arc<Config>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It has a `lit.yaml`.
    Native,
    /// A folder with no config, which gets the defaults of a native suite.
    Bare,
    /// It has a Python config, read with this major version of lit.
    Lit { major: u32 },
}

impl Kind {
    pub fn lit_version(self) -> Option<u32> {
        match self {
            Self::Lit { major } => Some(major),
            Self::Native | Self::Bare => None,
        }
    }

    pub fn is_lit(self) -> bool {
        self.lit_version().is_some()
    }

    /// Whether the suite was written for a lit older than `version`, and expects its behaviour.
    pub fn predates(self, version: u32) -> bool {
        self.lit_version().is_some_and(|major| major < version)
    }
}

/// The settings of the tests in one folder.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub suffixes: Vec<String>,
    /// Whether a suffix must be all of a file's extension, as in older versions of lit.
    pub suffixes_are_extensions: bool,
    /// Names of files and folders that hold no tests.
    pub excludes: Vec<String>,
    /// Tests are not searched for, only named.
    pub standalone: bool,
    pub unsupported: bool,
    pub features: Features,
    /// If not empty, only tests that require one of these run.
    pub limit_to_features: Vec<String>,
    pub substitutions: Vec<Substitution>,
    pub recursion_limit: Option<usize>,
    /// Commands that run before each test's own.
    pub preamble: Vec<String>,
    pub environment: Environment,
    pub pipefail: bool,
    /// The external shell, if the suite asks for it.
    pub bash: Option<PathBuf>,
    pub retries: Option<u32>,
    pub timeout: Option<Duration>,
    /// The parallelism group of the tests.
    pub group: Option<Arc<str>>,
    /// What `opt` means, unless it is whatever the suite's substitutions and `PATH` make it.
    pub opt: Option<Opt>,
    /// Other command names that stand for a given program.
    pub tools: Vec<(String, PathBuf)>,
    /// Tools that are spawned although they could run in-process.
    pub external: Vec<String>,
    /// Programs to start warm, besides LLVM's.
    pub warm: Vec<String>,
    /// Whether a lint finding fails the test.
    pub strict: bool,
    /// Whether `opt` runs are validated. If unset, only for an update.
    pub validate: Option<Mode>,
    pub validation: Settings,
    /// The error for a setting with a bad value. As in lit, only the tests that get as far as running report it.
    pub fault: Option<String>,
    /// Folders that the config may have put into its substitutions, and that need quotes.
    pub awkward_folders: Vec<String>,
    /// Set if this config came from Python.
    pub python: Option<python::ConfigHandle>,
    /// Why Python must run its tests, if it must.
    pub needs_python: Option<String>,
}

impl Config {
    /// Sets what `opt` means, and the feature that tells tests so.
    fn choose_opt(&mut self, opt: Option<Opt>) {
        let others = self.features.names().filter(|name| *name != BUILTIN_OPT_FEATURE);
        self.features = others.chain((opt == Some(Opt::Builtin)).then_some(BUILTIN_OPT_FEATURE)).collect();
        self.opt = opt;
    }
}

#[derive(Debug)]
pub struct Test {
    pub suite: Arc<Suite>,
    pub config: Arc<Config>,
    /// Relative to the suite's roots.
    pub path: String,
    /// Its parallelism group.
    pub group: Option<Arc<str>>,
    /// Set if only Python's lit can run it.
    pub python: Option<python::TestHandle>,
}

impl Test {
    /// `suite :: path`, as in every report.
    pub fn name(&self) -> String {
        [&self.suite.name, " :: ", &self.path].concat()
    }

    pub fn record(&self, code: Code, output: impl Into<String>) -> Record {
        Record { name: self.name(), code, output: output.into(), file: self.source(), ..Record::default() }
    }

    pub fn source(&self) -> PathBuf {
        self.suite.source_root.join(Path::new(&self.path))
    }
}
