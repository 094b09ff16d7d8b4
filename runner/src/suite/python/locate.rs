//! Which Python and which `lit` package read a suite's configs.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files;
use crate::suite::SuiteOptions;

#[derive(Default)]
pub(super) struct Lit {
    pub python: PathBuf,
    /// A `lit` or `llvm-lit` program, which knows where its package is.
    pub launcher: Option<PathBuf>,
    /// Whether a package that Python finds by itself is preferred to the launcher's.
    pub is_fallback: bool,
    /// The folder that holds the package.
    pub package: Option<PathBuf>,
}

/// In order: the flags, the build that `config` lies in, `lit` or `llvm-lit` on `PATH`, what Python
/// can import, and the newest of a distribution's `lit-N`.
pub(super) fn find(config: &Path, options: &SuiteOptions) -> Result<Lit> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let mut lit = Lit::default();
    if let Some(launcher) = options.build.as_deref().and_then(launcher_of_build) {
        if options.lit.is_some() {
            return Err(Error::new(format!("--lit cannot be used with a build that has {}", launcher.display())));
        }
        lit.launcher = Some(launcher);
    } else if let Some(folder) = options.lit.as_deref().filter(|path| path.is_dir()) {
        lit.package = Some(package_parent(folder)?);
    } else if let Some(program) = &options.lit {
        let found = if program.exists() {
            Some(program.clone())
        } else {
            files::which(&program.to_string_lossy(), &search_path)
        };
        lit.launcher = Some(found.ok_or_else(|| Error::new(format!("--lit: there is no {}", program.display())))?);
    } else {
        let is_site = config.to_string_lossy().contains(".site.cfg");
        let of_build = is_site.then(|| config.ancestors().skip(1).find_map(launcher_of_build)).flatten();
        let on_path = ["lit", "llvm-lit"].into_iter().filter_map(|name| files::which(name, &search_path));
        lit.launcher = of_build.into_iter().chain(on_path).find(|program| interpreter(program).is_some());
        if lit.launcher.is_none() {
            lit.is_fallback = true;
            lit.launcher = newest_versioned(&search_path);
        }
    }
    // A `lit` that is no Python program is a shim, such as pyenv's, for the package that `python3` finds.
    let has_shim = || lit.is_fallback && files::which("lit", &search_path).is_some();
    let of_launcher = || lit.launcher.as_deref().filter(|_| !has_shim()).and_then(interpreter);
    lit.python = options.python.clone().or_else(of_launcher).unwrap_or_else(|| "python3".into());
    Ok(lit)
}

pub fn launcher_of_build(build: &Path) -> Option<PathBuf> {
    ["bin/llvm-lit", "bin/llvm-lit.py", "llvm-lit"].into_iter().map(|name| build.join(name)).find(|path| path.is_file())
}

/// Takes the package itself, or the folder that holds it.
fn package_parent(folder: &Path) -> Result<PathBuf> {
    let folder = files::real(folder);
    let holder = folder.ancestors().take(2).find(|holder| holder.join("lit/LitConfig.py").is_file());
    holder.map(Path::to_owned).ok_or_else(|| Error::new(format!("--lit: {} holds no lit package", folder.display())))
}

/// The Python that a program's `#!` line names.
fn interpreter(program: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    File::open(program).ok()?.take(512).read_to_end(&mut start).ok()?;
    let start = String::from_utf8_lossy(&start);
    let line = start.strip_prefix("#!")?.lines().next()?;
    let is_python = |word: &&str| word.rsplit('/').next().is_some_and(|name| name.starts_with("python"));
    line.split_whitespace().find(is_python).map(PathBuf::from)
}

fn newest_versioned(search_path: &OsString) -> Option<PathBuf> {
    let on_path = (12..60).rev().find_map(|version| files::which(&format!("lit-{version}"), search_path));
    // Before LLVM 20, Debian's packages had lit but no command for it.
    on_path.or_else(|| {
        let installed = fs::read_dir("/usr/lib").ok()?.flatten().filter_map(|entry| {
            let version: u32 = entry.file_name().to_str()?.strip_prefix("llvm-")?.parse().ok()?;
            Some((version, entry.path().join("build/utils/lit/lit.py"))).filter(|(_, program)| program.is_file())
        });
        installed.max().map(|(_, program)| program)
    })
}
