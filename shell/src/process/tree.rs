//! Killing all that a command started.

use std::collections::HashSet;
use std::fs;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;

use rustix::process::{self, Pid, Signal};

use super::Group;

/// What a test's finished commands left running. It is killed when the test ends.
#[derive(Default)]
pub(crate) struct Strays {
    groups: Vec<Group>,
    /// Pipes that strays still write to. Closing one early would kill a server that the test needs.
    pipes: Vec<OwnedFd>,
}

impl Strays {
    /// Notes that the leader of `group` has been reaped.
    pub fn leader_ended(&mut self, group: Group) {
        if has_strays(group.id) {
            self.groups.push(group);
        }
    }

    pub fn keep_open(&mut self, pipe: OwnedFd) {
        self.pipes.push(pipe);
    }
}

impl Drop for Strays {
    fn drop(&mut self) {
        let groups: Vec<Pid> = self.groups.iter().map(|group| group.id).filter(|&group| has_strays(group)).collect();
        kill_trees(&groups, &self.pipes.iter().map(AsFd::as_fd).collect::<Vec<_>>());
    }
}

/// Whether a group whose leader has been reaped still has members. If it has a leader again, its
/// number has gone to somebody else.
pub(crate) fn has_strays(group: Pid) -> bool {
    process::test_kill_process_group(group).is_ok() && process::test_kill_process(group).is_err()
}

/// Kills the process groups. Where there is a `/proc`, also kills the processes whose output goes to
/// one of `pipes`, and all descendants: these may have moved to another group.
pub(crate) fn kill_trees(groups: &[Pid], pipes: &[BorrowedFd<'_>]) {
    if groups.is_empty() && pipes.is_empty() {
        return;
    }
    let pipes: Vec<PathBuf> = pipes
        .iter()
        .filter_map(|pipe| rustix::fs::fstat(pipe).ok())
        .map(|stat| format!("pipe:[{}]", stat.st_ino).into())
        .collect();
    // Stopped processes can neither fork nor orphan their children, so the search comes to an end.
    let mut doomed = HashSet::new();
    loop {
        let known = doomed.len();
        for entry in processes() {
            let belongs = groups.contains(&entry.group)
                || groups.contains(&entry.pid)
                || doomed.contains(&entry.parent)
                || writes_to(entry.pid, &pipes);
            if belongs && entry.pid != process::getpid() && doomed.insert(entry.pid) {
                let _ = process::kill_process(entry.pid, Signal::STOP);
            }
        }
        if doomed.len() == known {
            break;
        }
    }
    // These fail only for what has ended by itself, or is not ours to kill.
    for &group in groups {
        let _ = process::kill_process_group(group, Signal::KILL);
    }
    for pid in doomed {
        let _ = process::kill_process(pid, Signal::KILL);
    }
}

struct Entry {
    pid: Pid,
    parent: Pid,
    group: Pid,
}

fn processes() -> impl Iterator<Item = Entry> {
    let pid = |text: &str| Pid::from_raw(text.parse().ok().filter(|&raw| raw > 0)?);
    // In a container, `/proc` may number the processes of another namespace.
    let is_ours = fs::read_link("/proc/self").is_ok_and(|own| own.to_str().and_then(pid) == Some(process::getpid()));
    fs::read_dir("/proc").into_iter().filter(move |_| is_ours).flatten().flatten().filter_map(move |entry| {
        let own = pid(entry.file_name().to_str()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The program's name comes in parentheses, and may contain anything. The state follows.
        let stat = String::from_utf8_lossy(&stat);
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace().skip(1);
        Some(Entry { pid: own, parent: pid(fields.next()?)?, group: pid(fields.next()?)? })
    })
}

fn writes_to(pid: Pid, pipes: &[PathBuf]) -> bool {
    let target = |fd| fs::read_link(format!("/proc/{}/fd/{fd}", pid.as_raw_pid()));
    !pipes.is_empty() && [1, 2].into_iter().any(|fd| target(fd).is_ok_and(|target| pipes.contains(&target)))
}
