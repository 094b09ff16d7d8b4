//! One paused copy of a tool, and the clones of it that run commands.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, PipeReader, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::MemfdFlags;
use rustix::process::{Pid, Signal};

use super::channel::{Channel, Request};
use super::demand::{Demand, Progress};
use super::images::{self, Code, Images};
use super::libraries::{Libraries, Stamp};
use super::maps::Mapping;
use super::{ColdReason, llvm, safety};
use crate::process::{Launch, Spawned};
use crate::{Environment, protocol};

/// How many commands repay the tuning of a copy.
const TUNING_COST: u64 = 64;
/// How long a tool may take to reach `main`.
const PATIENCE: Timespec = Timespec { tv_sec: 5, tv_nsec: 0 };

/// A tool paused before `main`. It runs no command itself. Each thread that needs one gets a lane: a
/// clone that forks one command at a time, so threads never wait for each other.
pub(super) struct PausedCopy {
    // Dropped before the copy, which waits for its lanes.
    lanes: Mutex<Lanes>,
    paused: Paused,
    demand: Demand,
    code: Vec<Code>,
    pub libraries: Libraries,
}

#[derive(Default)]
struct Lanes {
    idle: Vec<Lane>,
    /// Whether the copy has bound its calls and compacted its tables. Lanes from before that are not used again.
    is_tuned: bool,
}

/// Dropping it ends the clone.
struct Lane {
    channel: Channel,
    is_tuned: bool,
    /// For each [`Code`] of the copy, whether the lane has mapped its image.
    has_image: Vec<bool>,
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.channel.close();
    }
}

/// The process of a paused copy. Closing the channel ends it.
struct Paused {
    process: Option<Spawned>,
    channel: Channel,
}

impl Paused {
    /// Also returns the pipe that takes its output.
    fn spawn(launch: &Launch) -> io::Result<(Self, PipeReader)> {
        let mut env = launch.env.clone();
        env.set("LD_PRELOAD", library_path().ok_or(io::ErrorKind::NotFound)?);
        if env.get(protocol::TUNABLES).is_none() {
            env.set(protocol::TUNABLES, protocol::OWN_TUNABLES);
        }
        // Should the library fail to load after all, the tool's `main` runs, and rejects this.
        let args = vec![launch.args[0].clone(), "--paused-by-rir-lit".into()];
        let idle =
            Launch { program: launch.program.clone(), args, dir: "/".into(), env, umask: None, limits: Vec::new() };
        let ((channel, socket), (output, output_end)) = (Channel::pair()?, io::pipe()?);
        let process = Spawned::start(&idle, [socket.as_fd(), output_end.as_fd(), output_end.as_fd()])?;
        Ok((Self { process: Some(process), channel }, output))
    }

    /// Waits for the copy to reach `main`, and looks at what its constructors have done.
    fn examine(
        &self,
        output: BorrowedFd<'_>,
        program: (PathBuf, Option<Stamp>),
        env: &Environment,
    ) -> Result<(Libraries, Vec<Mapping>), ColdReason> {
        // The copy awaits its forks in the same way.
        let process =
            self.process.as_ref().filter(|it| it.exit_signal().is_some()).ok_or(ColdReason::UnsupportedSystem)?;
        let mut fds = [self.channel.as_fd(), output].map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
        let polled = rustix::io::retry_on_intr(|| rustix::event::poll(&mut fds, Some(&PATIENCE)));
        let report = (polled.is_ok() && !fds[0].revents().is_empty()).then(|| self.channel.receive_report());
        // What a constructor prints would be missing from the output of every fork.
        if rustix::io::ioctl_fionread(output) != Ok(0) {
            return Err(ColdReason::ConstructorPrints);
        }
        let report = report.and_then(Result::ok).ok_or(ColdReason::CopyFailed)?;
        let mapped = safety::inspect(process.pid().as_raw_pid() as u32).map_err(|_| ColdReason::CopyFailed)?;
        let mapped = mapped.ok_or(ColdReason::ConstructorHoldsResource)?;
        let (mut loaded, mut searched) = (Vec::new(), BTreeSet::new());
        for (&kind, name) in report.iter().filter_map(|string| string.split_first()) {
            let path = if name.is_empty() { &program.0 } else { Path::new(OsStr::from_bytes(name)) };
            match kind {
                protocol::HAS_READ => return Err(ColdReason::ConstructorReadsVariable),
                protocol::HOLDS_ARGUMENTS if !safety::ignores_arguments(path) => {
                    return Err(ColdReason::ConstructorKeepsArguments);
                }
                protocol::SEARCHED => drop(searched.insert(path.to_owned())),
                // The program, the kernel's own object and our library are not searched for.
                _ if name.is_empty() || name.starts_with(b"linux-vdso") || name.starts_with(b"/proc/") => {}
                protocol::LOADED | protocol::HOLDS_ARGUMENTS => loaded.push(path.to_owned()),
                _ => return Err(ColdReason::CopyFailed),
            }
        }
        // The linker forgets this list if none of its folders exists yet.
        let listed = env.get("LD_LIBRARY_PATH").into_iter().flat_map(std::env::split_paths);
        searched.extend(listed.filter(|folder| folder.is_absolute()));
        let files = mapped.iter().filter_map(|mapping| mapping.path.clone()).collect();
        Ok((Libraries::new(program, &loaded, &files, &searched)?, mapped))
    }
}

impl Drop for Paused {
    fn drop(&mut self) {
        self.channel.close();
        // Only so that it is reaped: how it ended is of no interest.
        let _ = self.process.take().map(Spawned::wait);
    }
}

impl PausedCopy {
    /// Fails if the tool cannot be paused, or its forks could differ from a cold start.
    pub fn start(launch: &Launch, images: &Images, progress: &Progress) -> Result<Self, ColdReason> {
        let program = (launch.program.clone(), Stamp::of(&launch.program));
        if !safety::is_plain_environment(&launch.env) {
            return Err(ColdReason::LinkerVariable);
        }
        if !safety::is_pausable(&launch.program) {
            return Err(ColdReason::KindOfProgram);
        }
        let (paused, output) = Paused::spawn(launch).map_err(|_| ColdReason::CopyFailed)?;
        let (libraries, mappings) = paused.examine(output.as_fd(), program, &launch.env).inspect_err(|_| {
            paused
                .process
                .iter()
                .for_each(|process| _ = rustix::process::kill_process_group(process.pid(), Signal::KILL));
        })?;
        let functions = llvm::initialisers(&launch.program.file_name().unwrap_or_default().to_string_lossy());
        paused.channel.ask(protocol::CALL, &functions, &[]).ok_or(ColdReason::CopyFailed)?;
        let code = if images::has_huge_pages() { images.find(&mappings, progress) } else { Vec::new() };
        Ok(Self { paused, demand: Demand::new(progress), lanes: Mutex::default(), code, libraries })
    }

    /// `None` if the copy has died, or cannot fork.
    pub fn fork(self: Arc<Self>, request: &Request, stdio: [BorrowedFd<'_>; 3], progress: &Progress) -> Option<Fork> {
        let mut lane = self.lane(self.demand.add_use(progress, TUNING_COST))?;
        for (code, has_image) in self.code.iter().zip(&mut lane.has_image).filter(|(_, has_image)| !**has_image) {
            if let Some(image) = code.image_for_command(progress) {
                let numbers = [code.addresses.start, code.addresses.end, code.is_executable.into()];
                lane.channel.ask(protocol::MAP, &numbers.map(|number| number.to_string()), &[image.as_fd()])?;
                *has_image = true;
            }
        }
        lane.channel.send(request, &stdio).ok()?;
        let pid = Pid::from_raw(lane.channel.receive().ok().filter(|&pid| pid > 0)?)?;
        Some(Fork { pid, lane, copy: self })
    }

    fn lanes(&self) -> MutexGuard<'_, Lanes> {
        self.lanes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lane(&self, is_worth_tuning: bool) -> Option<Lane> {
        // A small program has too few page faults to gain from huge pages.
        let is_large = !self.code.is_empty();
        // The lock also keeps two requests from mixing on the copy's socket.
        let mut lanes = self.lanes();
        if is_worth_tuning && !lanes.is_tuned {
            self.paused.channel.ask(protocol::BIND, &[], &[])?;
            if is_large {
                self.paused.channel.ask(protocol::COMPACT, &[], &[])?;
            }
            *lanes = Lanes { idle: Vec::new(), is_tuned: true };
        }
        lanes.idle.pop().or_else(|| {
            let (channel, socket) = Channel::pair().ok()?;
            self.paused.channel.ask(protocol::CLONE, &[], &[socket.as_fd()])?;
            if lanes.is_tuned && is_large {
                channel.ask(protocol::USE_HUGE_PAGES, &[], &[])?;
            }
            Some(Lane { channel, is_tuned: lanes.is_tuned, has_image: vec![false; self.code.len()] })
        })
    }
}

/// A command that runs in a fork.
pub(crate) struct Fork {
    pid: Pid,
    // Dropped before the copy, which waits for its lanes.
    lane: Lane,
    copy: Arc<PausedCopy>,
}

impl Fork {
    pub fn pid(&self) -> Pid {
        self.pid
    }

    pub fn exit_signal(&self) -> BorrowedFd<'_> {
        self.lane.channel.as_fd()
    }

    /// The raw wait status.
    pub fn wait(self) -> io::Result<i32> {
        let status = self.lane.channel.receive()?;
        let mut lanes = self.copy.lanes();
        if self.lane.is_tuned == lanes.is_tuned {
            lanes.idle.push(self.lane);
        } else {
            drop(self.lane);
        }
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
