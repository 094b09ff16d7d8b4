//! A launcher and an empty folder to run scripts in.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rir_shell::{Environment, Launcher, LauncherOptions, Line, Outcome, Session, Transcript};
use tempfile::TempDir;

pub struct Sandbox {
    pub launcher: Launcher,
    pub dir: PathBuf,
    _folder: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        Self::with(LauncherOptions::default())
    }

    pub fn with(options: LauncherOptions) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { launcher: Launcher::new(options), dir: folder.path().canonicalize().unwrap(), _folder: folder }
    }

    pub fn session(&self) -> Session<'_> {
        let env = [("PATH", "/usr/bin:/bin"), ("LC_ALL", "C"), ("LIT_CURRENT_TESTCASE", "suite :: test")];
        Session::new(&self.launcher, &self.dir, env.into_iter().collect::<Environment>())
    }

    pub fn run(&self, script: &str) -> Transcript {
        run(&self.session(), script)
    }

    /// What the last command of a passing script printed.
    #[track_caller]
    pub fn output(&self, script: &str) -> String {
        let transcript = self.run(script);
        assert_eq!(transcript.outcome, Outcome::Passed, "{script}\n{}", stderr(&transcript));
        stdout(&transcript)
    }

    #[track_caller]
    pub fn status(&self, script: &str) -> i32 {
        match self.run(script).outcome {
            Outcome::Passed => 0,
            Outcome::Failed { status, .. } => status,
            other => panic!("{script}: {other:?}"),
        }
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.dir.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn write_script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.dir.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.dir.join(name)).unwrap()
    }

    /// The process id that a command writes to the file, once it has.
    pub fn await_pid(&self, name: &str) -> String {
        let read = || fs::read_to_string(self.dir.join(name)).unwrap_or_default();
        eventually("the process to start", || read().ends_with('\n'));
        read().trim().into()
    }
}

/// Runs a script whose lines count from 1.
pub fn run(session: &Session<'_>, script: &str) -> Transcript {
    session.run(&script.lines().zip(1..).map(|(text, number)| Line { number, text }).collect::<Vec<_>>())
}

pub fn stdout(transcript: &Transcript) -> String {
    transcript.commands.last().unwrap().stdout.text()
}

pub fn stderr(transcript: &Transcript) -> String {
    transcript.commands.iter().map(|command| command.stderr.text()).collect()
}

#[track_caller]
pub fn eventually(what: &str, condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A zombie counts as dead: some containers never reap orphans.
#[cfg(target_os = "linux")]
#[track_caller]
pub fn assert_dies(pid: &str) {
    let is_alive = || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
    eventually("the process to die", || !is_alive());
}
