//! What a script changes and gathers as it runs.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use rir_tool::Invocation;

use crate::process::{Limit, Strays};
use crate::{CommandRecord, Environment, SystemHost};

pub(crate) struct State {
    pub dir: PathBuf,
    /// The folder that bash's `cd` has entered, wherever it has gone since.
    pub held_dir: Option<File>,
    pub dir_stack: Vec<PathBuf>,
    pub env: Environment,
    pub umask: Option<u32>,
    pub limits: Vec<Limit>,
    /// The line being run.
    pub line: usize,
    /// The command that is to blame for an [`Abort::Refused`].
    pub words: Vec<OsString>,
    pub records: Vec<CommandRecord>,
    pub strays: Strays,
}

impl State {
    pub fn new(dir: &Path, env: &Environment) -> Self {
        Self {
            dir: std::path::absolute(dir).unwrap_or_else(|_| dir.to_owned()),
            held_dir: None,
            dir_stack: Vec::new(),
            env: env.clone(),
            umask: None,
            limits: Vec::new(),
            line: 0,
            words: Vec::new(),
            records: Vec::new(),
            strays: Strays::default(),
        }
    }

    /// What an in-process command with the variables `env` sees.
    pub fn host(&self, env: &Environment) -> SystemHost {
        SystemHost::new(&self.dir, env.clone()).with_umask(self.umask)
    }
}

/// Why a script ends at once, whatever `not` or `||` say.
#[derive(Debug)]
pub(crate) enum Abort {
    Syntax(String),
    /// What lit's shell rejects with status 127.
    Refused(String),
    /// What makes lit raise an exception, and whatever keeps us from running a command.
    Unresolved(String),
    Hard(String),
    /// Timed out or interrupted.
    Stopped,
}

impl From<io::Error> for Abort {
    fn from(error: io::Error) -> Self {
        Self::from(&error)
    }
}

impl From<&io::Error> for Abort {
    fn from(error: &io::Error) -> Self {
        if is_over_limit(error) {
            Self::Hard(format!("an in-process command cannot go on: {error}; see --external"))
        } else {
            Self::Unresolved(format!("cannot run the command: {error}"))
        }
    }
}

/// Whether the error is ours and not the command's: we lack descriptors, memory or processes, or have a limit that the
/// real program does not have. If it counted as a failure of the command, `not` and XFAIL would accept it.
pub(crate) fn is_our_trouble(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::EAGAIN))
        || error.kind() == io::ErrorKind::OutOfMemory
        || is_over_limit(error)
}

fn is_over_limit(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::FileTooLarge && error.raw_os_error().is_none()
}

/// A command that runs in this process.
pub(crate) type Function<'h> = Box<dyn FnOnce(Invocation<'_>) -> Result<i32, Abort> + 'h>;
