//! `--changed`: the tests that differ from a Git revision, or whose inputs or configs do.
//!
//! Git lists the files that differ, and [`Inputs`] the files that each test names. A changed file in a suite that no test
//! names may still be read, as a header or a module of a config is. It selects all the tests of its folder and below.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::error::{Error, Result};
use crate::files;
use crate::inputs::Inputs;
use crate::suite::{Discovered, NEVER_SEARCHED, Suite, Test};

/// The folder for the files that the tests beside it read.
const INPUTS: &str = "Inputs";

/// For each test of `found`, whether it may have changed since `revision`.
pub(super) fn since(revision: &str, found: &Discovered) -> Result<Vec<bool>> {
    let (mut changed, mut tracked, mut repositories) = <(FxHashSet<_>, FxHashSet<_>, FxHashSet<_>)>::default();
    let suites = found.suites();
    for suite in &suites {
        let root = &suite.source_root;
        let top = git(root, &["rev-parse", "--show-toplevel"])?;
        let top = PathBuf::from(OsStr::from_bytes(top.strip_suffix(b"\n").unwrap_or(&top)));
        tracked.extend(listed(root, &["ls-files", "-z", "--recurse-submodules"])?);
        if repositories.insert(top.clone()) {
            changed.extend(differences(&top, revision)?);
        }
    }
    // A test that names a folder reads whatever is added to it or removed from it.
    let touched: FxHashSet<&Path> = changed.iter().flat_map(|path| path.ancestors()).collect();
    let finder = Inputs::new(found);
    let inputs: Vec<Vec<PathBuf>> = found.tests.par_iter().map(|test| finder.of(test)).collect();
    // Tests share most of their inputs, so each is resolved once.
    let distinct: FxHashSet<&PathBuf> = inputs.iter().flatten().collect();
    let (mut changed_inputs, mut named) = (FxHashSet::default(), FxHashSet::default());
    for input in distinct {
        for path in [files::real(input), files::absolute(Path::new("/"), input)] {
            // Git names a changed submodule, and not the files in it.
            if touched.contains(&*path) || path.ancestors().any(|it| changed.contains(it)) {
                changed_inputs.insert(input);
                named.insert(path);
            }
        }
    }
    let unnamed = changed.iter().filter(|path| !path.ancestors().any(|it| named.contains(it)));
    let folders: FxHashSet<&Path> = unnamed.filter_map(|path| folder_of_readers(path, &suites)).collect();
    let is_selected = |(test, inputs): (&Test, &Vec<PathBuf>)| {
        let source = test.source();
        let is_unknown_to_git = !tracked.contains(&source) && !tracked.contains(&files::real(&source));
        inputs.iter().any(|input| changed_inputs.contains(input))
            || is_unknown_to_git
            || source.ancestors().any(|folder| folders.contains(folder))
    };
    Ok(found.tests.iter().zip(&inputs).map(is_selected).collect())
}

/// The folder whose tests may read `file` without naming it. `None` for another test, and for what lies in no suite.
fn folder_of_readers<'p>(file: &'p Path, suites: &[&Arc<Suite>]) -> Option<&'p Path> {
    let suite = suites.iter().find(|suite| file.starts_with(&suite.source_root))?;
    let folders = || file.ancestors().skip(1).take_while(|folder| *folder != suite.source_root);
    let name = file.file_name()?.to_string_lossy();
    if name.starts_with('.') || folders().any(|folder| NEVER_SEARCHED.iter().any(|it| folder.ends_with(it))) {
        return None;
    }
    let is_test = suite.config.suffixes.iter().any(|suffix| name.ends_with(suffix));
    folders().filter(|folder| folder.ends_with(INPUTS)).last().or((!is_test).then_some(file))?.parent()
}

/// The files of the working tree `top` that differ from `revision`, with those that Git neither tracks nor ignores.
fn differences(top: &Path, revision: &str) -> Result<Vec<PathBuf>> {
    let commit = git(top, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]);
    let commit =
        commit.map_err(|_| Error::new(format!("--changed: {} has no revision '{revision}'", top.display())))?;
    let commit = String::from_utf8_lossy(commit.trim_ascii());
    let edited = listed(top, &["diff", "--name-only", "-z", "--no-renames", &commit, "--"])?;
    Ok([edited, listed(top, &["ls-files", "-z", "--others", "--exclude-standard"])?].concat())
}

fn listed(folder: &Path, args: &[&str]) -> Result<Vec<PathBuf>> {
    let output = git(folder, args)?;
    let names = output.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    Ok(names.map(|name| folder.join(OsStr::from_bytes(name))).collect())
}

fn git(folder: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    // In a hook these are set for the repository's top folder.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let output = command.current_dir(folder).args(args).output();
    let output = output.map_err(|cause| Error::new(format!("--changed: cannot run git: {cause}")))?;
    let said = String::from_utf8_lossy(output.stderr.trim_ascii());
    let failure = || Error::new(format!("--changed: git failed in {}: {said}", folder.display()));
    if output.status.success() { Ok(output.stdout) } else { Err(failure()) }
}
