//! The process of a command, whether it started cold or warm.

use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::Pid;

use crate::process::Spawned;
use crate::warm::Fork;

/// A running process that leads a process group of its own.
pub(crate) enum Child {
    Cold(Spawned),
    Warm(Fork),
}

impl Child {
    pub fn pid(&self) -> Pid {
        match self {
            Self::Cold(process) => process.pid(),
            Self::Warm(fork) => fork.pid(),
        }
    }

    /// Becomes readable when the process ends. Without one, ask [`Self::has_ended_quietly`].
    pub fn exit_signal(&self) -> Option<BorrowedFd<'_>> {
        match self {
            Self::Cold(process) => process.exit_signal(),
            Self::Warm(fork) => Some(fork.exit_signal()),
        }
    }

    pub fn has_ended_quietly(&mut self) -> bool {
        match self {
            Self::Cold(process) => process.has_ended_quietly(),
            Self::Warm(_) => false,
        }
    }

    /// The exit status, or minus the number of the fatal signal.
    pub fn wait(self) -> io::Result<i32> {
        let status = match self {
            Self::Cold(process) => process.wait()?,
            Self::Warm(fork) => ExitStatus::from_raw(fork.wait()?),
        };
        Ok(status.code().unwrap_or_else(|| -status.signal().unwrap_or(libc::SIGKILL)))
    }
}
