//! The list of a run's process groups, and the janitor that kills them if this process is killed outright.
//!
//! No code of ours runs after SIGKILL, so the list is also kept in an unnamed file, a line for each slot. The janitor
//! is a `sh` that waits for its input to close, which happens however we end, and then kills what the file names.
//!
//! A process has no number until it runs, and we may be killed just then. So while it starts, its slot names a pipe
//! that it is given, and the janitor looks in `/proc` for the groups whose leaders hold that pipe.

use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::process::Pid;

/// Its standard output is the file.
const JANITOR: &str = r#"
read -r _
while read -r entry; do
    case $entry in
    pipe:*)
        ls -l /proc/[0-9]*/fd/[012] | while read -r link; do
            link=${link#*/proc/}
            case $link in *" $entry") kill -s KILL -- "-${link%%/*}" ;; esac
        done ;;
    ?*) kill -s KILL -- "-$entry" ;;
    esac
done <&1"#;
/// The length of a line, without its end.
const WIDTH: usize = 31;

/// A line of the list.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Free,
    /// A process is about to start with the pipe that has this inode.
    Starting(u64),
    Running(Pid),
}

#[derive(Clone, Default)]
pub(crate) struct Groups(Arc<Mutex<List>>);

#[derive(Default)]
struct List {
    slots: Vec<Slot>,
    janitor: Option<Janitor>,
}

/// A process group that is on the list until this is dropped.
pub struct Group {
    _slot: Reservation,
    pub(crate) id: Pid,
}

/// A slot that is taken until this is dropped.
pub(crate) struct Reservation {
    groups: Groups,
    slot: usize,
}

impl Groups {
    pub fn enlist(&self, id: Pid) -> Group {
        Group { _slot: self.reserve(Slot::Running(id)), id }
    }

    /// Keeps a slot for a process that will get `pipe` as a standard stream. Only our commands may hold that pipe.
    pub fn expect(&self, pipe: BorrowedFd<'_>) -> io::Result<Reservation> {
        Ok(self.reserve(Slot::Starting(rustix::fs::fstat(pipe)?.st_ino)))
    }

    pub fn all(&self) -> Vec<Pid> {
        let running = |slot: &Slot| if let Slot::Running(id) = *slot { Some(id) } else { None };
        self.list().slots.iter().filter_map(running).collect()
    }

    fn reserve(&self, entry: Slot) -> Reservation {
        let mut list = self.list();
        if list.slots.is_empty() {
            // The janitor is only a safety net, so tests run even if it cannot start.
            list.janitor = Janitor::start().ok();
        }
        let slot = list.slots.iter().position(|&slot| slot == Slot::Free).unwrap_or(list.slots.len());
        list.set(slot, entry);
        Reservation { groups: self.clone(), slot }
    }

    fn list(&self) -> MutexGuard<'_, List> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reservation {
    /// The process has started.
    pub fn fill(self, id: Pid) -> Group {
        self.groups.list().set(self.slot, Slot::Running(id));
        Group { _slot: self, id }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.groups.list().set(self.slot, Slot::Free);
    }
}

impl List {
    fn set(&mut self, slot: usize, entry: Slot) {
        self.slots.resize(self.slots.len().max(slot + 1), Slot::Free);
        self.slots[slot] = entry;
        let text = match entry {
            Slot::Free => String::new(),
            Slot::Starting(inode) => format!("pipe:[{inode}]"),
            Slot::Running(id) => id.as_raw_pid().to_string(),
        };
        let line = format!("{text:WIDTH$}\n");
        // If its file is out of date, the janitor could kill an unrelated group that has since got the same number.
        self.janitor
            .take_if(|janitor| janitor.file.write_all_at(line.as_bytes(), (slot * (WIDTH + 1)) as u64).is_err());
    }
}

struct Janitor {
    process: Child,
    file: File,
}

impl Janitor {
    fn start() -> io::Result<Self> {
        let file = tempfile::tempfile()?;
        let mut command = Command::new("/bin/sh");
        // In a group of its own, it outlives a signal to ours.
        command.args(["-c", JANITOR]).env_clear().current_dir("/").process_group(0);
        let process = command.stdin(Stdio::piped()).stdout(file.try_clone()?).stderr(Stdio::null()).spawn()?;
        Ok(Self { process, file })
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        // These fail only if it has gone already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::fd::AsFd;
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn a_process_that_has_only_just_started_is_found_by_its_pipe() {
        let groups = Groups::default();
        let (ours, theirs) = (io::pipe().unwrap().0, io::pipe().unwrap().0);
        let _reserved = groups.expect(ours.as_fd()).unwrap();
        let [mut command, mut stranger] =
            [ours, theirs].map(|pipe| Command::new("sleep").arg("60").stdin(pipe).process_group(0).spawn().unwrap());
        // Waiting closes the janitor's input, as our end would.
        groups.list().janitor.as_mut().unwrap().process.wait().unwrap();
        assert_eq!(command.wait().unwrap().signal(), Some(libc::SIGKILL));
        rustix::process::kill_process(Pid::from_child(&stranger), rustix::process::Signal::TERM).unwrap();
        assert_eq!(stranger.wait().unwrap().signal(), Some(libc::SIGTERM));
    }
}
