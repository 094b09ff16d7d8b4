//! The launcher's end of a paused copy's socket.

use std::io::{self, BufRead, BufReader, IoSlice, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};

use crate::protocol::{self, Header, MAX_BYTES, MAX_STRINGS};

/// Closing it ends the copy, and any fork that it is running.
pub(super) struct Channel(UnixStream);

/// A request, ready to send.
pub(super) struct Request(Vec<u8>);

impl Request {
    /// `None` if the strings are more than a paused copy takes, or are no C strings.
    pub fn new<'s>(kind: u32, umask: Option<u32>, strings: impl IntoIterator<Item = &'s [u8]>) -> Option<Self> {
        let mut bytes = Vec::with_capacity(512);
        bytes.resize(size_of::<Header>(), 0);
        let mut count = 0;
        for string in strings {
            if string.contains(&0) {
                return None;
            }
            bytes.extend_from_slice(string);
            bytes.push(0);
            count += 1;
        }
        let length = bytes.len() - size_of::<Header>();
        let umask = umask.map_or(-1, |mask| mask as i32);
        let header = Header { kind, umask, strings: count as u32, bytes: length as u32 };
        // SAFETY: the vector starts with room for a header, which has no padding.
        unsafe { bytes.as_mut_ptr().cast::<Header>().write_unaligned(header) };
        (count <= MAX_STRINGS && length <= MAX_BYTES).then_some(Self(bytes))
    }
}

impl Channel {
    /// A channel, and the socket for its other end.
    pub fn pair() -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs) = UnixStream::pair()?;
        Ok((Self(ours), theirs.into()))
    }

    pub fn send(&self, request: &Request, fds: &[BorrowedFd<'_>]) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(fds));
        let mut rest = request.0.as_slice();
        while !rest.is_empty() {
            let send = || rustix::net::sendmsg(&self.0, &[IoSlice::new(rest)], &mut control, SendFlags::NOSIGNAL);
            rest = &rest[rustix::io::retry_on_intr(send)?..];
            control.clear();
        }
        Ok(())
    }

    /// Sends a request that has no answer.
    pub fn ask(&self, kind: u32, strings: &[String], fds: &[BorrowedFd<'_>]) -> Option<()> {
        self.send(&Request::new(kind, None, strings.iter().map(String::as_bytes))?, fds).ok()
    }

    /// The strings of the copy's report, without the last.
    pub fn receive_report(&self) -> io::Result<Vec<Vec<u8>>> {
        // Nothing follows the report until a request is sent, so the buffer takes nothing else.
        let mut strings = Vec::new();
        for string in BufReader::new(&self.0).split(0) {
            match string? {
                end if end == [protocol::PAUSED] => return Ok(strings),
                string => strings.push(string),
            }
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }

    pub fn receive(&self) -> io::Result<i32> {
        let mut answer = [0; size_of::<i32>()];
        (&self.0).read_exact(&mut answer).map_err(|_| io::Error::other("the paused copy of the tool has ended"))?;
        Ok(i32::from_ne_bytes(answer))
    }

    pub fn close(&self) {
        // It fails only if the other end has gone already.
        let _ = self.0.shutdown(std::net::Shutdown::Both);
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
