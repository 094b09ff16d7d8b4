//! The event loop of a pipeline: it drains pipes, reaps processes and watches the clock.
//!
//! Each pipe that we read is an `Inflow`, with a `Sink` that says where its data goes: to the transcript, or to the
//! next command. One `step` polls all pipes and processes together, reads what is ready and reaps what has ended. An
//! in-process command calls `step` whenever it would block, which keeps the processes around it moving.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::process::Pid;

use super::spool::Spool;
use crate::child::Child;
use crate::process::{self, Group, Reservation, Strays};
use crate::state::Abort;
use crate::whole_file::{Awaited, TICK};
use crate::{CommandRecord, Session, Shell, Started};

/// How often a waiting thread looks for the end of a process, on systems that cannot signal it.
const SHORT_TICK: Duration = Duration::from_millis(1);
/// How long a command's children may keep its output open after it has ended.
const LINGER: Duration = Duration::from_secs(2);
/// lit reads on when the next command has stopped reading, so the writer never sees a broken pipe.
/// So do we, but not forever.
const UNREAD_LIMIT: u64 = 2 << 30;
/// Under bash, a writer that has this much output left unread gets SIGPIPE. With less, it depends on whether the reader
/// exits first, which a warm or in-process reader would do more often than a cold one. So here it never gets SIGPIPE
/// then.
const PIPE_CAPACITY: u64 = 64 << 10;
pub(super) const CHUNK: usize = 64 << 10;

/// Where the data from a pipe belongs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sink {
    Stdout,
    Stderr,
    /// The next command reads the pipe itself. What it leaves is `Unread`.
    NextProcess,
    /// The next command's `input`, for as long as that command runs.
    NextTool,
    Unread,
    /// The command's own `relay`.
    Relay,
}

struct Inflow {
    pipe: OwnedFd,
    writer: usize,
    sink: Sink,
    /// Nobody has it open for writing any more.
    hung_up: bool,
}

/// One command of the pipeline.
#[derive(Default)]
pub(super) struct Slot {
    pub record: CommandRecord,
    /// What the command before has written for an in-process command.
    pub input: Spool,
    /// An observed process's output, on its way to being copied.
    pub relay: Vec<u8>,
    child: Option<Child>,
    /// Its process group, which is on the launcher's list for as long as it runs.
    listed: Option<Group>,
    group: Option<Pid>,
    began: Option<Instant>,
    has_ended: bool,
    /// How much of its output the next command has left.
    unread: u64,
    /// When to stop waiting for the process's pipes.
    linger_until: Option<Instant>,
}

pub(super) struct Pump<'p> {
    session: &'p Session<'p>,
    strays: &'p mut Strays,
    pub slots: Vec<Slot>,
    inflows: Vec<Inflow>,
    /// How long it has waited so far.
    pub waited: Duration,
}

impl<'p> Pump<'p> {
    pub fn new(session: &'p Session<'p>, strays: &'p mut Strays, commands: usize) -> Self {
        Self {
            session,
            strays,
            slots: (0..commands).map(|_| Slot::default()).collect(),
            inflows: Vec::new(),
            waited: Duration::ZERO,
        }
    }

    /// Takes charge of the reading end of a pipe that command `writer` writes to.
    pub fn watch(&mut self, pipe: OwnedFd, writer: usize, sink: Sink) {
        self.inflows.push(Inflow { pipe, writer, sink, hung_up: false });
    }

    /// A new pipe into `sink`: its writing end.
    pub fn pipe_to(&mut self, writer: usize, sink: Sink) -> io::Result<OwnedFd> {
        let (reader, end) = io::pipe()?;
        self.watch(reader.into(), writer, sink);
        Ok(end.into())
    }

    /// Notes that a command is about to start.
    pub fn begin(&mut self, index: usize, program: &Path) {
        let slot = &mut self.slots[index];
        slot.record.program = program.file_name().unwrap_or_default().to_owned();
        slot.began = Some(Instant::now());
    }

    /// Lists the process of command `index` before it starts, by a pipe of ours that it writes to or reads.
    pub fn reserve(&self, index: usize) -> io::Result<Reservation> {
        let is_its =
            |inflow: &&Inflow| inflow.writer == index || inflow.writer + 1 == index && inflow.sink == Sink::NextProcess;
        let launcher = self.session.launcher;
        let pipe = self.inflows.iter().rfind(is_its).map(|inflow| inflow.pipe.as_fd());
        launcher.groups.expect(pipe.map_or_else(|| launcher.empty_input(), Ok)?)
    }

    pub fn adopt(&mut self, index: usize, child: Child, started: Started, reserved: Reservation) {
        let slot = &mut self.slots[index];
        slot.record.started = started;
        slot.group = Some(child.pid());
        slot.listed = Some(reserved.fill(child.pid()));
        slot.child = Some(child);
    }

    pub fn is_flowing(&self, writer: usize, sink: Sink) -> bool {
        self.inflows.iter().any(|inflow| inflow.writer == writer && inflow.sink == sink)
    }

    pub fn is_running(&self, index: usize) -> bool {
        self.slots[index].child.is_some()
    }

    /// Notes that a command has ended. The input that it did not read goes to the transcript.
    pub fn end(&mut self, index: usize, status: i32) -> io::Result<()> {
        let slot = &mut self.slots[index];
        (slot.record.status, slot.has_ended) = (status, true);
        slot.record.elapsed = slot.began.map(|began| began.elapsed()).unwrap_or_default();
        let mut unread = std::mem::take(&mut slot.input);
        while !unread.is_empty() {
            let mut buffer = [0; 4096];
            let count = unread.pop(&mut buffer)?;
            self.slots[index - 1].record.stdout.push(&buffer[..count]);
            self.slots[index - 1].unread += count as u64;
        }
        for inflow in self.inflows.iter_mut().filter(|inflow| inflow.writer + 1 == index) {
            if matches!(inflow.sink, Sink::NextProcess | Sink::NextTool) {
                inflow.sink = Sink::Unread;
            }
        }
        Ok(())
    }

    /// Waits until every process has ended and every pipe is drained.
    pub fn finish(&mut self) -> Result<(), Abort> {
        while !self.inflows.is_empty() || self.slots.iter().any(|slot| slot.child.is_some()) {
            self.step(None, None)?;
        }
        let limit = self.unread_limit();
        for slot in self.slots.iter_mut().filter(|slot| slot.unread > limit && slot.record.status == 0) {
            slot.record.status = -libc::SIGPIPE;
        }
        Ok(())
    }

    /// Waits for something to happen, and deals with it. Also wakes for `awaited`, and says whether
    /// that is ready. The input of command `busy` is left in its pipe, which holds the writer back.
    pub fn step(&mut self, awaited: Awaited<'_>, busy: Option<usize>) -> Result<bool, Abort> {
        if self.session.is_stopped() {
            return Err(Abort::Stopped);
        }
        let wanted: Vec<bool> = self.inflows.iter().map(|inflow| self.wants(inflow, busy)).collect();
        let before = Instant::now();
        let Events { pipes, exits, is_ready } = self.poll(&wanted, awaited)?;
        self.waited += before.elapsed();
        for (index, exited) in exits.into_iter().enumerate() {
            if let Some(child) = self.slots[index].child.take_if(|child| exited || child.has_ended_quietly()) {
                self.reap(index, child)?;
            }
        }
        // Backwards, so that removing an inflow moves none that is still to come.
        for (index, (events, wanted)) in pipes.into_iter().zip(wanted).enumerate().rev() {
            self.inflows[index].hung_up |= events.contains(PollFlags::HUP);
            let is_open = !wanted || events.is_empty() || self.drain(index, events)?;
            if !is_open {
                self.inflows.remove(index);
            } else if self.has_lingered(index) {
                self.cut_off(index);
            }
        }
        Ok(is_ready)
    }

    fn unread_limit(&self) -> u64 {
        if matches!(self.session.shell, Shell::LikeBash { .. }) { PIPE_CAPACITY } else { UNREAD_LIMIT }
    }

    fn wants(&self, inflow: &Inflow, busy: Option<usize>) -> bool {
        match inflow.sink {
            Sink::NextProcess => false,
            Sink::NextTool => busy != Some(inflow.writer + 1),
            Sink::Relay => self.slots[inflow.writer].relay.is_empty(),
            Sink::Stdout | Sink::Stderr | Sink::Unread => true,
        }
    }

    fn poll(&self, wanted: &[bool], awaited: Awaited<'_>) -> io::Result<Events> {
        let mut fds = Vec::with_capacity(self.inflows.len() + self.slots.len() + 1);
        let mut add = |fd, flags| {
            fds.push(PollFd::from_borrowed_fd(fd, flags));
            fds.len() - 1
        };
        // A pipe that is not to be read is still watched until it hangs up.
        let pipes: Vec<Option<usize>> = (self.inflows.iter().zip(wanted))
            .map(|(inflow, &wanted)| {
                let flags = if wanted { PollFlags::IN } else { PollFlags::empty() };
                (wanted || !inflow.hung_up).then(|| add(inflow.pipe.as_fd(), flags))
            })
            .collect();
        let children = || self.slots.iter().map(|slot| slot.child.as_ref());
        let exits: Vec<Option<usize>> =
            children().map(|child| Some(add(child?.exit_signal()?, PollFlags::IN))).collect();
        let awaited = awaited.map(|(fd, flags)| add(fd, flags));

        let tick = if children().flatten().all(|child| child.exit_signal().is_some()) { TICK } else { SHORT_TICK };
        match rustix::event::poll(&mut fds, Timespec::try_from(tick).ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let events = |at: Option<usize>| at.map_or(PollFlags::empty(), |at| fds[at].revents());
        Ok(Events {
            pipes: pipes.into_iter().map(events).collect(),
            exits: exits.into_iter().map(|at| !events(at).is_empty()).collect(),
            is_ready: !events(awaited).is_empty(),
        })
    }

    fn reap(&mut self, index: usize, child: Child) -> io::Result<()> {
        let status = child.wait();
        self.slots[index].listed.take().into_iter().for_each(|group| self.strays.leader_ended(group));
        self.slots[index].linger_until = Some(Instant::now() + LINGER);
        self.end(index, status?)
    }

    /// Reads once from a pipe that is ready, and says whether more may come.
    fn drain(&mut self, index: usize, events: PollFlags) -> io::Result<bool> {
        if cfg!(target_os = "linux") && events == PollFlags::HUP {
            return Ok(false);
        }
        let Inflow { pipe, writer, sink, .. } = &self.inflows[index];
        let mut buffer = [MaybeUninit::uninit(); CHUNK];
        let bytes = match rustix::io::read(pipe, &mut buffer) {
            Ok((bytes, _)) => bytes,
            Err(Errno::INTR | Errno::AGAIN) => return Ok(true),
            Err(error) => return Err(error.into()),
        };
        let slot = &mut self.slots[*writer];
        match sink {
            Sink::Stderr => slot.record.stderr.push(bytes),
            Sink::Relay => slot.relay.extend_from_slice(bytes),
            Sink::NextTool => self.slots[writer + 1].input.push(bytes)?,
            Sink::Stdout | Sink::Unread | Sink::NextProcess => slot.record.stdout.push(bytes),
        }
        if *sink != Sink::Unread {
            return Ok(!bytes.is_empty());
        }
        self.slots[*writer].unread += bytes.len() as u64;
        Ok(!bytes.is_empty() && self.slots[*writer].unread <= self.unread_limit())
    }

    fn has_lingered(&self, index: usize) -> bool {
        let inflow = &self.inflows[index];
        !inflow.hung_up && self.slots[inflow.writer].linger_until.is_some_and(|until| Instant::now() >= until)
    }

    /// Stops waiting for a pipe that the children of an ended command hold open.
    fn cut_off(&mut self, index: usize) {
        let Inflow { pipe, writer, sink, .. } = &self.inflows[index];
        let slot = &mut self.slots[*writer];
        if matches!(sink, Sink::NextProcess | Sink::NextTool | Sink::Relay) {
            // The next command waits for an end of file, which it gets only if those children are killed.
            slot.record.stderr.push(b"note: killed children that kept this command's output open after it ended\n");
            process::kill_trees(slot.group.filter(|&group| process::has_strays(group)).as_slice(), &[pipe.as_fd()]);
            slot.linger_until = Some(Instant::now() + LINGER);
            if slot.group.take().is_none() {
                // They have been killed once and still hold the pipe, so give it up.
                self.inflows.remove(index);
            }
        } else {
            self.strays.keep_open(self.inflows.remove(index).pipe);
        }
    }

    /// Kills whatever still runs, and keeps the output that it has already written.
    pub fn kill(&mut self) {
        let groups: Vec<Pid> = self.slots.iter().filter_map(|slot| Some(slot.child.as_ref()?.pid())).collect();
        process::kill_trees(&groups, &self.inflows.iter().map(|inflow| inflow.pipe.as_fd()).collect::<Vec<_>>());
        // The test has already failed, so errors from here on have nothing to add.
        for index in 0..self.slots.len() {
            if let Some(child) = self.slots[index].child.take() {
                let _ = self.reap(index, child);
            } else if !self.slots[index].has_ended {
                let _ = self.end(index, -libc::SIGKILL);
            }
        }
        for index in 0..self.inflows.len() {
            if rustix::io::ioctl_fionread(&self.inflows[index].pipe).is_ok_and(|waiting| waiting > 0) {
                let _ = self.drain(index, PollFlags::IN);
            }
        }
        self.inflows.clear();
    }
}

/// The result of one poll, by inflow and by slot.
struct Events {
    pipes: Vec<PollFlags>,
    exits: Vec<bool>,
    is_ready: bool,
}
