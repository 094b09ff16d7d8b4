//! What the programs make of the devices that they write to.

use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;

use rustix::pty::{self, OpenptFlags};

use crate::sandbox::{Run, Sandbox};

/// The user's end, and the program's.
pub fn pseudo_terminal() -> (File, OwnedFd) {
    let keyboard = File::from(pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    rustix::io::fcntl_setfd(&keyboard, rustix::io::FdFlags::CLOEXEC).unwrap();
    pty::grantpt(&keyboard).and_then(|()| pty::unlockpt(&keyboard)).unwrap();
    let name = pty::ptsname(&keyboard, Vec::new()).unwrap();
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
    let terminal = rustix::fs::open(&name, flags, rustix::fs::Mode::empty()).unwrap();
    (keyboard, terminal)
}

#[test]
fn a_terminal_gets_colour_unless_the_environment_declines() {
    let sandbox = Sandbox::with(&[("lit.yaml", ""), ("a.ll", "; RUN: true\n")]);
    for (term, no_color, has_colour) in [("xterm", "", true), ("xterm", "1", false), ("dumb", "", false)] {
        let (mut screen, terminal) = pseudo_terminal();
        let mut command = sandbox.command("--no-progress-bar a.ll");
        Run::of(command.env("TERM", term).env("NO_COLOR", no_color).stdout(terminal)).exits(0);
        let mut buffer = [0; 4096];
        let mut shown = String::new();
        while !shown.contains("Passed") {
            let len = screen.read(&mut buffer).unwrap();
            shown += &String::from_utf8_lossy(&buffer[..len]);
        }
        assert_eq!(shown.contains("\x1b["), has_colour, "TERM={term} NO_COLOR={no_color}: {shown:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_a_failure() {
    let sandbox = Sandbox::with(&[("a.ll", "define void @f() {\n  ret void\n}\n")]);
    let mut command = sandbox.isolated(env!("CARGO_BIN_EXE_rir-opt"));
    let full = File::options().write(true).open("/dev/full").unwrap();
    Run::of(command.args(["-S", "a.ll"]).stdout(full)).exits(1).says("No space left");
}
