//! Finding the site config that belongs to a config in a source tree.
//!
//! A build writes `lit.site.cfg.py` into its own folder. That file sets the paths of the tools and then loads the source
//! tree's `lit.cfg.py`, which cannot be read without it. LLVM's `llvm-lit` has a map from the one to the other; most
//! projects outside LLVM have none. So we look for a site config whose text has the path of the source tree.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use super::NEVER_SEARCHED;
use crate::error::{Error, Result};
use crate::files;

/// How many folders a suite may lie below the top of its project.
const SUITE_DEPTH: usize = 3;
/// How deep in a build folder site configs are sought.
const BUILD_DEPTH: usize = 6;

/// The site config for the source config `config`, in the folder `build` or else in any build near the source tree.
pub(super) fn find(config: &Path, prefix: &str, build: Option<&Path>) -> Result<Option<PathBuf>> {
    let suite = files::folder_of(config);
    let folders = build.map_or_else(|| folders_near(suite), folders_of_build);
    let site_in = |folder: &PathBuf| {
        ["site.cfg.py", "site.cfg"]
            .iter()
            .map(|ending| folder.join(format!("{prefix}.{ending}")))
            .find(|it| it.is_file())
    };
    let mut sites: Vec<PathBuf> = folders.iter().filter_map(site_in).map(|site| files::real(&site)).collect();
    sites.sort();
    sites.dedup();
    // Reading a config runs its code, so a file that another user left in a shared folder is not considered.
    let owner = |path: &Path| fs::metadata(path).ok().map(|file| file.uid());
    let is_trusted = |site: &Path| [Some(rustix::process::geteuid().as_raw()), owner(config)].contains(&owner(site));
    sites.retain(|site| (build.is_some() || is_trusted(site)) && refers_to(site, config));
    // A build mirrors its source tree, so the path with the longest common ending wins. That tells `test` from
    // `test/Unit`.
    let best = sites.iter().map(|site| common_ending(files::folder_of(site), suite)).max();
    sites.retain(|site| Some(common_ending(files::folder_of(site), suite)) == best);
    if sites.len() < 2 {
        return Ok(sites.pop());
    }
    let list: String = sites.iter().map(|site| format!("\n  {}", files::shortened(site).display())).collect();
    Err(Error::new(format!(
        "{} has several site configs:{list}\nChoose one with --build DIR.",
        files::shortened(config).display()
    )))
}

fn folders_of_build(build: &Path) -> Vec<PathBuf> {
    let is_searched = |entry: &DirEntry| {
        entry.path().is_dir() && !NEVER_SEARCHED.iter().chain(&["CMakeFiles"]).any(|name| entry.file_name() == *name)
    };
    let entries = WalkDir::new(build).max_depth(BUILD_DEPTH).into_iter().filter_entry(is_searched);
    entries.flatten().map(DirEntry::into_path).collect()
}

/// Where a build would mirror `suite`: in `build`, `build/debug` or the like, in or beside the project, or around here.
fn folders_near(suite: &Path) -> Vec<PathBuf> {
    let inside = |folder: &Path| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        entries.filter(|path| path.is_dir() && !suite.starts_with(path)).collect::<Vec<_>>()
    };
    let has_variants = |folder: &&PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        name.contains("build") || name == "out"
    };
    let mut builds: Vec<PathBuf> = suite.ancestors().skip(1).take(SUITE_DEPTH + 1).flat_map(inside).collect();
    builds.extend(builds.iter().filter(has_variants).flat_map(|folder| inside(folder)).collect::<Vec<_>>());
    builds.extend(env::current_dir().iter().flat_map(|here| here.ancestors()).map(Path::to_owned));
    let endings = suite.ancestors().take(SUITE_DEPTH + 1).filter_map(|top| suite.strip_prefix(top).ok());
    endings.flat_map(|ending| builds.iter().map(move |build| build.join(ending))).collect()
}

/// Whether a string in `site` is the path of `config`, of its folder, or of the top of a tree that the build mirrors.
fn refers_to(site: &Path, config: &Path) -> bool {
    static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"["']([./][^"'\n]*)["']"#).expect("a valid regex"));
    let text = files::read_regular(site).unwrap_or_default();
    let depth = common_ending(files::folder_of(site), files::folder_of(config));
    let is_ours = |path: PathBuf| config.ancestors().take(2 + depth).any(|own| own == path);
    let text = String::from_utf8_lossy(&text);
    PATH.captures_iter(&text).any(|found| is_ours(files::real(&files::folder_of(site).join(&found[1]))))
}

/// How many names at their ends two paths share.
fn common_ending(one: &Path, other: &Path) -> usize {
    one.iter().rev().zip(other.iter().rev()).take_while(|(one, other)| one == other).count()
}
