//! The standard streams of a command that runs on the session's thread.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;

use rir_tool::Host;
use rustix::event::PollFlags;
use rustix::io::Errno;

use super::pump::{Pump, Sink};
use super::redirect::{Output, Redirections};
use crate::state::Abort;
use crate::{Observed, SystemHost};

/// How much input a tool may take in at once. An endless writer must fail its test, not the whole run.
const WHOLE_INPUT_LIMIT: u64 = 1536 << 20;

/// Where a command's [`Output::Onward`] leads.
pub(super) enum Link {
    Transcript,
    /// The next command is a process: the writing end of its pipe.
    Process(OwnedFd),
    /// The next command runs on this thread.
    Tool,
}

/// A copy of a stream for an observer. `None` if nobody wants it, or it has grown too long.
pub(super) struct Recording(pub Option<Vec<u8>>);

impl Recording {
    fn push(&mut self, bytes: &[u8]) {
        match &mut self.0 {
            Some(copy) if copy.len() + bytes.len() <= Observed::LIMIT => copy.extend_from_slice(bytes),
            copy => *copy = None,
        }
    }
}

pub(super) struct Streams<'a, 'p> {
    pub pump: &'a mut Pump<'p>,
    pub index: usize,
    pub redirections: &'a Redirections,
    pub link: Link,
    pub stdin_copy: Recording,
    pub stdout_copy: Recording,
    /// Trouble of the shell's own. A tool sees it as an I/O error, which `not` must not turn green.
    pub abort: Option<Abort>,
}

impl Streams<'_, '_> {
    pub fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &self.redirections.stdin {
            Some(open) => {
                while open.is_fifo && !self.wait(Some((open.file.as_fd(), PollFlags::IN)), None)? {}
                (&open.file).read(buffer)?
            }
            None => {
                while self.pump.slots[self.index].input.is_empty() && self.is_fed() {
                    self.wait(None, None)?;
                }
                let popped = self.pump.slots[self.index].input.pop(buffer);
                popped.map_err(|error| self.give_up(error.into()))?
            }
        };
        self.stdin_copy.push(&buffer[..count]);
        Ok(count)
    }

    pub fn write_stdout(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stdout_copy.push(bytes);
        self.write(&self.redirections.stdout, bytes)
    }

    fn write(&mut self, output: &Output, bytes: &[u8]) -> io::Result<()> {
        let slots = &mut self.pump.slots;
        match (output, &self.link) {
            (Output::File(open), _) => (&open.file).write_all(bytes)?,
            (Output::Stderr, _) => slots[self.index].record.stderr.push(bytes),
            (Output::Onward, Link::Transcript) => slots[self.index].record.stdout.push(bytes),
            (Output::Onward, Link::Tool) => {
                slots[self.index + 1].input.push(bytes).map_err(|error| self.give_up(error.into()))?;
            }
            (Output::Onward, Link::Process(pipe)) => {
                if let Err(abort) = feed(self.pump, self.index, pipe, bytes)? {
                    return Err(self.give_up(abort));
                }
            }
        }
        Ok(())
    }

    fn is_fed(&self) -> bool {
        self.index > 0 && self.pump.is_flowing(self.index - 1, Sink::NextTool)
    }

    pub fn wait(&mut self, awaited: Option<(BorrowedFd<'_>, PollFlags)>, busy: Option<usize>) -> io::Result<bool> {
        self.pump.step(awaited, busy).map_err(|abort| self.give_up(abort))
    }

    fn give_up(&mut self, abort: Abort) -> io::Error {
        self.abort.get_or_insert(abort);
        io::Error::other("the test was stopped")
    }
}

/// Writes to a pipe without ever blocking, and runs the pump while the pipe is full.
fn feed(pump: &mut Pump<'_>, writer: usize, pipe: &OwnedFd, mut bytes: &[u8]) -> io::Result<Result<(), Abort>> {
    while !bytes.is_empty() {
        match pump.step(Some((pipe.as_fd(), PollFlags::OUT)), Some(writer)) {
            Err(abort) => return Ok(Err(abort)),
            Ok(false) => {}
            // A pipe that polls as writable has room for this much. It cannot be made non-blocking,
            // since an observed process may share it.
            Ok(true) => match rustix::io::write(pipe, &bytes[..bytes.len().min(libc::PIPE_BUF)]) {
                Ok(count) => bytes = &bytes[count..],
                Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            },
        }
    }
    Ok(Ok(()))
}

/// One of the three streams, as a tool holds it.
#[derive(Clone, Copy)]
pub(super) struct Handle<'h, 'a, 'p> {
    pub streams: &'h RefCell<Streams<'a, 'p>>,
    pub is_stderr: bool,
}

impl Read for Handle<'_, '_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.streams.borrow_mut().read(buffer)
    }

    fn read_to_end(&mut self, contents: &mut Vec<u8>) -> io::Result<usize> {
        let count = self.take(WHOLE_INPUT_LIMIT + 1).read_to_end(contents)?;
        if count as u64 > WHOLE_INPUT_LIMIT {
            let limit = WHOLE_INPUT_LIMIT >> 20;
            let message = format!("the input of an in-process command is over {limit} MiB; see --external");
            return Err(self.streams.borrow_mut().give_up(Abort::Hard(message)));
        }
        Ok(count)
    }
}

impl Write for Handle<'_, '_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let streams = &mut *self.streams.borrow_mut();
        if self.is_stderr { streams.write(&streams.redirections.stderr, bytes) } else { streams.write_stdout(bytes) }?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Makes `/dev/stdin` and its kin mean the command's streams, not those of this process.
pub(super) struct CommandHost<'h, 'a, 'p> {
    pub system: SystemHost,
    pub handle: Handle<'h, 'a, 'p>,
}

pub(crate) fn standard_descriptor(path: &Path) -> Option<u8> {
    match path.to_str()? {
        "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0" => Some(0),
        "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1" => Some(1),
        "/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2" => Some(2),
        _ => None,
    }
}

impl Host for CommandHost<'_, '_, '_> {
    fn var(&self, name: &str) -> Option<OsString> {
        self.system.var(name)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if standard_descriptor(path) != Some(0) {
            return self.system.read(path);
        }
        let mut contents = Vec::new();
        { self.handle }.read_to_end(&mut contents)?;
        Ok(contents)
    }

    fn write(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        match standard_descriptor(path) {
            Some(fd @ 1..) => Handle { is_stderr: fd == 2, ..self.handle }.write_all(contents),
            _ => self.system.write(path, contents),
        }
    }
}
