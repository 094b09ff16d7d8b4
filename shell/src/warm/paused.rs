//! One paused copy of a tool, and the clones of it that run commands.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::MemfdFlags;
use rustix::process::{Pid, Signal};

use super::channel::{Channel, Request};
use super::safety::{self, Stamp};
use super::{llvm, protocol};
use crate::process::{Child, Launch};

/// How long a tool may take to reach `main`.
const PATIENCE: Timespec = Timespec { tv_sec: 5, tv_nsec: 0 };

/// Only the system's package manager writes here, so these libraries are not checked for each command.
const SYSTEM_FOLDERS: [&str; 4] = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"];

/// A tool paused before `main`. It runs no command itself. Each thread that needs one gets a lane: a
/// clone that forks one command at a time, so threads never wait for each other.
pub(super) struct PausedCopy {
    process: Option<Child>,
    channel: Channel,
    idle_lanes: Mutex<Vec<Channel>>,
    /// The program and its libraries, as they were when it started.
    files: Vec<(PathBuf, Option<Stamp>)>,
}

impl PausedCopy {
    /// `None` if the tool cannot be paused, or its forks could differ from a cold start.
    pub fn start(launch: &Launch, is_much_used: bool) -> Option<Self> {
        let program = (launch.program.clone(), Stamp::of(&launch.program));
        if !safety::is_plain_environment(&launch.env) || !safety::is_pausable(&launch.program) {
            return None;
        }
        let mut env = launch.env.clone();
        env.set("LD_PRELOAD", library_path()?);
        // Should the library fail to load after all, the tool's `main` runs, and rejects this.
        let args = vec![launch.args[0].clone(), "--paused-by-rir-lit".into()];
        let idle =
            Launch { program: launch.program.clone(), args, dir: "/".into(), env, umask: None, limits: Vec::new() };

        let (channel, socket) = Channel::pair().ok()?;
        let (output, output_end) = io::pipe().ok()?;
        let process = Child::cold(&idle, [socket.as_fd(), output_end.as_fd(), output_end.as_fd()]).ok()?;
        drop((socket, output_end));
        // The copy awaits its forks in the same way.
        let (pid, can_await) = (process.pid(), process.exit_signal().is_some());
        let mut copy = Self { process: Some(process), channel, idle_lanes: Mutex::default(), files: vec![program] };

        let libraries = (can_await && copy.pauses_silently(output.as_fd()))
            .then(|| safety::inspect(pid.as_raw_pid() as u32).ok().flatten())
            .flatten();
        let Some(libraries) = libraries else {
            let _ = rustix::process::kill_process_group(pid, Signal::KILL);
            return None;
        };
        let own = libraries.into_iter().filter(|path| !SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)));
        copy.files.extend(own.map(|path| (path.clone(), Stamp::of(&path))));
        copy.prepare(launch, is_much_used)?;
        Some(copy)
    }

    /// What a constructor prints would be missing from the output of every fork.
    fn pauses_silently(&self, output: BorrowedFd<'_>) -> bool {
        let mut fds = [self.channel.as_fd(), output].map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut fds, Some(&PATIENCE))).is_ok()
            && !fds[0].revents().is_empty()
            && self.channel.receive().is_ok_and(|answer| answer == protocol::PAUSED)
            && rustix::io::ioctl_fionread(output) == Ok(0)
    }

    /// Does once what every fork would do, or pay for.
    fn prepare(&self, launch: &Launch, is_much_used: bool) -> Option<()> {
        let functions = llvm::initialisers(&launch.program.file_name()?.to_string_lossy());
        self.channel.send(&Request::new(protocol::CALL, None, functions.iter().map(String::as_bytes))?, &[]).ok()?;
        if is_much_used {
            self.channel.send(&Request::new(protocol::TUNE, None, [])?, &[]).ok()?;
        }
        Some(())
    }

    pub fn is_stale(&self) -> bool {
        self.files.iter().any(|(path, stamp)| stamp.is_none() || Stamp::of(path) != *stamp)
    }

    /// `None` if the copy has died, or cannot fork.
    pub fn fork(self: Arc<Self>, request: &Request, stdio: [BorrowedFd<'_>; 3]) -> Option<Fork> {
        let lane = self.lane()?;
        lane.send(request, &stdio).ok()?;
        let pid = Pid::from_raw(lane.receive().ok().filter(|&pid| pid > 0)?)?;
        Some(Fork { pid, lane, copy: self })
    }

    fn lane(&self) -> Option<Channel> {
        // The lock also keeps two requests from mixing on the copy's socket.
        let mut idle = self.idle_lanes.lock().unwrap_or_else(PoisonError::into_inner);
        idle.pop().or_else(|| {
            let (lane, socket) = Channel::pair().ok()?;
            self.channel.send(&Request::new(protocol::CLONE, None, [])?, &[socket.as_fd()]).ok()?;
            Some(lane)
        })
    }
}

impl Drop for PausedCopy {
    fn drop(&mut self) {
        self.idle_lanes.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..).for_each(|lane| lane.close());
        self.channel.close();
        // Only so that it is reaped: how it ended is of no interest.
        let _ = self.process.take().map(Child::wait);
    }
}

/// A command that runs in a fork.
pub(crate) struct Fork {
    pid: Pid,
    // Dropped before the copy, which waits for its lanes.
    lane: Channel,
    copy: Arc<PausedCopy>,
}

impl Fork {
    pub fn pid(&self) -> Pid {
        self.pid
    }

    pub fn exit_signal(&self) -> BorrowedFd<'_> {
        self.lane.as_fd()
    }

    /// The raw wait status.
    pub fn wait(self) -> io::Result<i32> {
        let status = self.lane.receive()?;
        self.copy.idle_lanes.lock().unwrap_or_else(PoisonError::into_inner).push(self.lane);
        Ok(status)
    }
}

/// Where another process finds the library: in a file that lives in this one's memory.
fn library_path() -> Option<OsString> {
    static LIBRARY: OnceLock<Option<File>> = OnceLock::new();
    let file = LIBRARY.get_or_init(|| {
        let mut file = File::from(rustix::fs::memfd_create("rir-warm", MemfdFlags::CLOEXEC).ok()?);
        file.write_all(include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"))).ok()?;
        Some(file)
    });
    Some(format!("/proc/{}/fd/{}", std::process::id(), file.as_ref()?.as_raw_fd()).into())
}
