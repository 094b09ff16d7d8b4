//! The two kinds of `not`: the shell's, and LLVM's program of that name.

use std::ffi::OsString;

use rustix::process::Resource;

use crate::Environment;
use crate::process::Limit;

/// One run of the program `not`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NotProgram {
    Plain,
    Crash,
}

#[derive(Debug, Default)]
pub(super) struct Negation {
    /// How many times the shell's `not` and `!` were written.
    pub count: usize,
    /// Whether death by a signal is a failure even so.
    pub rejects_crash: bool,
    /// Inside those of the shell, the outermost first.
    pub programs: Vec<NotProgram>,
    /// Under `ulimit`, lit reports a signal as an ordinary failing status.
    pub hides_signals: bool,
}

impl Negation {
    pub fn is_present(&self) -> bool {
        self.count > 0 || !self.programs.is_empty()
    }

    /// Stands in for the `not` that `args` start with, if a command follows. Says how many words that takes.
    pub fn peel_program(&mut self, args: &[OsString], env: &mut Environment, limits: &mut Vec<Limit>) -> Option<usize> {
        let crash = args.get(1)? == "--crash";
        let length = Some(if crash { 2 } else { 1 }).filter(|&length| length < args.len())?;
        self.programs.push(if crash { NotProgram::Crash } else { NotProgram::Plain });
        if crash {
            // An expected crash needs no core file, and no slow stack trace.
            for name in ["LLVM_DISABLE_CRASH_REPORT", "LLVM_DISABLE_SYMBOLIZATION"] {
                if env.get(name).is_none() {
                    env.set(name, "1");
                }
            }
            if rustix::process::getrlimit(Resource::Core).current != Some(0) {
                limits.push((Resource::Core, Some(0)));
            }
        }
        Some(length)
    }

    pub fn apply(&self, status: i32) -> i32 {
        let status = self.programs.iter().rev().fold(status, |status, program| {
            // To LLVM, 126 and 127 say that the command could not be run, which it counts as a crash.
            let crashed = status < 0 || matches!(status, 126 | 127);
            i32::from(match program {
                NotProgram::Plain => crashed || status == 0,
                NotProgram::Crash => !crashed,
            })
        });
        let status = if self.hides_signals { status & 0xff } else { status };
        match self.count {
            0 => status,
            count if count % 2 == 0 => i32::from(status != 0),
            _ => i32::from(status == 0 || (status < 0 && self.rejects_crash)),
        }
    }
}
