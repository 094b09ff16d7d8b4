//! From the paths on the command line to tests, each with its suite and its folder's config.
//!
//! From each path we look upwards for a root config, which gives the suite and the path within it. A folder is then
//! walked downwards. Each folder's config is that of its parent, changed by its local config, and says which files are
//! tests. A folder with a root config of its own starts a nested suite.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use rustc_hash::FxHashMap;
use walkdir::WalkDir;

use super::native::{self, ConfigFile};
use super::python::{Bridge, LitOptions, LitSettings, SuiteHeader, launcher_of_build};
use super::scratch::Scratch;
use super::{Config, Kind, LOCAL_CONFIGS, NEVER_SEARCHED, ROOT_CONFIGS, Suite, SuiteOptions, Test, site};
use crate::error::{Error, Result};
use crate::files;
use crate::messages::Level;
use crate::script::TestPaths;

/// The variables that tell programs where temporary files go.
const TEMP_VARIABLES: [&str; 4] = ["TMP", "TMPDIR", "TEMP", "TEMPDIR"];

/// The tests of a run, and what must live as long as they run.
pub struct Discovered {
    /// Sorted by name, and never empty.
    pub tests: Vec<Test>,
    /// What the names of config files start with.
    pub config_prefix: String,
    /// How many tests of each parallelism group may run at once.
    pub groups: BTreeMap<String, usize>,
    /// What Python configs set for all their tests.
    pub lit: LitSettings,
    pub python: Option<Bridge>,
    /// Variables that send the tests' temporary files into `scratch`.
    pub temp_variables: BTreeMap<&'static str, PathBuf>,
    /// Removed with this.
    pub scratch: Scratch,
}

impl Discovered {
    /// Each suite that has a test, once.
    pub fn suites(&self) -> Vec<&Arc<Suite>> {
        let mut suites: Vec<&Arc<Suite>> = self.tests.iter().map(|test| &test.suite).collect();
        suites.dedup_by_key(|suite| Arc::as_ptr(suite));
        suites
    }
}

pub fn discover(inputs: &[PathBuf], options: &SuiteOptions, lit_options: &LitOptions) -> Result<Discovered> {
    let here = env::current_dir().map_err(Error::io("find", Path::new("the current folder")))?;
    let scratch = Scratch::create()?;
    let mut finder = Finder {
        options,
        lit_options,
        level: lit_options.diagnostic_level,
        scratch: scratch.path(),
        temp_variables: temp_variables(scratch.path())?,
        python: None,
        suites: Vec::new(),
        searching: Vec::new(),
        located: FxHashMap::default(),
        configs: FxHashMap::default(),
        groups: BTreeMap::new(),
        tests: Vec::new(),
    };
    for input in inputs {
        let before = finder.tests.len();
        finder.add_input(&files::absolute(&here, input))?;
        if finder.tests.len() == before {
            finder.level.warn(format_args!("input '{}' contained no tests", input.display()));
        }
    }
    let Finder { mut tests, mut groups, mut python, temp_variables, .. } = finder;
    let lit = python.as_mut().map(Bridge::finish).transpose()?.unwrap_or_default();
    groups.extend(lit.groups.clone());
    if tests.is_empty() {
        return Err(Error::new("did not discover any tests for provided path(s)"));
    }
    fn identity(test: &Test) -> (&str, &std::ffi::OsStr, *const Suite, &str) {
        (&test.suite.name, test.suite.source_root.as_os_str(), Arc::as_ptr(&test.suite), &test.path)
    }
    tests.sort_by(|a, b| identity(a).cmp(&identity(b)));
    // A test named twice would race with itself for its scratch files. A Python format may reuse a name.
    tests.dedup_by(|a, b| a.python.is_none() && identity(a) == identity(b));
    Ok(Discovered { tests, config_prefix: options.prefix().to_owned(), groups, lit, python, temp_variables, scratch })
}

fn temp_variables(scratch: &Path) -> Result<BTreeMap<&'static str, PathBuf>> {
    if env::var_os("LIT_PRESERVES_TMP").is_some() {
        return Ok(BTreeMap::new());
    }
    let folder = scratch.join("tmp");
    fs::create_dir(&folder).map_err(Error::io("create", &folder))?;
    Ok(TEMP_VARIABLES.into_iter().map(|name| (name, folder.clone())).collect())
}

/// A file or folder, named by its suite's index and its path in that suite.
type Location = (usize, String);

struct Finder<'a> {
    options: &'a SuiteOptions,
    lit_options: &'a LitOptions,
    level: Level,
    scratch: &'a Path,
    temp_variables: BTreeMap<&'static str, PathBuf>,
    python: Option<Bridge>,
    suites: Vec<Arc<Suite>>,
    /// The suites whose folders are being walked, the outermost first.
    searching: Vec<usize>,
    /// Where each folder seen so far lies, if it is in a suite.
    located: FxHashMap<PathBuf, Option<Location>>,
    configs: FxHashMap<Location, Arc<Config>>,
    groups: BTreeMap<String, usize>,
    tests: Vec<Test>,
}

impl Finder<'_> {
    fn add_input(&mut self, input: &Path) -> Result<()> {
        let kind = fs::metadata(input).ok().map(|file| file.is_dir());
        // A path in a build folder need not exist there, so start from the nearest folder that does.
        let folder = match kind {
            Some(true) => input,
            Some(false) => files::folder_of(input),
            None => input.ancestors().find(|folder| folder.is_dir()).unwrap_or(input),
        };
        let (index, inner) = match self.locate(folder)? {
            Some(location) => location,
            None => (self.bare_suite(folder), String::new()),
        };
        let path = join(&inner, text_of(input.strip_prefix(folder).unwrap_or(input))?);
        let source = self.suites[index].source_root.join(&path);
        let kind = if source == input { kind } else { fs::metadata(&source).ok().map(|file| file.is_dir()) };
        match kind {
            Some(true) => self.add_tree(index, &path),
            Some(false) => self.add_named_file(index, path),
            None => Err(Error::new(format!("there is no file or folder {}", source.display()))),
        }
    }

    /// The suite that `folder` is in, found by looking upwards for a config.
    fn locate(&mut self, folder: &Path) -> Result<Option<Location>> {
        if let Some(known) = self.located.get(folder) {
            return Ok(known.clone());
        }
        let location = if let Some(config) = self.root_config_in(folder) {
            let real = files::real(folder);
            if real == folder { Some((self.load_suite(&config)?, String::new())) } else { self.locate(&real)? }
        } else if let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) {
            match self.locate(parent)? {
                Some((index, path)) => Some((index, join(&path, text_of(name.as_ref())?))),
                None => None,
            }
        } else {
            None
        };
        self.located.insert(folder.to_owned(), location.clone());
        Ok(location)
    }

    fn root_config_in(&self, folder: &Path) -> Option<PathBuf> {
        if self.options.no_config { None } else { self.config_in(folder, &ROOT_CONFIGS) }
    }

    fn config_in(&self, folder: &Path, endings: &[&str]) -> Option<PathBuf> {
        let prefix = self.options.prefix();
        endings.iter().map(|ending| folder.join(format!("{prefix}.{ending}"))).find(|path| path.exists())
    }

    fn load_suite(&mut self, path: &Path) -> Result<usize> {
        if path.extension().is_some_and(|extension| extension == "yaml") {
            let file = ConfigFile::read(path, self.options)?;
            let config = file.apply(&native::defaults(self.options), &mut self.groups)?;
            return Ok(self.add_native_suite(Kind::Native, file.name(), files::folder_of(path), config));
        }
        if path.to_string_lossy().contains(".site.cfg") {
            return self.load_python_suite(path);
        }
        let (prefix, build) = (self.options.prefix(), self.options.build.as_deref());
        // An `llvm-lit` knows the site configs of its build.
        if let Some(build) = build.filter(|build| launcher_of_build(build).is_none()) {
            let (config, folder) = (files::shortened(path).display(), build.display());
            let missing =
                || Error::new(format!("--build: {folder} has no bin/llvm-lit, and no site config for {config}"));
            return self.load_through_site(path, &site::find(path, prefix, Some(build))?.ok_or_else(missing)?);
        }
        let is_first = self.python.is_none();
        let failure = match self.load_python_suite(path) {
            Err(failure) if build.is_none() => failure,
            result => return result,
        };
        let Some(site) = site::find(path, prefix, None)? else {
            let cure = "If this config relies on the site config of a build, name that build with --build DIR.";
            return Err(if self.python.is_some() { Error::new(format!("{failure}\n{cure}")) } else { failure });
        };
        self.level.note(format_args!("using the site config {}", files::shortened(&site).display()));
        // The build may have a lit of its own, and the failed config may have left state behind.
        if is_first {
            self.python = None;
        }
        self.load_through_site(path, &site)
    }

    /// The suite of `site`, which must be that of the source tree's `config`.
    fn load_through_site(&mut self, config: &Path, site: &Path) -> Result<usize> {
        let located = self.locate(files::folder_of(site))?.map(|(index, _)| index);
        located.filter(|&index| self.suites[index].source_root == files::folder_of(config)).ok_or_else(|| {
            let (site, folder) = (files::shortened(site).display(), files::folder_of(config).display());
            Error::new(format!("the tests of {site} are not those of {folder}; name them by their path in the build"))
        })
    }

    fn load_python_suite(&mut self, path: &Path) -> Result<usize> {
        let python = match self.python.take() {
            Some(running) => running,
            None => Bridge::start(path, self.options, self.lit_options)?,
        };
        let (header, mut config) = self.python.insert(python).load_suite(path)?;
        config.choose_opt(self.options.opt.clone());
        let SuiteHeader { name, kind, source_root, exec_root } = header;
        let home = files::folder_of(path).to_owned();
        let config = self.finished(config, &[&home, &source_root, &exec_root]);
        self.suites.push(Arc::new(Suite { name, kind, home, source_root, exec_root, config }));
        Ok(self.suites.len() - 1)
    }

    fn bare_suite(&mut self, folder: &Path) -> usize {
        let root = files::real(folder);
        let known = self.suites.iter().position(|suite| suite.kind == Kind::Bare && suite.source_root == root);
        known.unwrap_or_else(|| self.add_native_suite(Kind::Bare, None, &root, native::defaults(self.options)))
    }

    fn add_native_suite(&mut self, kind: Kind, name: Option<&str>, root: &Path, config: Config) -> usize {
        let folder_name = root.file_name().map_or("tests".into(), |name| name.to_string_lossy());
        let name = name.unwrap_or(&folder_name).to_owned();
        let base = self.options.output_dir.clone().unwrap_or_else(|| self.scratch.join("suites"));
        let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let namesakes = self.suites.iter().filter(|suite| suite.exec_root.file_stem() == Some(plain.as_ref())).count();
        let exec_root = base.join(if namesakes == 0 { plain } else { format!("{plain}.{namesakes}") });
        let config = self.finished(config, &[root]);
        self.suites.push(Arc::new(Suite {
            name,
            kind,
            home: root.to_owned(),
            source_root: root.to_owned(),
            exec_root,
            config,
        }));
        self.suites.len() - 1
    }

    /// Completes a config that has been read. `folders` are those whose paths it may have put into its substitutions.
    fn finished(&self, mut config: Config, folders: &[&Path]) -> Arc<Config> {
        let search_path = config.environment.get("PATH").unwrap_or_default();
        let others: Vec<PathBuf> = env::split_paths(search_path).collect();
        let given = self.options.parameters().map(|(_, value)| Path::new(value)).filter(|path| path.is_absolute());
        let known = others.iter().map(PathBuf::as_path).chain(given.filter(|path| path.exists()));
        config.awkward_folders = TestPaths::awkward_folders(known.chain(folders.iter().copied()));
        for (name, folder) in &self.temp_variables {
            config.environment.set(name, folder);
        }
        Arc::new(config)
    }

    /// The config of a folder: that of its parent, changed by its local config if it has one.
    fn config_of(&mut self, index: usize, folder: &str) -> Result<Arc<Config>> {
        let location = (index, folder.to_owned());
        if let Some(known) = self.configs.get(&location) {
            return Ok(Arc::clone(known));
        }
        let suite = Arc::clone(&self.suites[index]);
        let parent =
            if folder.is_empty() { Arc::clone(&suite.config) } else { self.config_of(index, split(folder).0)? };
        let source = suite.source_root.join(folder);
        let folders = [&*source, &suite.home, &suite.exec_root];
        let (python_file, yaml_file) =
            (self.config_in(&source, &LOCAL_CONFIGS[..2]), self.config_in(&source, &LOCAL_CONFIGS[2..]));
        let config = match (parent.python.zip(self.python.as_mut()), python_file, yaml_file) {
            (Some((handle, python)), Some(path), _) => {
                let mut config = python.load_local(handle, &parent, &path)?;
                config.choose_opt(self.options.opt.clone());
                self.finished(config, &folders)
            }
            (None, _, Some(path)) => {
                let file = ConfigFile::read(&path, self.options)?;
                if file.name().is_some() {
                    return Err(file.fault("name", "only a suite's root config can name it"));
                }
                let config = file.apply(&parent, &mut self.groups)?;
                self.finished(config, &folders)
            }
            (_, Some(path), _) | (_, _, Some(path)) if !self.options.no_config => {
                self.level.warn(format_args!("{} is not read: its suite has another kind of config", path.display()));
                parent
            }
            _ => parent,
        };
        self.configs.insert(location, Arc::clone(&config));
        Ok(config)
    }

    fn add_named_file(&mut self, index: usize, path: String) -> Result<()> {
        let (folder, name) = split(&path);
        let config = self.config_of(index, folder)?;
        let kind = self.suites[index].kind;
        if config.python.is_some_and(|handle| !handle.is_plain) {
            self.add_python_tests(index, &config, &path, false)
        } else if !kind.is_lit() || config.standalone || is_test_name(name, &config) {
            self.add_test(index, &config, path)
        } else {
            Ok(())
        }
    }

    fn add_tree(&mut self, index: usize, top: &str) -> Result<()> {
        let suite = Arc::clone(&self.suites[index]);
        self.searching.push(index);
        // The folders from `top` down to the current entry.
        let mut open: Vec<(String, Arc<Config>)> = Vec::new();
        let mut entries = WalkDir::new(suite.source_root.join(top)).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(cause) => {
                    self.add_unreadable(index, &open, &cause)?;
                    continue;
                }
            };
            open.truncate(entry.depth());
            let name = entry.file_name().to_string_lossy();
            let path = open.last().map_or(top.to_owned(), |(folder, _)| join(folder, &name));
            let parent = open.last().map(|(_, config)| Arc::clone(config));
            if entry.file_type().is_dir() {
                match self.enter(index, &path, parent.as_deref())? {
                    Some(config) => open.push((path, config)),
                    None => entries.skip_current_dir(),
                }
            } else if let Some(config) = parent.filter(|config| is_test_name(&name, config)) {
                self.add_test(index, &config, path)?;
            }
        }
        self.searching.pop();
        Ok(())
    }

    /// A broken link with a test's name is a test, and will be red. A folder that cannot be read may hide tests.
    fn add_unreadable(&mut self, index: usize, open: &[(String, Arc<Config>)], cause: &walkdir::Error) -> Result<()> {
        if cause.loop_ancestor().is_some() {
            self.level.warn(cause);
            return Ok(());
        }
        let link = cause.path().filter(|path| path.is_symlink() && !path.exists());
        let parent = cause.depth().checked_sub(1).and_then(|depth| open.get(depth));
        let (Some(name), Some((folder, config))) = (link.and_then(Path::file_name), parent) else {
            return Err(Error::new(format!("cannot search for tests: {cause}")));
        };
        let name = name.to_string_lossy();
        if is_test_name(&name, config) {
            self.add_test(index, config, join(folder, &name))?;
        }
        Ok(())
    }

    /// The config for the files in the folder `path`, or `None` if this walk must not enter it.
    fn enter(&mut self, index: usize, path: &str, parent: Option<&Config>) -> Result<Option<Arc<Config>>> {
        if let Some(parent) = parent {
            let name = split(path).1;
            let is_excluded = NEVER_SEARCHED.contains(&name) || parent.excludes.iter().any(|excluded| excluded == name);
            if is_excluded || self.add_nested_suite(index, path)? {
                return Ok(None);
            }
        }
        let config = self.config_of(index, path)?;
        if config.standalone {
            return Ok(None);
        }
        if config.python.is_some_and(|handle| !handle.is_plain) {
            self.add_python_tests(index, &config, path, true)?;
        }
        Ok(Some(config))
    }

    /// If the folder `path` is the root of a suite, adds that suite's tests and says so.
    fn add_nested_suite(&mut self, index: usize, path: &str) -> Result<bool> {
        let suite = Arc::clone(&self.suites[index]);
        let in_build =
            (suite.kind.is_lit() && suite.exec_root != suite.source_root).then(|| suite.exec_root.join(path));
        let mut candidates = in_build.into_iter().chain([suite.source_root.join(path)]);
        let Some(root) = candidates.find(|folder| self.root_config_in(folder).is_some()) else { return Ok(false) };
        let Some((nested, _)) = self.locate(&root)? else { return Ok(true) };
        // A build folder inside the source tree leads back to a suite that is being searched.
        let roots = |suite: &Suite| (suite.source_root.clone(), suite.exec_root.clone());
        if self.searching.iter().all(|&outer| roots(&self.suites[outer]) != roots(&self.suites[nested])) {
            let before = self.tests.len();
            self.add_tree(nested, "")?;
            if self.tests.len() == before {
                self.level.warn(format_args!("test suite '{}' contained no tests", self.suites[nested].name));
            }
        }
        Ok(true)
    }

    fn add_test(&mut self, index: usize, config: &Arc<Config>, path: String) -> Result<()> {
        let group = match config.python.zip(self.python.as_mut()) {
            Some((handle, python)) if handle.has_group_function => python.group_of(handle, &path)?,
            _ => config.group.clone(),
        };
        let (suite, config) = (Arc::clone(&self.suites[index]), Arc::clone(config));
        self.tests.push(Test { suite, config, path, group, python: None });
        Ok(())
    }

    fn add_python_tests(&mut self, index: usize, config: &Arc<Config>, path: &str, is_folder: bool) -> Result<()> {
        let Some((handle, python)) = config.python.zip(self.python.as_mut()) else { return Ok(()) };
        for found in python.find_tests(handle, path, is_folder)? {
            let (suite, config) = (Arc::clone(&self.suites[index]), Arc::clone(config));
            self.tests.push(Test {
                suite,
                config,
                path: found.path,
                group: found.group.map(Into::into),
                python: Some(found.id),
            });
        }
        Ok(())
    }
}

/// Whether a file called `name` is a test that we run ourselves.
fn is_test_name(name: &str, config: &Config) -> bool {
    let extension = name.rfind('.').map_or("", |dot| &name[dot..]);
    let matches =
        |suffix: &String| if config.suffixes_are_extensions { extension == suffix } else { name.ends_with(suffix) };
    config.python.is_none_or(|handle| handle.is_plain)
        && !name.starts_with('.')
        && config.suffixes.iter().any(matches)
        && !config.excludes.iter().any(|excluded| excluded == name)
}

fn join(folder: &str, name: &str) -> String {
    [folder, if folder.is_empty() || name.is_empty() { "" } else { "/" }, name].concat()
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn text_of(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| Error::new(format!("the name {} is not valid UTF-8", path.display())))
}
