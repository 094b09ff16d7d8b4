//! Whether the dynamic linker would still load what a paused copy has loaded.
//!
//! It would not if a file has changed, if a link now leads elsewhere, or if a library has appeared earlier on the search
//! path. So files are checked by the paths that the linker used, and so are the folders that it searches. A relative
//! folder, which includes an empty entry, is another one for each command: there, no library may have a loaded name.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::ColdReason;

/// Only the system's package manager writes here, so these are not checked for each command.
const SYSTEM_FOLDERS: [&str; 4] = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"];
/// The linker also looks below these, in each folder that it searches.
const SUBFOLDERS: [&str; 4] = ["glibc-hwcaps", "haswell", "tls", "x86_64"];

pub(super) struct Libraries {
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    /// Paths, relative to a command's folder, at which a file would be loaded in place of one of the copy's libraries.
    rivals: Vec<PathBuf>,
}

impl Libraries {
    /// `program` has its stamp from before it started. `mapped` are the real paths of what the linker has `loaded`.
    pub fn new(
        program: (PathBuf, Option<Stamp>),
        loaded: &[PathBuf],
        mapped: &BTreeSet<PathBuf>,
        searched: &BTreeSet<PathBuf>,
    ) -> Result<Self, ColdReason> {
        if loaded.iter().any(|path| path.is_relative()) {
            return Err(ColdReason::LibraryInFolder);
        }
        let is_watched = |path: &&PathBuf| path.is_absolute() && !SYSTEM_FOLDERS.iter().any(|it| path.starts_with(it));
        let watched: BTreeSet<&PathBuf> = loaded.iter().chain(mapped).chain(searched).filter(is_watched).collect();
        let stamps = watched.into_iter().map(|path| (path.clone(), Stamp::of(path))).chain([program]).collect();
        // It may have been replaced between its loading and its stamp.
        if !loaded.iter().filter(is_watched).all(|path| path.canonicalize().is_ok_and(|real| mapped.contains(&real))) {
            return Err(ColdReason::Changed);
        }
        let names =
            loaded.iter().filter_map(|path| path.file_name()).map(OsString::from).chain(SUBFOLDERS.map(Into::into));
        let relative = searched.iter().filter(|folder| folder.is_relative());
        Ok(Self { stamps, rivals: relative.flat_map(|folder| names.clone().map(|name| folder.join(name))).collect() })
    }

    pub fn have_changed(&self) -> bool {
        self.stamps.iter().any(|(path, stamp)| Stamp::of(path) != *stamp)
    }

    pub fn have_rival_in(&self, dir: &Path) -> bool {
        self.rivals.iter().any(|rival| dir.join(rival).exists())
    }
}

/// Tells when a file has been replaced or rewritten, and when a folder has gained or lost an entry.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Stamp([i64; 5]);

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::from)
    }
}

impl From<&Metadata> for Stamp {
    fn from(file: &Metadata) -> Self {
        Self([file.dev() as i64, file.ino() as i64, file.size() as i64, file.ctime(), file.ctime_nsec()])
    }
}
