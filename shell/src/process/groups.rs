//! The list of a run's process groups, and the janitor that kills them if this process is killed outright.
//!
//! No code of ours runs after SIGKILL, so the list is also kept in an unnamed file, a line for each slot. The janitor
//! is a `sh` that waits for its input to close, which happens however we end, and then kills what the file names.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::process::Pid;

/// Its standard output is the file.
const JANITOR: &str = r#"read -r _; while read -r group; do [ -z "$group" ] || kill -s KILL -- "-$group"; done <&1"#;
/// The length of a line, without its end.
const WIDTH: usize = 15;

#[derive(Clone, Default)]
pub(crate) struct Groups(Arc<Mutex<List>>);

#[derive(Default)]
struct List {
    slots: Vec<Option<Pid>>,
    janitor: Option<Janitor>,
}

/// A process group that is on the list until this is dropped.
pub struct Group {
    groups: Groups,
    slot: usize,
    pub(crate) id: Pid,
}

impl Groups {
    pub fn enlist(&self, id: Pid) -> Group {
        let mut list = self.list();
        if list.slots.is_empty() {
            // Tests can run without one.
            list.janitor = Janitor::start().ok();
        }
        let slot = list.slots.iter().position(Option::is_none).unwrap_or(list.slots.len());
        list.set(slot, Some(id));
        Group { groups: self.clone(), slot, id }
    }

    pub fn all(&self) -> Vec<Pid> {
        self.list().slots.iter().flatten().copied().collect()
    }

    fn list(&self) -> MutexGuard<'_, List> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.groups.list().set(self.slot, None);
    }
}

impl List {
    fn set(&mut self, slot: usize, group: Option<Pid>) {
        self.slots.resize(self.slots.len().max(slot + 1), None);
        self.slots[slot] = group;
        let line = format!("{:WIDTH$}\n", group.map(|id| id.as_raw_pid().to_string()).unwrap_or_default());
        // A janitor whose file is out of date could kill a stranger that has been given the number since.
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
