//! The pool on systems where everything starts cold.

use std::io;
use std::os::fd::BorrowedFd;

use rustix::process::Pid;

use super::{ColdReason, Progress};
use crate::process::Launch;

#[derive(Default)]
pub(crate) struct Pool {}

impl Pool {
    pub fn start(&self, _: &Launch, _: [BorrowedFd<'_>; 3], _: &Progress) -> Result<Fork, ColdReason> {
        Err(ColdReason::UnsupportedSystem)
    }
}

pub(crate) enum Fork {}

impl Fork {
    pub fn pid(&self) -> Pid {
        match *self {}
    }

    pub fn exit_signal(&self) -> BorrowedFd<'_> {
        match *self {}
    }

    pub fn wait(self) -> io::Result<i32> {
        match self {}
    }
}
