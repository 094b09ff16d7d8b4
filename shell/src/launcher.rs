//! What all the tests of a run share: the running processes and the paused ones.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rustix::process::Pid;

use crate::child::Child;
use crate::process::{self, Group, Groups, Launch, Spawned};
use crate::{ColdReason, Environment, Started, warm};

#[derive(Clone, Debug)]
pub struct LauncherOptions {
    /// Whether to fork heavy tools from a paused copy, where the system allows it.
    pub warm: bool,
    /// File names or paths of programs to start warm besides LLVM's own.
    pub warm_names: Vec<String>,
    /// Folders that tests write to. A program in one is never warmed, nor taken for one of LLVM's.
    pub scratch_dirs: Vec<PathBuf>,
}

impl Default for LauncherOptions {
    fn default() -> Self {
        Self { warm: true, warm_names: Vec::new(), scratch_dirs: Vec::new() }
    }
}

/// How many processes a launcher has started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StartCounts {
    pub cold: u64,
    pub warm: u64,
}

/// Starts and tracks processes. Dropping it ends the paused copies and waits for them; if it is
/// never dropped, they end with this process.
pub struct Launcher {
    options: LauncherOptions,
    pool: warm::Pool,
    pub(crate) progress: warm::Progress,
    /// Each command leads a process group.
    pub(crate) groups: Groups,
    killed: AtomicBool,
    empty_input: OnceLock<OwnedFd>,
    cold_starts: AtomicU64,
    warm_starts: AtomicU64,
}

impl Launcher {
    /// Also keeps the descriptors that this process inherited from reaching its children.
    pub fn new(options: LauncherOptions) -> Self {
        process::hide_inherited_descriptors();
        Self {
            options,
            pool: warm::Pool::default(),
            progress: warm::Progress::default(),
            groups: Groups::default(),
            killed: AtomicBool::new(false),
            empty_input: OnceLock::new(),
            cold_starts: AtomicU64::new(0),
            warm_starts: AtomicU64::new(0),
        }
    }

    /// Says about how many sessions the run will have, which tells how much a warm tool is worth preparing.
    pub fn expect_sessions(&self, count: usize) {
        self.progress.expect(count);
    }

    /// Kills the process tree of every running command, and makes every session end as interrupted.
    /// In-process tools heed only their session's cancel token, so cancel that too.
    pub fn kill_all(&self) {
        self.killed.store(true, Ordering::SeqCst);
        process::kill_trees(&self.groups.all(), &[]);
    }

    /// Until the result is dropped, the process group dies with [`Self::kill_all`], and if this process is killed.
    pub fn enlist(&self, group: Pid) -> Group {
        self.groups.enlist(group)
    }

    pub fn counts(&self) -> StartCounts {
        StartCounts { cold: self.cold_starts.load(Ordering::Relaxed), warm: self.warm_starts.load(Ordering::Relaxed) }
    }

    /// The file that lit would run for `name`. Nothing is cached: a look-up costs a few `stat` calls,
    /// and tests create programs as they go.
    pub fn which(&self, name: impl AsRef<OsStr>, env: &Environment) -> Option<PathBuf> {
        let search = env.get("PATH").filter(|path| !path.is_empty()).unwrap_or("/bin:/usr/bin".as_ref());
        let found = std::env::split_paths(search).map(|dir| dir.join(name.as_ref())).find(|path| path.is_file())?;
        std::path::absolute(found).ok()
    }

    /// Whether a test may have made `path`: it lies in a scratch folder, or where lit's `%t` does.
    pub fn is_scratch(&self, path: &Path) -> bool {
        let mut below_output = path.iter().skip_while(|part| *part != "Output");
        below_output.any(|part| part.to_string_lossy().contains(".tmp"))
            || path.parent().is_some_and(|folder| folder.ends_with("Output"))
            || self.options.scratch_dirs.iter().any(|dir| path.starts_with(dir))
    }

    pub(crate) fn is_killed(&self) -> bool {
        self.killed.load(Ordering::SeqCst)
    }

    /// A pipe that nobody writes to, which is what lit gives a command for input.
    pub(crate) fn empty_input(&self) -> io::Result<BorrowedFd<'_>> {
        if let Some(reader) = self.empty_input.get() {
            return Ok(reader.as_fd());
        }
        let (reader, _) = io::pipe()?;
        Ok(self.empty_input.get_or_init(|| reader.into()).as_fd())
    }

    pub(crate) fn start(&self, launch: &Launch, stdio: [BorrowedFd<'_>; 3]) -> io::Result<(Child, Started)> {
        let (child, started, count) =
            match self.may_warm(launch).and_then(|()| self.pool.start(launch, stdio, &self.progress)) {
                Ok(fork) => (Child::Warm(fork), Started::Warm, &self.warm_starts),
                Err(reason) => (Child::Cold(Spawned::start(launch, stdio)?), Started::Cold(reason), &self.cold_starts),
            };
        count.fetch_add(1, Ordering::Relaxed);
        Ok((child, started))
    }

    fn may_warm(&self, launch: &Launch) -> Result<(), ColdReason> {
        let program = launch.program.as_path();
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let is_named = || self.options.warm_names.iter().any(|named| *named == name || Path::new(named) == program);
        if !self.options.warm {
            Err(ColdReason::TurnedOff)
        } else if self.is_scratch(program) {
            Err(ColdReason::MadeByTests)
        } else if warm::is_llvm_tool(&name) || is_named() {
            Ok(())
        } else {
            Err(ColdReason::NotChosen)
        }
    }
}
