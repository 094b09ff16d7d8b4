//! The files that a test depends on, as far as its configs and its RUN lines tell.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::{DirEntry, WalkDir};

use crate::files;
use crate::prepared::Prepared;
use crate::role::Role;
use crate::suite::{Discovered, LOCAL_CONFIGS, NEVER_SEARCHED, Opt, ROOT_CONFIGS, Test};

pub struct Inputs<'a> {
    found: &'a Discovered,
    /// The files of a program, by its name and the `PATH` that it was looked up in.
    programs: Mutex<FxHashMap<(String, OsString), Vec<PathBuf>>>,
}

impl<'a> Inputs<'a> {
    pub fn new(found: &'a Discovered) -> Self {
        Self { found, programs: Mutex::default() }
    }

    /// The test, its configs, and the programs and files that its commands name. Some need not exist yet.
    pub fn of(&self, test: &Test) -> Vec<PathBuf> {
        let mut inputs = self.configs(test);
        inputs.push(test.source());
        let Ok(prepared) = Prepared::read(test) else { return inputs };
        let commands = prepared.expand().unwrap_or_default();
        // Cruder than the shell's split, to see `--input=FILE` and into `sh -c '...'`.
        let pieces = commands.iter().flat_map(|it| it.text.split(|c: char| " \t|&;()<>'\"=,@".contains(c)));
        let mut words: FxHashSet<String> = pieces.filter(|word| !word.is_empty()).map(String::from).collect();
        words.extend(commands.iter().filter_map(|command| shlex::split(&command.text)).flatten());
        for word in &words {
            let path = Path::new(word);
            let is_scratch =
                path.starts_with(self.found.scratch.path()) || path.starts_with(prepared.paths.scratch_folder());
            if !is_scratch && !["/dev", "/proc"].iter().any(|folder| path.starts_with(folder)) {
                inputs.extend(self.named_by(test, word));
            }
        }
        inputs
    }

    fn configs(&self, test: &Test) -> Vec<PathBuf> {
        let named = |folder: &Path, ending: &str| folder.join(format!("{}.{ending}", self.found.config_prefix));
        let (suite, mut configs) = (&test.suite, Vec::new());
        configs.extend(ROOT_CONFIGS.iter().flat_map(|it| [named(&suite.home, it), named(&suite.source_root, it)]));
        for folder in Path::new(&test.path).ancestors().skip(1) {
            configs.extend(LOCAL_CONFIGS.iter().map(|ending| named(&suite.source_root.join(folder), ending)));
        }
        configs
    }

    fn named_by(&self, test: &Test, word: &str) -> Vec<PathBuf> {
        let (config, path) = (&test.config, Path::new(word));
        let configured = match (Role::of(path.as_os_str()), &config.opt) {
            (Role::Opt, Some(Opt::Builtin)) => return Vec::new(),
            (Role::Opt, Some(Opt::Program(program))) => Some(program),
            _ => config.tools.iter().find(|(name, _)| name == word).map(|(_, program)| program),
        };
        let path = configured.map_or(path, PathBuf::as_path);
        if path.is_dir() {
            let is_data = path.starts_with(&test.suite.source_root) && !test.source().starts_with(files::real(path));
            return if is_data { walk(path).map(DirEntry::into_path).collect() } else { Vec::new() };
        }
        if path.is_absolute() && !files::is_executable(path) {
            return vec![path.to_owned()];
        }
        if word.starts_with('-') || path.is_relative() && word.contains('/') {
            return Vec::new();
        }
        let search_path = config.environment.get("PATH").unwrap_or_default();
        let name = path.to_string_lossy();
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        let look_up = || files::which(&name, search_path).map(with_libraries).unwrap_or_default();
        programs.entry((name.to_string(), search_path.to_owned())).or_insert_with(look_up).clone()
    }

    /// The folders in which a new test or a new program may appear.
    pub fn folders(&self, roots: &[PathBuf]) -> FxHashSet<PathBuf> {
        let below = roots.iter().flat_map(|root| walk(root)).filter(|entry| entry.file_type().is_dir());
        let mut folders: FxHashSet<PathBuf> = below.map(DirEntry::into_path).collect();
        folders.extend(self.found.tests.iter().map(|test| files::folder_of(&test.source()).to_owned()));
        for suite in self.found.suites() {
            folders.extend(env::split_paths(suite.config.environment.get("PATH").unwrap_or_default()));
        }
        folders
    }
}

fn walk(top: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    let is_searched = |entry: &DirEntry| !NEVER_SEARCHED.iter().any(|name| entry.file_name() == *name);
    WalkDir::new(top).follow_links(true).into_iter().filter_entry(is_searched).flatten()
}

/// In a CMake build with shared libraries, a change relinks only the library that has it.
fn with_libraries(program: PathBuf) -> Vec<PathBuf> {
    let build = program.ancestors().nth(2).filter(|build| build.join("CMakeCache.txt").exists());
    let entries = build.and_then(|build| fs::read_dir(build.join("lib")).ok()).into_iter().flatten().flatten();
    let is_shared = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "so" || ending == "dylib");
    entries.map(|entry| entry.path()).filter(is_shared).chain([program]).collect()
}
