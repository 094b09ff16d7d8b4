//! The setting in which one test's script runs. `interpret` runs it.

use std::io;
use std::path::PathBuf;

use rir_tool::Cancel;

use crate::whole_file::{self, Awaited};
use crate::{Environment, Hook, Launcher};

#[derive(Clone, Debug, Default)]
pub enum Shell {
    #[default]
    Internal,
    /// As bash would, for a script in which [`obstacle`](crate::obstacle) finds nothing. `bash` runs odd commands.
    LikeBash { bash: PathBuf },
    /// The lines are written to the file `script`, which `bash` runs. Without a path for it, bash is
    /// looked up in this process's `PATH`, and `/bin/sh` is the last resort.
    External { bash: Option<PathBuf>, script: PathBuf },
}

/// The setting in which a test runs. Start from [`Session::new`] and set what differs.
#[derive(Clone)]
pub struct Session<'a> {
    pub launcher: &'a Launcher,
    /// The folder that the script starts in.
    pub dir: PathBuf,
    pub env: Environment,
    pub pipefail: bool,
    pub shell: Shell,
    /// Its deadline is the test's time limit.
    pub cancel: Cancel,
    pub hook: Option<&'a dyn Hook>,
    /// Those of `not`, `count`, `split-file`, `cat` and `diff` that are named here are spawned. As in
    /// lit, a bare `not` without `--crash` is always the shell's.
    pub external: &'a [String],
    /// Whether a bare `not` takes death by a signal for failure, as it did before lit 22.
    pub not_accepts_crash: bool,
    /// Whether `cat` turns CRLF and CR into LF in text files, as it did before lit 23.
    pub cat_unifies_line_ends: bool,
}

impl<'a> Session<'a> {
    /// The internal shell with `pipefail`, no time limit and no hook.
    pub fn new(launcher: &'a Launcher, dir: impl Into<PathBuf>, env: Environment) -> Self {
        Self {
            launcher,
            dir: dir.into(),
            env,
            pipefail: true,
            shell: Shell::Internal,
            cancel: Cancel::new(),
            hook: None,
            external: &[],
            not_accepts_crash: false,
            cat_unifies_line_ends: false,
        }
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.cancel.is_cancelled() || self.launcher.is_killed()
    }

    /// A [`Wait`](whole_file::Wait) for when no process runs.
    pub(crate) fn wait(&self, awaited: Awaited<'_>) -> io::Result<bool> {
        if self.is_stopped() { Err(io::Error::other("the test was stopped")) } else { whole_file::wait_a_tick(awaited) }
    }

    pub(crate) fn is_external(&self, name: &str) -> bool {
        self.external.iter().any(|external| external == name)
    }
}
