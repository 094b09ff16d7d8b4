//! Python configs. One Python process evaluates them with the suite's own `lit` package, and
//! answers with data. `bridge.py` is the other end.

mod delegate;
mod locate;

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::time::Duration;

pub use delegate::{Delegation, HandedBack};
pub(super) use locate::launcher_of_build;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Config, Kind, SuiteOptions};
use crate::error::{Error, Result};
use crate::messages::Level;
use crate::script::{Pattern, Replacement, Substitution};

const SCRIPT: &str = include_str!("bridge.py");

/// The flags that configs can see on `lit_config`, under lit's names.
#[derive(Clone, Debug, Default, Serialize)]
pub struct LitOptions {
    pub diagnostic_level: Level,
    #[serde(rename = "useValgrind")]
    pub valgrind: bool,
    #[serde(rename = "valgrindLeakCheck")]
    pub valgrind_leak_check: bool,
    #[serde(rename = "valgrindArgs")]
    pub valgrind_args: Vec<String>,
    #[serde(rename = "noExecute")]
    pub no_execute: bool,
    #[serde(rename = "maxRetriesPerTest")]
    pub retries: Option<u32>,
    pub debug: bool,
    pub order: &'static str,
    pub per_test_coverage: bool,
    pub gtest_sharding: bool,
}

/// What configs set on `lit_config`, which holds for every test of a Python suite.
#[derive(Debug, Default, Deserialize)]
pub struct LitSettings {
    /// Seconds, or 0 for no limit.
    pub timeout: u64,
    pub per_test_coverage: bool,
    pub no_execute: bool,
    pub(super) groups: BTreeMap<String, usize>,
    errors: usize,
}

/// A config object that Python holds.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct ConfigHandle {
    id: usize,
    /// Whether its format is lit's own ShTest, which we run ourselves.
    pub(super) is_plain: bool,
    pub(super) has_group_function: bool,
    /// Whether we get to run the scripts of its tests, also if their format is another.
    pub hands_back: bool,
}

/// A test object that Python holds.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct TestHandle(usize);

pub(super) struct SuiteHeader {
    pub name: String,
    pub kind: Kind,
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
}

#[derive(Deserialize)]
pub(super) struct FoundTest {
    pub id: TestHandle,
    pub path: String,
    pub group: Option<String>,
}

#[derive(Deserialize)]
struct SuiteData {
    name: String,
    source_root: PathBuf,
    exec_root: PathBuf,
    config: ConfigData,
}

#[derive(Deserialize)]
struct ConfigData {
    #[serde(flatten)]
    handle: ConfigHandle,
    bash: Option<PathBuf>,
    preamble: Vec<String>,
    /// `None` if they are those of the parent.
    substitutions: Option<Vec<SubstitutionData>>,
    suffixes: Vec<String>,
    suffixes_are_extensions: bool,
    excludes: Vec<String>,
    environment: BTreeMap<String, String>,
    features: Vec<String>,
    limit_to_features: Vec<String>,
    unsupported: bool,
    pipefail: bool,
    standalone: bool,
    recursion_limit: Option<usize>,
    retries: Option<u32>,
    timeout: Option<u64>,
    group: Option<String>,
    warm: Vec<String>,
    external: Vec<String>,
    validation: crate::suite::Keys,
    faults: Vec<String>,
    needs_python: Option<String>,
}

#[derive(Deserialize)]
struct SubstitutionData {
    pattern: String,
    replacement: Replacement,
}

#[derive(Deserialize)]
enum Reply<T> {
    Ok(T),
    Err(String),
}

/// Why Python gave no usable answer.
#[derive(Debug, thiserror::Error)]
pub enum BridgeError {
    /// A traceback, or the message of a config.
    #[error("{0}")]
    Raised(String),
    #[error("a setting has a value that lit does not take: {cause}, after `{before}`")]
    BadSetting { cause: serde_json::Error, before: String },
    #[error("Python ended without an answer")]
    Silent,
    #[error("Python ended early: {0}")]
    Ended(io::Error),
    #[error("cannot hand the test to Python: {0}")]
    Handover(io::Error),
}

/// The Python process. It lives as long as the run, since configs may own temporary folders.
pub struct Bridge {
    process: Child,
    channel: BufReader<UnixStream>,
    major: u32,
    /// Local configs repeat their suite's patterns, which are compiled once.
    patterns: FxHashMap<String, Arc<Pattern>>,
    validations: FxHashMap<crate::suite::Keys, Result<crate::suite::Settings>>,
}

impl Bridge {
    /// Starts Python with the lit that suits the config file `first`.
    pub(super) fn start(first: &Path, options: &SuiteOptions, lit_options: &LitOptions) -> Result<Self> {
        let lit = locate::find(first, options)?;
        let spawn = || {
            let (ours, theirs) = UnixStream::pair()?;
            io::Result::Ok((Command::new(&lit.python).args(["-c", SCRIPT]).stdin(OwnedFd::from(theirs)).spawn()?, ours))
        };
        let (process, channel) = spawn().map_err(|cause| {
            Error::new(format!(
                "{} is a Python config, and {} does not start: {cause}\n\
                 Install Python 3, name it with --python PATH, or describe the suite in a lit.yaml.",
                first.display(),
                lit.python.display()
            ))
        })?;
        let mut bridge = Self {
            process,
            channel: BufReader::new(channel),
            major: 0,
            patterns: FxHashMap::default(),
            validations: FxHashMap::default(),
        };
        let mut all_options = json!(lit_options);
        all_options["progname"] = json!("rir-lit");
        all_options["quiet"] = json!(lit_options.diagnostic_level == Level::Error);
        all_options["path"] = options.path.iter().map(|folder| folder.to_string_lossy()).collect();
        all_options["params"] = json!(options.parameters().collect::<BTreeMap<_, _>>());
        all_options["config_prefix"] = json!(options.config_prefix);
        let text = |path: &Option<PathBuf>| path.as_ref().map(|path| path.to_string_lossy().into_owned());
        let request = json!({
            "method": "start",
            "launcher": text(&lit.launcher),
            "is_fallback": lit.is_fallback,
            "package": text(&lit.package),
            "options": all_options,
        });
        bridge.major = bridge.ask(&request).map_err(|cause| unreadable(first, &cause))?;
        Ok(bridge)
    }

    pub(super) fn load_suite(&mut self, path: &Path) -> Result<(SuiteHeader, Config)> {
        let request = json!({"method": "load_suite", "path": path.to_string_lossy()});
        let SuiteData { name, source_root, exec_root, config } =
            self.ask(&request).map_err(|cause| unreadable(path, &cause))?;
        Ok((
            SuiteHeader { name, kind: Kind::Lit { major: self.major }, source_root, exec_root },
            self.config(config, &[]),
        ))
    }

    pub(super) fn load_local(&mut self, handle: ConfigHandle, parent: &Config, path: &Path) -> Result<Config> {
        let request = json!({"method": "load_local", "parent": handle.id, "path": path.to_string_lossy()});
        let data = self.ask(&request).map_err(|cause| unreadable(path, &cause))?;
        Ok(self.config(data, &parent.substitutions))
    }

    /// Calls the config's `parallelism_group` function.
    pub(super) fn group_of(&mut self, config: ConfigHandle, path: &str) -> Result<Option<Arc<str>>> {
        let group: Option<String> = self
            .ask(&json!({"method": "group_of", "config": config.id, "path": path}))
            .map_err(|cause| Error::new(format!("parallelism_group failed for {path}: {cause}")))?;
        Ok(group.map(Into::into))
    }

    pub(super) fn find_tests(&mut self, config: ConfigHandle, path: &str, is_folder: bool) -> Result<Vec<FoundTest>> {
        self.ask(&json!({"method": "find_tests", "config": config.id, "path": path, "is_folder": is_folder}))
            .map_err(|cause| Error::new(format!("the suite's test format failed to search '{path}': {cause}")))
    }

    /// Ends discovery. From here on Python only runs tests.
    pub(super) fn finish(&mut self) -> Result<LitSettings> {
        let settings: LitSettings = self.ask(&json!({"method": "finish"})).map_err(Error::new)?;
        if let Some((name, _)) = settings.groups.iter().find(|(_, limit)| **limit == 0) {
            return Err(Error::new(format!("the parallelism group '{name}' allows no test to run")));
        }
        match settings.errors {
            0 => Ok(settings),
            count => Err(Error::new(format!("the configs reported {count} error(s)"))),
        }
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &serde_json::Value) -> std::result::Result<T, BridgeError> {
        let mut reply = String::new();
        send(self.channel.get_ref(), request)
            .and_then(|()| self.channel.read_line(&mut reply))
            .map_err(BridgeError::Ended)?;
        decode(reply.as_bytes())
    }

    fn config(&mut self, data: ConfigData, inherited: &[Substitution]) -> Config {
        let compile = |data: SubstitutionData| {
            let pattern = self.patterns.entry(data.pattern).or_insert_with_key(|text| Arc::new(Pattern::python(text)));
            Substitution { pattern: Arc::clone(pattern), replacement: data.replacement }
        };
        let substitutions =
            data.substitutions.map_or_else(|| inherited.to_vec(), |own| own.into_iter().map(compile).collect());
        // Each local config repeats its suite's keys. They are remembered, so that a file of waivers is read, and
        // warned about, only once.
        let validation = self
            .validations
            .entry(data.validation)
            .or_insert_with_key(|keys| crate::suite::Settings::default().with(keys, Path::new("")));
        Config {
            substitutions,
            validation: validation.clone().unwrap_or_default(),
            suffixes: data.suffixes,
            suffixes_are_extensions: data.suffixes_are_extensions,
            excludes: data.excludes,
            standalone: data.standalone,
            unsupported: data.unsupported,
            features: data.features.into_iter().collect(),
            limit_to_features: data.limit_to_features,
            recursion_limit: data.recursion_limit,
            preamble: data.preamble,
            environment: data.environment.into_iter().collect(),
            pipefail: data.pipefail,
            bash: data.bash,
            retries: data.retries,
            timeout: data.timeout.filter(|&seconds| seconds > 0).map(Duration::from_secs),
            group: data.group.map(Into::into),
            external: data.external,
            warm: data.warm,
            fault: data.faults.into_iter().chain(validation.as_ref().err().map(Error::to_string)).next(),
            python: Some(data.handle),
            needs_python: data.needs_python,
            ..Config::default()
        }
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        // Python cleans up and ends when its input is closed. An error means that it has ended already.
        let _ = self.channel.get_ref().shutdown(Shutdown::Both);
        let _ = self.process.wait();
    }
}

fn send(mut channel: &UnixStream, request: &serde_json::Value) -> io::Result<()> {
    channel.write_all(format!("{request}\n").as_bytes())
}

fn decode<T: DeserializeOwned>(reply: &[u8]) -> std::result::Result<T, BridgeError> {
    if reply.is_empty() {
        return Err(BridgeError::Silent);
    }
    let reply = serde_json::from_slice(reply).map_err(|cause| {
        let before = String::from_utf8_lossy(
            &reply[cause.column().saturating_sub(60).min(reply.len())..cause.column().min(reply.len())],
        );
        BridgeError::BadSetting { before: before.into_owned(), cause }
    })?;
    match reply {
        Reply::Ok(value) => Ok(value),
        Reply::Err(message) => Err(BridgeError::Raised(message)),
    }
}

fn unreadable(path: &Path, cause: &BridgeError) -> Error {
    Error::new(format!("cannot read {}: {cause}", path.display()))
}
