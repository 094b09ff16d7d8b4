//! Running a test whose format only Python knows. It keeps its place in our queue, and our time limit.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use rir_shell::Launcher;
use rir_tool::Cancel;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;

use super::{Bridge, TestHandle, decode, send};
use crate::record::Record;

const CANCEL_POLL: Duration = Duration::from_millis(50);

/// What Python needs to know of the command line to run one test.
pub struct Delegation<'a> {
    pub xfail: bool,
    pub xfail_not: bool,
    pub exclude_xfail: bool,
    pub unsupported_not: bool,
    pub environment: &'a BTreeMap<&'static str, PathBuf>,
    pub launcher: &'a Launcher,
}

impl Bridge {
    /// Has a forked copy of Python run the test. `None` if `cancel` stopped it.
    pub fn run_test(&self, test: TestHandle, how: &Delegation<'_>, cancel: &Cancel) -> Result<Option<Record>, String> {
        let environment = how.environment.iter().map(|(name, folder)| (name, folder.to_string_lossy()));
        let request = json!({
            "method": "run_test",
            "test_id": test.0,
            "xfail": how.xfail,
            "marks": {
                "xfail_not": how.xfail_not,
                "exclude_xfail": how.exclude_xfail,
                "unsupported_not": how.unsupported_not,
            },
            "environment": environment.collect::<BTreeMap<_, _>>(),
        });
        let reply = self
            .exchange(&request, how.launcher, cancel)
            .map_err(|cause| format!("cannot hand the test to Python: {cause}"))?;
        reply.map(|reply| decode(&reply)).transpose()
    }

    fn exchange(
        &self,
        request: &serde_json::Value,
        launcher: &Launcher,
        cancel: &Cancel,
    ) -> io::Result<Option<Vec<u8>>> {
        let channel = self.fork()?;
        let mut replies = BufReader::new(&channel);
        let mut group = String::new();
        replies.read_line(&mut group)?;
        let group = group.trim().parse().ok().and_then(Pid::from_raw).ok_or(ErrorKind::UnexpectedEof)?;
        let _listed = launcher.enlist(group);
        send(&channel, request)?;
        channel.set_read_timeout(Some(CANCEL_POLL))?;
        let mut reply = Vec::new();
        while !cancel.is_cancelled() {
            match replies.read_until(b'\n', &mut reply) {
                Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
                _ if cancel.is_cancelled() => {}
                done => return done.map(|_| Some(reply)),
            }
        }
        // The group may have ended by itself just now.
        let _ = kill_process_group(group, Signal::KILL);
        Ok(None)
    }

    /// A connection to a new copy of the Python process.
    fn fork(&self) -> io::Result<UnixStream> {
        let (ours, theirs) = UnixStream::pair()?;
        let descriptors = [theirs.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut attachment = SendAncillaryBuffer::new(&mut space);
        attachment.push(SendAncillaryMessage::ScmRights(&descriptors));
        sendmsg(self.channel.get_ref(), &[IoSlice::new(b"t")], &mut attachment, SendFlags::empty())?;
        Ok(ours)
    }
}
