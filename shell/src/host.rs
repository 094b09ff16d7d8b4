//! The real files and variables behind an in-process tool.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rir_tool::Host;

use crate::Environment;
use crate::whole_file::{self, Wait, wait_a_tick};

/// The file system as seen from a folder, and an environment.
#[derive(Clone, Debug)]
pub struct SystemHost {
    dir: PathBuf,
    env: Environment,
    /// The script's `umask`, if it set one. The process's own cannot change, since tests share it.
    umask: Option<u32>,
}

impl SystemHost {
    pub fn new(dir: impl Into<PathBuf>, env: Environment) -> Self {
        Self { dir: dir.into(), env, umask: None }
    }

    /// This process's folder and environment, for a standalone program.
    pub fn current() -> Self {
        Self::new(PathBuf::new(), Environment::inherited())
    }

    pub(crate) fn with_umask(self, umask: Option<u32>) -> Self {
        Self { umask, ..self }
    }

    pub(crate) fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.dir.join(path)
    }

    pub(crate) fn create_dir_all(&self, path: &Path) -> io::Result<()> {
        let path = self.resolve(path);
        let missing: Vec<&Path> = path.ancestors().take_while(|folder| !folder.exists()).collect();
        fs::create_dir_all(&path)?;
        missing.iter().try_for_each(|folder| self.apply_umask(folder, 0o770))
    }

    pub(crate) fn write_waiting(&self, path: &Path, contents: &[u8], wait: Wait<'_>) -> io::Result<()> {
        let path = self.resolve(path);
        let needs_umask = self.umask.is_some() && !path.exists();
        whole_file::write(&path, contents, wait)?;
        if needs_umask { self.apply_umask(&path, 0o666) } else { Ok(()) }
    }

    fn apply_umask(&self, path: &Path, mode: u32) -> io::Result<()> {
        self.umask.map_or(Ok(()), |umask| fs::set_permissions(path, Permissions::from_mode(mode & !umask)))
    }
}

impl Host for SystemHost {
    fn var(&self, name: &str) -> Option<OsString> {
        self.env.get(name).map(Into::into)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        whole_file::read(&self.resolve(path), &mut wait_a_tick)
    }

    fn write(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        self.write_waiting(path, contents, &mut wait_a_tick)
    }
}

/// This process's standard input, under the same limits on size as in a RUN line.
pub struct BoundedStdin;

impl Read for BoundedStdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        io::stdin().read(buffer)
    }

    fn read_to_end(&mut self, contents: &mut Vec<u8>) -> io::Result<usize> {
        let source = io::stdin().as_fd().try_clone_to_owned().and_then(|fd| File::from(fd).metadata());
        whole_file::read_to_end(io::stdin().lock(), source.ok().as_ref(), contents)
    }
}

/// The standard stream that `path` names, if it names one.
pub(crate) fn standard_descriptor(path: &Path) -> Option<u8> {
    match path.to_str()? {
        "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0" => Some(0),
        "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1" => Some(1),
        "/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2" => Some(2),
        _ => None,
    }
}
