//! Starting, awaiting and killing processes.

mod groups;
mod tree;

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::fs::Mode;
use rustix::process::{Pid, Resource, Rlimit};

pub use groups::Group;
pub(crate) use groups::{Groups, Reservation};
pub(crate) use tree::{Strays, has_strays, kill_trees};

use crate::Environment;

/// A resource limit, both soft and hard. `None` is unlimited.
pub(crate) type Limit = (Resource, Option<u64>);

/// All that a process is started with, but for its standard streams.
pub(crate) struct Launch {
    pub program: PathBuf,
    /// Never empty.
    pub args: Vec<OsString>,
    pub dir: PathBuf,
    pub env: Environment,
    pub umask: Option<u32>,
    pub limits: Vec<Limit>,
}

/// A process that was started afresh, and leads a process group of its own.
pub(crate) struct Spawned {
    process: std::process::Child,
    exit_signal: Option<OwnedFd>,
}

impl Spawned {
    pub fn start(launch: &Launch, stdio: [BorrowedFd<'_>; 3]) -> io::Result<Self> {
        let mut command = Command::new(&launch.program);
        command.arg0(&launch.args[0]).args(&launch.args[1..]).current_dir(&launch.dir).process_group(0);
        command.env_clear().envs(launch.env.iter());
        command.stdin(stdio[0].try_clone_to_owned()?);
        command.stdout(stdio[1].try_clone_to_owned()?);
        command.stderr(stdio[2].try_clone_to_owned()?);
        // Only on demand, since it makes the standard library fork in place of the faster `posix_spawn`.
        if launch.umask.is_some() || !launch.limits.is_empty() {
            let (umask, limits) = (launch.umask, launch.limits.clone());
            // SAFETY: the closure only makes system calls.
            unsafe { command.pre_exec(move || restrict(umask, &limits)) };
        }
        let process = spawn_patiently(&mut command)?;
        let exit_signal = exit_signal(Pid::from_child(&process));
        Ok(Self { process, exit_signal })
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.process)
    }

    pub fn exit_signal(&self) -> Option<BorrowedFd<'_>> {
        self.exit_signal.as_ref().map(AsFd::as_fd)
    }

    pub fn has_ended_quietly(&mut self) -> bool {
        self.exit_signal.is_none() && !matches!(self.process.try_wait(), Ok(None))
    }

    pub fn wait(mut self) -> io::Result<ExitStatus> {
        self.process.wait()
    }
}

fn restrict(umask: Option<u32>, limits: &[Limit]) -> io::Result<()> {
    if let Some(umask) = umask {
        rustix::process::umask(Mode::from_bits_truncate(umask as _));
    }
    for &(resource, limit) in limits {
        rustix::process::setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    Ok(())
}

/// A program that this process has just written is busy while another thread's child, not yet past
/// `exec`, still holds it open.
fn spawn_patiently(command: &mut Command) -> io::Result<std::process::Child> {
    for _ in 0..100 {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(5));
            }
            result => return result,
        }
    }
    command.spawn()
}

#[cfg(target_os = "linux")]
fn exit_signal(pid: Pid) -> Option<OwnedFd> {
    rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
fn exit_signal(_: Pid) -> Option<OwnedFd> {
    None
}

/// Raises this process's limit on open files for so many sessions at once, and no further, since children inherit it.
/// Our workers share one table of descriptors, where each of lit's has its own. Returns how many of them fit.
pub fn reserve_descriptors(sessions: usize) -> usize {
    /// The pipes of a long pipeline, and a socket for each of several warm tools. The run itself needs as many.
    const PER_SESSION: u64 = 32;
    let limit = rustix::process::getrlimit(Resource::Nofile);
    // Twice that, for suites that keep many tools warm.
    let ample = (sessions as u64).saturating_add(2).saturating_mul(2 * PER_SESSION);
    let wanted = ample.min(limit.maximum.unwrap_or(u64::MAX));
    let Some(current) = limit.current.filter(|&current| current < ample) else { return sessions };
    let raised = rustix::process::setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
    let fitting = (raised.map_or(current, |()| wanted) / PER_SESSION).saturating_sub(1).max(1);
    sessions.min(fitting as usize)
}

/// lit's commands get three descriptors, and not for instance the job server's pipe of a `make`.
pub(crate) fn hide_inherited_descriptors() {
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    for fd in entries.filter_map(|entry| entry.file_name().to_str()?.parse::<i32>().ok()).filter(|&fd| fd > 2) {
        // SAFETY: at worst the descriptor has been closed since, and the call fails.
        unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}
