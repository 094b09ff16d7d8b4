//! The standard streams of a command that runs on the session's thread.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use rir_tool::Host;
use rustix::event::PollFlags;

use super::pump::{Pump, Sink};
use crate::host::standard_descriptor;
use crate::redirect::{Output, Redirections};
use crate::state::{Abort, is_our_trouble};
use crate::whole_file::{self, Awaited, Wait};
use crate::{Observed, SystemHost};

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
    /// An error of the shell's own, such as a lack of descriptors. The tool sees an I/O error, but `not` must not turn
    /// that into a pass.
    pub abort: Option<Abort>,
}

impl Streams<'_, '_> {
    pub fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &self.redirections.stdin {
            Some(open) => {
                while open.may_block && !self.wait(Some((open.file.as_fd(), PollFlags::IN)), None)? {}
                (&open.file).read(buffer)?
            }
            None => {
                while self.pump.slots[self.index].input.is_empty() && self.is_fed() {
                    self.wait(None, None)?;
                }
                let popped = self.pump.slots[self.index].input.pop(buffer);
                popped.map_err(|error| give_up(&mut self.abort, error.into()))?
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
        let Self { pump, index, link, abort, .. } = self;
        let mut wait = |awaited: Awaited<'_>| pump.step(awaited, Some(*index)).map_err(|why| give_up(abort, why));
        match (output, &*link) {
            (Output::File(open), _) => open.write(bytes, &mut wait)?,
            (Output::Onward, Link::Process(pipe)) => whole_file::write_to_pipe(pipe.as_fd(), bytes, &mut wait)?,
            (Output::Stderr, _) => pump.slots[*index].record.stderr.push(bytes),
            (Output::Onward, Link::Transcript) => pump.slots[*index].record.stdout.push(bytes),
            (Output::Onward, Link::Tool) => {
                pump.slots[*index + 1].input.push(bytes).map_err(|error| give_up(abort, error.into()))?;
            }
        }
        Ok(())
    }

    fn is_fed(&self) -> bool {
        self.index > 0 && self.pump.is_flowing(self.index - 1, Sink::NextTool)
    }

    pub fn wait(&mut self, awaited: Awaited<'_>, busy: Option<usize>) -> io::Result<bool> {
        self.pump.step(awaited, busy).map_err(|why| give_up(&mut self.abort, why))
    }

    /// Ends the test if the error is our own, whatever the tool makes of it.
    fn screen(&mut self, error: io::Error) -> io::Error {
        if is_our_trouble(&error) {
            self.abort.get_or_insert(Abort::from(&error));
        }
        error
    }
}

fn give_up(abort: &mut Option<Abort>, why: Abort) -> io::Error {
    abort.get_or_insert(why);
    io::Error::other("the test was stopped")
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
        let source = self.streams.borrow().redirections.stdin.as_ref().and_then(|open| open.file.metadata().ok());
        let result = whole_file::read_to_end(*self, source.as_ref(), contents);
        result.map_err(|error| self.streams.borrow_mut().screen(error))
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

impl CommandHost<'_, '_, '_> {
    /// While `work` waits for a file, the other commands of the pipeline go on and the time limit holds.
    fn use_file<T>(&self, work: impl FnOnce(Wait<'_>) -> io::Result<T>) -> io::Result<T> {
        let streams = &mut *self.handle.streams.borrow_mut();
        work(&mut |awaited| streams.wait(awaited, Some(streams.index))).map_err(|error| streams.screen(error))
    }
}

impl Host for CommandHost<'_, '_, '_> {
    fn var(&self, name: &str) -> Option<OsString> {
        self.system.var(name)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if standard_descriptor(path) != Some(0) {
            return self.use_file(|wait| whole_file::read(&self.system.resolve(path), wait));
        }
        let mut contents = Vec::new();
        { self.handle }.read_to_end(&mut contents)?;
        Ok(contents)
    }

    fn write(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        match standard_descriptor(path) {
            Some(fd @ 1..) => Handle { is_stderr: fd == 2, ..self.handle }.write_all(contents),
            _ => self.use_file(|wait| self.system.write_waiting(path, contents, wait)),
        }
    }
}
