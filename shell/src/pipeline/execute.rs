//! Wiring a planned pipeline together and running it.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::panic::{self, AssertUnwindSafe};

use rir_tool::Invocation;

use super::plan::{Stage, Work};
use super::pump::{CHUNK, Pump, Sink};
use super::streams::{CommandHost, Handle, Link, Recording, Streams};
use crate::process::Launch;
use crate::redirect::Output;
use crate::state::{Abort, Function, State, is_our_trouble};
use crate::{CommandRecord, Observed, Session, SystemHost};

/// Runs the stages. Whatever the result, no process is left and each stage has a record.
pub(super) fn execute(
    session: &Session<'_>,
    state: &mut State,
    stages: &mut [Stage<'_>],
) -> (Vec<CommandRecord>, Result<(), Abort>) {
    let mut executor = Executor { session, pump: Pump::new(session, &mut state.strays, stages.len()), current: 0 };
    let result = executor.run(stages);
    if result.is_err() {
        executor.pump.kill();
        state.words.clone_from(&stages[executor.current].words);
    }
    (executor.pump.slots.into_iter().map(|slot| slot.record).collect(), result)
}

impl Stage<'_> {
    /// Whether it runs beside the session's thread. An observed process does not: that thread copies
    /// its streams.
    fn is_concurrent(&self) -> bool {
        matches!(self.work, Some(Work::Process(_))) && self.observer.is_none()
    }
}

struct Executor<'p> {
    session: &'p Session<'p>,
    pump: Pump<'p>,
    current: usize,
}

impl Executor<'_> {
    fn run(&mut self, stages: &mut [Stage<'_>]) -> Result<(), Abort> {
        let mut postponed = Vec::new();
        let mut feed = None;
        for index in 0..stages.len() {
            self.current = index;
            let stdin = feed.take();
            let link = match stages.get(index + 1) {
                Some(next) if stages[index].redirections.writes_onward() && next.redirections.stdin.is_none() => {
                    if next.is_concurrent() {
                        let (reader, writer) = io::pipe()?;
                        feed = Some(OwnedFd::from(reader.try_clone()?));
                        self.pump.watch(reader.into(), index, Sink::NextProcess);
                        Link::Process(writer.into())
                    } else {
                        Link::Tool
                    }
                }
                _ => Link::Transcript,
            };
            if stages[index].is_concurrent() {
                self.start_concurrent(&mut stages[index], stdin, &link)?;
            } else {
                postponed.push((index, link));
            }
        }
        for (index, link) in postponed {
            self.current = index;
            self.run_here(&mut stages[index], link)?;
        }
        self.pump.finish()?;
        // A process that `kill_all` ended must not count as having failed by itself.
        if self.session.launcher.is_killed() { Err(Abort::Stopped) } else { Ok(()) }
    }

    fn start_concurrent(&mut self, stage: &mut Stage<'_>, feed: Option<OwnedFd>, link: &Link) -> Result<(), Abort> {
        let Some(Work::Process(launch)) = stage.work.take() else { return Ok(()) };
        let redirections = &stage.redirections;
        let stdin = match (&redirections.stdin, &feed) {
            (Some(open), _) => open.file.as_fd(),
            (None, Some(feed)) => feed.as_fd(),
            (None, None) => self.session.launcher.empty_input()?,
        };
        let stdout = descriptor(&mut self.pump, self.current, &redirections.stdout, link)?;
        let stderr = (!redirections.is_merged()).then_some((&redirections.stderr, link));
        start(self.session, &mut self.pump, self.current, &launch, (stdin, stdout.as_fd()), stderr)
    }

    fn run_here(&mut self, stage: &mut Stage<'_>, link: Link) -> Result<(), Abort> {
        let (waited, is_tool) = (self.pump.waited, matches!(stage.work, Some(Work::Tool { .. })));
        let recording = || Recording(stage.observer.as_ref().map(|_| Vec::new()));
        let streams = RefCell::new(Streams {
            pump: &mut self.pump,
            index: self.current,
            redirections: &stage.redirections,
            link,
            stdin_copy: recording(),
            stdout_copy: recording(),
            abort: None,
        });
        let result = match stage.work.take() {
            Some(Work::Tool { tool, args, host }) => run_tool(self.session, &streams, tool, &args, host),
            Some(Work::Process(launch)) => run_observed(self.session, &mut streams.borrow_mut(), &launch),
            None => return Ok(()),
        };
        let Streams { stdin_copy, stdout_copy, abort, .. } = streams.into_inner();
        if self.session.is_stopped() {
            return Err(Abort::Stopped);
        }
        let result = abort.map_or(result, Err);
        self.pump.end(self.current, *result.as_ref().unwrap_or(&1))?;
        if is_tool {
            let elapsed = &mut self.pump.slots[self.current].record.elapsed;
            *elapsed = elapsed.saturating_sub(self.pump.waited - waited);
        }
        let status = result?;
        if let Some(observer) = stage.observer.take() {
            observer(Observed { stdin: stdin_copy.0, stdout: stdout_copy.0, status });
        }
        Ok(())
    }
}

/// The descriptor through which process `index` writes to `output`.
fn descriptor(pump: &mut Pump<'_>, index: usize, output: &Output, link: &Link) -> io::Result<OwnedFd> {
    match (output, link) {
        (Output::File(open), _) => open.file.as_fd().try_clone_to_owned(),
        (Output::Stderr, _) => pump.pipe_to(index, Sink::Stderr),
        (Output::Onward, Link::Transcript) => pump.pipe_to(index, Sink::Stdout),
        (Output::Onward, Link::Tool) => pump.pipe_to(index, Sink::NextTool),
        (Output::Onward, Link::Process(pipe)) => pipe.try_clone(),
    }
}

/// Starts a process. Without a destination of its own, stderr goes with stdout.
fn start(
    session: &Session<'_>,
    pump: &mut Pump<'_>,
    index: usize,
    launch: &Launch,
    (stdin, stdout): (BorrowedFd<'_>, BorrowedFd<'_>),
    stderr: Option<(&Output, &Link)>,
) -> Result<(), Abort> {
    let stderr = stderr.map(|(output, link)| descriptor(pump, index, output, link)).transpose()?;
    let stdio = [stdin, stdout, stderr.as_ref().map_or(stdout, AsFd::as_fd)];
    pump.begin(index, &launch.program);
    let reserved = pump.reserve(index)?;
    let (child, started) = session.launcher.start(launch, stdio).map_err(|error| {
        let message = format!("Could not create process ({}) due to {error}", launch.program.display());
        if is_our_trouble(&error) { Abort::Unresolved(message) } else { Abort::Refused(message) }
    })?;
    pump.adopt(index, child, started, reserved);
    Ok(())
}

fn run_tool(
    session: &Session<'_>,
    streams: &RefCell<Streams<'_, '_>>,
    tool: Function<'_>,
    args: &[OsString],
    system: SystemHost,
) -> Result<i32, Abort> {
    let index = streams.borrow().index;
    streams.borrow_mut().pump.begin(index, args[0].as_ref());
    let handle = Handle { streams, is_stderr: false };
    let invocation = Invocation {
        args,
        host: &CommandHost { system, handle },
        stdin: &mut { handle },
        stdout: &mut { handle },
        stderr: &mut Handle { is_stderr: true, ..handle },
        cancel: &session.cancel,
    };
    match panic::catch_unwind(AssertUnwindSafe(|| tool(invocation))) {
        Ok(result) => result,
        Err(payload) => Err(Abort::Hard(format!("{} panicked: {}", args[0].display(), panic_message(&*payload)))),
    }
}

fn panic_message(payload: &dyn Any) -> &str {
    let owned = || payload.downcast_ref::<String>().map(String::as_str);
    payload.downcast_ref::<&str>().copied().or_else(owned).unwrap_or("no message")
}

/// Runs a process with all its input known beforehand, and its output passed on by this thread.
fn run_observed(session: &Session<'_>, streams: &mut Streams<'_, '_>, launch: &Launch) -> Result<i32, Abort> {
    let (index, redirections) = (streams.index, streams.redirections);
    let regular_file = redirections
        .stdin
        .as_ref()
        .map(|open| &open.file)
        .filter(|file| file.metadata().is_ok_and(|metadata| metadata.is_file()));
    let mut stash = None;
    let mut buffer = vec![0; CHUNK];
    while let count @ 1.. = streams.read(&mut buffer)? {
        if session.is_stopped() {
            return Err(Abort::Stopped);
        }
        match &mut stash {
            _ if regular_file.is_some() => {}
            Some(file) => Write::write_all(file, &buffer[..count])?,
            None => stash.insert(tempfile::tempfile()?).write_all(&buffer[..count])?,
        }
    }
    let input = regular_file.or(stash.as_ref());
    input.map_or(Ok(()), |mut file| file.rewind())?;
    let stdin = input.map_or_else(|| session.launcher.empty_input(), |file| Ok(file.as_fd()))?;

    let stdout = streams.pump.pipe_to(index, Sink::Relay)?;
    let stderr = (!redirections.is_merged()).then_some((&redirections.stderr, &streams.link));
    start(session, streams.pump, index, launch, (stdin, stdout.as_fd()), stderr)?;
    drop(stdout);
    loop {
        let output = std::mem::take(&mut streams.pump.slots[index].relay);
        if !output.is_empty() {
            streams.write_stdout(&output)?;
        } else if streams.pump.is_running(index) || streams.pump.is_flowing(index, Sink::Relay) {
            streams.wait(None, None)?;
        } else {
            return Ok(streams.pump.slots[index].record.status);
        }
    }
}
