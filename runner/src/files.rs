//! Paths and files: lexical cleaning, short names for people, and writes that never leave half a file.

use std::env;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use rir_shell::SystemHost;
use rir_tool::Host;

/// `path` made absolute against `base`, with `.` and `..` resolved without following links.
pub fn absolute(base: &Path, path: &Path) -> PathBuf {
    let mut clean = if path.is_absolute() { PathBuf::with_capacity(path.as_os_str().len()) } else { base.to_owned() };
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    clean
}

/// `path` with its links followed, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_owned(),
    })
}

/// `path` relative to the current folder if it lies below it.
pub fn shortened(path: &Path) -> &Path {
    env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}

/// The folder that holds `path`, also for a bare file name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The contents of a file that the user names. A pipe or a device is read only as far as a tool's input would be.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    if path.is_file() { fs::read(path) } else { SystemHost::current().read(path) }
}

/// The contents of a regular file. A named pipe or a device could keep the reader for ever.
pub fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut contents = Vec::new();
    file.read_to_end(&mut contents)?;
    Ok(contents)
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// The first program called `name` in the folders of `search_path`.
pub fn which(name: &str, search_path: &std::ffi::OsStr) -> Option<PathBuf> {
    env::split_paths(search_path).map(|folder| folder.join(name)).find(|path| is_executable(path))
}

/// Replaces the file at `path` in one step, keeping its permissions and any link to it. What is
/// not a regular file, such as `/dev/stdout`, is written in place.
pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        out.flush()
    };
    let existing = fs::metadata(path).ok();
    if path.starts_with("/dev") || existing.as_ref().is_some_and(|file| !file.is_file()) {
        return fill(&File::options().append(true).open(path)?);
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let draft = tempfile::Builder::new()
        .prefix(".rir-lit-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder_of(&target))?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    fill(draft.as_file())?;
    draft.persist(&target).map(drop).map_err(|failure| failure.error)
}

/// Where this user's history and verdicts are kept.
pub fn cache_folder() -> Option<PathBuf> {
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(cache.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("rir-lit"))
}
