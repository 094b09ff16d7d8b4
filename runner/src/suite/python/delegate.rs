//! Running a test whose format only Python knows. It keeps its place in our queue, and our time limit.
//!
//! Most such formats prepare a script in their own way, and then have lit run it. Python hands that script back, so that
//! it gets our shell, warm starts and diagnostics, and the format gets the result.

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
use serde::Deserialize;
use serde_json::json;

use super::{Bridge, BridgeError, TestHandle, decode, send};
use crate::record::{Code, Record};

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

/// A script that a format has given lit to run, with what the test's config says at that moment.
#[derive(Deserialize)]
pub struct HandedBack {
    /// The line of each RUN, and its command after substitution.
    pub commands: Vec<(Option<usize>, String)>,
    pub scratch_stem: String,
    pub environment: BTreeMap<String, String>,
    pub bash: Option<PathBuf>,
    pub pipefail: bool,
    pub retries: u32,
}

#[derive(Deserialize)]
enum Message {
    Script(HandedBack),
    Done(Box<Record>),
}

impl Bridge {
    /// Has a forked copy of Python run the test. `None` if `cancel` stopped it.
    pub fn run_test(
        &self,
        test: TestHandle,
        how: &Delegation<'_>,
        cancel: &Cancel,
        run_script: &mut dyn FnMut(HandedBack) -> (Code, String),
    ) -> Result<Option<Record>, BridgeError> {
        let environment = how.environment.iter().map(|(name, folder)| (name, folder.to_string_lossy()));
        let mut request = json!({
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
        let mut channel = BufReader::new(self.fork().map_err(BridgeError::Handover)?);
        let group = greet(&mut channel).map_err(BridgeError::Handover)?;
        let _listed = how.launcher.enlist(group);
        while let Some(reply) = exchange(&mut channel, &request, cancel).map_err(BridgeError::Handover)? {
            match decode(&reply)? {
                Message::Done(record) => return Ok(Some(*record)),
                Message::Script(script) => request = json!(run_script(script)),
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

/// The process group that the copy leads.
fn greet(channel: &mut BufReader<UnixStream>) -> io::Result<Pid> {
    let mut group = String::new();
    channel.read_line(&mut group)?;
    channel.get_ref().set_read_timeout(Some(CANCEL_POLL))?;
    Ok(group.trim().parse().ok().and_then(Pid::from_raw).ok_or(ErrorKind::UnexpectedEof)?)
}

/// The answer to `request`, unless `cancel` comes first.
fn exchange(
    channel: &mut BufReader<UnixStream>,
    request: &serde_json::Value,
    cancel: &Cancel,
) -> io::Result<Option<Vec<u8>>> {
    let mut reply = Vec::new();
    let mut result = send(channel.get_ref(), request).map(|()| false);
    while !cancel.is_cancelled() {
        match result {
            Ok(true) => return Ok(Some(reply)),
            Err(cause) if !matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => return Err(cause),
            _ => result = channel.read_until(b'\n', &mut reply).map(|_| true),
        }
    }
    Ok(None)
}
