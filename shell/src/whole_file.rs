//! Reading and writing whole files in bounded memory, and without a wait that cannot be stopped.
//!
//! An in-process tool runs on a thread, which cannot be killed. So a named pipe or a device is opened without
//! blocking, and all waiting is left to a [`Wait`], which knows when to give up.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;

/// How often a waiting thread looks at its cancel token.
pub(crate) const TICK: Duration = Duration::from_millis(50);

/// A descriptor, and what it should become ready for.
pub(crate) type Awaited<'fd> = Option<(BorrowedFd<'fd>, PollFlags)>;

/// Waits for a short while, and says whether the descriptor is ready. An error ends the reading or writing.
pub(crate) type Wait<'w> = &'w mut dyn FnMut(Awaited<'_>) -> io::Result<bool>;

/// A [`Wait`] with nothing else to attend to.
pub(crate) fn wait_a_tick(awaited: Awaited<'_>) -> io::Result<bool> {
    let mut fds = Vec::from_iter(awaited.map(|(fd, flags)| PollFd::from_borrowed_fd(fd, flags)));
    match rustix::event::poll(&mut fds, Timespec::try_from(TICK).ok().as_ref()) {
        Err(Errno::INTR) => Ok(false),
        ready => Ok(ready? > 0),
    }
}

pub(crate) fn read(path: &Path, wait: Wait<'_>) -> io::Result<Vec<u8>> {
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let (metadata, mut contents) = (file.metadata()?, Vec::new());
    if metadata.is_file() || metadata.is_dir() {
        read_to_end(&file, Some(&metadata), &mut contents)?;
    } else {
        read_to_end(Patient { file: &file, wait }, Some(&metadata), &mut contents)?;
    }
    Ok(contents)
}

/// Fails with [`ErrorKind::FileTooLarge`] past the limit for the `source`, which is a pipe if it is not given.
pub(crate) fn read_to_end(input: impl Read, source: Option<&Metadata>, contents: &mut Vec<u8>) -> io::Result<usize> {
    let (size, mebibytes, kind) = match source {
        Some(file) if file.is_file() => (file.len(), 2048, "a file"),
        // A device that gives this much is taken to be endless, like `/dev/zero`.
        Some(file) if file.file_type().is_char_device() => (0, 64, "a device"),
        _ => (0, 1536, "a pipe"),
    };
    let limit: u64 = mebibytes << 20;
    if size <= limit {
        contents.try_reserve(size as usize)?;
        let count = input.take(limit + 1).read_to_end(contents)?;
        if count as u64 <= limit {
            return Ok(count);
        }
    }
    Err(io::Error::new(ErrorKind::FileTooLarge, format!("the input is over {mebibytes} MiB, the limit for {kind}")))
}

/// Reads a file only when it is ready. A named pipe that has had no writer yet would look empty.
struct Patient<'a> {
    file: &'a File,
    wait: Wait<'a>,
}

impl Read for Patient<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if (self.wait)(Some((self.file.as_fd(), PollFlags::IN)))? {
                match self.file.read(buffer) {
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                    result => return result,
                }
            }
        }
    }
}

pub(crate) fn write(path: &Path, contents: &[u8], wait: Wait<'_>) -> io::Result<()> {
    let is_fifo = path.metadata().is_ok_and(|file| file.file_type().is_fifo());
    if !is_fifo {
        return std::fs::write(path, contents);
    }
    loop {
        match File::options().write(true).custom_flags(libc::O_NONBLOCK).open(path) {
            // Nobody reads it yet.
            Err(error) if error.raw_os_error() == Some(libc::ENXIO) => drop(wait(None)?),
            pipe => return write_to_pipe(pipe?.as_fd(), contents, wait),
        }
    }
}

/// Never blocks, though the descriptor may be a blocking one that a process shares.
pub(crate) fn write_to_pipe(pipe: BorrowedFd<'_>, mut bytes: &[u8], wait: Wait<'_>) -> io::Result<()> {
    while !bytes.is_empty() {
        if wait(Some((pipe, PollFlags::OUT)))? {
            // A pipe that polls as writable has room for this much.
            match rustix::io::write(pipe, &bytes[..bytes.len().min(libc::PIPE_BUF)]) {
                Ok(count) => bytes = &bytes[count..],
                Err(Errno::INTR | Errno::AGAIN) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
    Ok(())
}
