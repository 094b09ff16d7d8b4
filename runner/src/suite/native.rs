//! Native configs: `lit.yaml`, `lit.local.yaml`, and the defaults of a folder that has neither.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt, fs};

use rir_shell::Environment;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use super::options::find_program;
use super::{Config, Opt, SuiteOptions};
use crate::error::{Error, Result};
use crate::files;
use crate::script::{Pattern, Substitution};
use crate::suite::Mode;

/// What tests see of the runner's environment. Anything else would make results differ by user.
const PASSED_VARIABLES: [&str; 9] =
    ["PATH", "HOME", "TERM", "LD_LIBRARY_PATH", "FILECHECK_OPTS", "TMPDIR", "TMP", "TEMP", "TEMPDIR"];

/// The keys of a config file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Keys {
    name: Option<String>,
    suffixes: Option<Vec<String>>,
    excludes: Vec<String>,
    params: Entries<String>,
    substitutions: Entries<String>,
    recursion_limit: Option<usize>,
    features: Vec<String>,
    requires: Option<String>,
    unsupported: bool,
    environment: Entries<Option<String>>,
    pass_environment: Vec<String>,
    path: Vec<String>,
    tools: Entries<String>,
    external: Vec<String>,
    warm: Vec<String>,
    timeout: Option<f64>,
    retries: Option<u32>,
    parallelism: Option<std::num::NonZeroUsize>,
    pipefail: Option<bool>,
    strict: Option<bool>,
    validate: Option<Mode>,
    undef: Option<bool>,
    exempt_passes: Vec<String>,
    opt_programs: Vec<String>,
    waivers: Option<String>,
}

/// A mapping in the order it was written, in which no key is repeated.
struct Entries<T>(Vec<(String, T)>);

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct InOrder<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for InOrder<T> {
            type Value = Entries<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a mapping of names to values")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<Self::Value, A::Error> {
                let mut entries: Vec<(String, T)> = Vec::new();
                while let Some((name, value)) = map.next_entry::<String, T>()? {
                    if name.is_empty() || entries.iter().any(|(known, _)| *known == name) {
                        return Err(serde::de::Error::custom(format!("the name '{name}' is empty or given twice")));
                    }
                    entries.push((name, value));
                }
                Ok(Entries(entries))
            }
        }

        deserializer.deserialize_map(InOrder(PhantomData))
    }
}

/// The config of a folder with no config file, and the base of every `lit.yaml`.
pub(super) fn defaults(options: &SuiteOptions) -> Config {
    let mut environment: Environment =
        PASSED_VARIABLES.into_iter().filter_map(|name| Some((name, env::var_os(name)?))).collect();
    environment.set("LLVM_DISABLE_CRASH_REPORT", "1");
    prepend_to_path(&mut environment, &options.path);
    let system = if cfg!(target_os = "macos") { "darwin" } else { env::consts::OS };
    let mut config = Config {
        suffixes: [".ll", ".mir", ".mlir", ".test"].map(String::from).to_vec(),
        excludes: vec!["Inputs".to_owned()],
        features: [format!("system-{system}")].into_iter().collect(),
        environment,
        pipefail: true,
        strict: true,
        validate: Some(Mode::On),
        ..Config::default()
    };
    config.choose_opt(Some(options.opt.clone().unwrap_or(Opt::Builtin)));
    config
}

/// A config file, read but not yet applied.
pub(super) struct ConfigFile<'a> {
    path: &'a Path,
    text: String,
    keys: Keys,
    options: &'a SuiteOptions,
}

impl<'a> ConfigFile<'a> {
    pub fn read(path: &'a Path, options: &'a SuiteOptions) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(Error::io("read", path))?;
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let mut file = Self { path, text, keys: Keys::default(), options };
        match serde_yaml::from_str::<Option<Keys>>(&file.text) {
            Ok(keys) => file.keys = keys.unwrap_or_default(),
            Err(cause) => return Err(file.malformed(&cause)),
        }
        Ok(file)
    }

    pub fn name(&self) -> Option<&str> {
        self.keys.name.as_deref()
    }

    /// `parent` as this file changes it. A limit on parallelism is added to `groups`.
    pub fn apply(&self, parent: &Config, groups: &mut BTreeMap<String, usize>) -> Result<Config> {
        let keys = &self.keys;
        let mut config = parent.clone();
        config.suffixes = keys.suffixes.clone().unwrap_or(config.suffixes);
        config.excludes.extend_from_slice(&keys.excludes);
        config.external.extend_from_slice(&keys.external);
        config.warm.extend_from_slice(&keys.warm);
        config.recursion_limit = keys.recursion_limit.or(parent.recursion_limit);
        config.retries = keys.retries.or(parent.retries);
        config.pipefail = keys.pipefail.unwrap_or(parent.pipefail);
        config.strict = keys.strict.unwrap_or(parent.strict);
        config.validate = keys.validate.or(parent.validate);
        let validation = crate::suite::Keys {
            undef: keys.undef,
            exempt_passes: keys.exempt_passes.clone(),
            opt_programs: keys.opt_programs.iter().map(|program| self.expand(program)).collect(),
            waivers: keys.waivers.as_ref().map(|file| self.expand(file)),
        };
        config.validation = parent.validation.with(&validation, self.folder())?;
        if let Some(seconds) = keys.timeout {
            let timeout = Duration::try_from_secs_f64(seconds);
            config.timeout = Some(timeout.map_err(|_| self.fault("timeout", "a timeout is 0 or more seconds"))?);
        }
        if let Some(limit) = keys.parallelism {
            let group = self.path.to_string_lossy();
            groups.insert(group.to_string(), limit.get());
            config.group = Some(group.into());
        }
        self.add_substitutions(&mut config.substitutions);
        self.set_environment(&mut config.environment);
        let features = keys.features.iter().map(|feature| self.expand(feature));
        config.features = parent.features.names().map(String::from).chain(features).collect();
        self.add_tools(&mut config)?;
        let is_met = keys.requires.as_ref().map_or(Ok(true), |expression| config.features.evaluate(expression));
        config.unsupported |= !is_met.map_err(|cause| self.fault("requires", &cause.to_string()))? || keys.unsupported;
        Ok(config)
    }

    /// A folder's own go first, so that their values may use those of the folders above.
    fn add_substitutions(&self, table: &mut Vec<Substitution>) {
        let mut own = Vec::new();
        for (name, value) in &self.keys.substitutions.0 {
            let substitution = Substitution::literal(name, &self.expand(value));
            match table.iter_mut().find(|known| known.pattern.source() == name) {
                Some(inherited) => *inherited = substitution,
                None => own.push(substitution),
            }
        }
        table.splice(0..0, own);
        // `%cc` must not eat the start of `%cc1`, whichever comes first.
        let names: Vec<String> = table.iter().map(|each| each.pattern.source().to_owned()).collect();
        for (substitution, name) in table.iter_mut().zip(&names) {
            let endings = names.iter().filter_map(|longer| longer.strip_prefix(name)).filter(|rest| !rest.is_empty());
            let endings: Vec<&str> = endings.collect();
            if !endings.is_empty() {
                substitution.pattern = Arc::new(Pattern::literal_not_before(name, &endings));
            }
        }
    }

    fn set_environment(&self, environment: &mut Environment) {
        for name in &self.keys.pass_environment {
            if let Some(value) = env::var_os(name) {
                environment.set(name, value);
            }
        }
        for (name, value) in &self.keys.environment.0 {
            match value {
                Some(value) => environment.set(name, self.expand(value)),
                None => environment.remove(name),
            }
        }
        let own = self.keys.path.iter().map(|folder| files::absolute(self.folder(), Path::new(&self.expand(folder))));
        let own: Vec<PathBuf> = own.collect();
        if !own.is_empty() {
            prepend_to_path(environment, &[self.options.path.clone(), own].concat());
        }
    }

    fn add_tools(&self, config: &mut Config) -> Result<()> {
        let mut opt = config.opt.clone();
        for (name, program) in &self.keys.tools.0 {
            let program = self.expand(program);
            let fault = |cause: Error| self.fault(name, &cause.to_string());
            if name != "opt" {
                config.tools.retain(|(known, _)| known != name);
                config.tools.push((name.clone(), find_program(&program, self.folder()).map_err(fault)?));
            } else if self.options.opt.is_none() {
                opt = Some(Opt::find(&program, self.folder()).map_err(fault)?);
            }
        }
        config.choose_opt(opt);
        Ok(())
    }

    /// Replaces `${here}` and each `${param}` that this file declares.
    fn expand(&self, value: &str) -> String {
        let mut value = value.to_owned();
        for (name, default) in &self.keys.params.0 {
            let given = self.options.parameters().filter(|(given, _)| given == name).last();
            value = value.replace(&format!("${{{name}}}"), given.map_or(default.as_str(), |(_, value)| value));
        }
        value.replace("${here}", &self.folder().to_string_lossy())
    }

    fn folder(&self) -> &Path {
        files::folder_of(self.path)
    }

    /// An error that points at `key`.
    pub fn fault(&self, key: &str, message: &str) -> Error {
        let is_key = |&at: &usize| !self.text[..at].rsplit('\n').next().is_some_and(|before| before.contains('#'));
        let at = self.text.match_indices(&format!("{key}:")).map(|(at, _)| at).find(is_key);
        self.error_at(at.unwrap_or(0), message, None)
    }

    fn malformed(&self, cause: &serde_yaml::Error) -> Error {
        let message = cause.to_string();
        let message = message.split(" at line ").next().unwrap_or_default();
        let at = cause.location().map_or(0, |location| {
            let line_start: usize = self.text.split_inclusive('\n').take(location.line() - 1).map(str::len).sum();
            let before = self.text[line_start..].chars().take(location.column() - 1);
            line_start + before.map(char::len_utf8).sum::<usize>()
        });
        // serde lists the unknown key and then the known ones, each in backquotes.
        let mut quoted = message.split('`').skip(1).step_by(2);
        if let Some(key) = quoted.next().filter(|_| message.starts_with("unknown field")) {
            let known: Vec<&str> = quoted.collect();
            let help = match rir_tool::nearest(key, known.iter().copied()) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None => format!("the keys are {}", known.join(", ")),
            };
            return self.error_at(at, &format!("unknown key `{key}`"), Some(&help));
        }
        let is_unquoted = self.text[at..].starts_with('%');
        self.error_at(at, message, is_unquoted.then_some("in YAML, text that starts with % needs quotes"))
    }

    fn error_at(&self, at: usize, message: &str, help: Option<&str>) -> Error {
        let length = self.text[at..].find([':', '\r', '\n']).unwrap_or(self.text.len() - at);
        let name = files::shortened(self.path).to_string_lossy();
        let snippet = rir_checker::annotate(&name, &self.text, at..at + length, message, help);
        Error::new(format!("bad config\n{}", snippet.trim_end()))
    }
}

fn prepend_to_path(environment: &mut Environment, folders: &[PathBuf]) {
    let mut path = environment.get("PATH").unwrap_or_default().to_owned();
    for folder in folders.iter().rev() {
        path = [folder.as_os_str(), &path].join(":".as_ref());
    }
    environment.set("PATH", path);
}
