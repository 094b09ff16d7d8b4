//! Warm starts.
use crate::process::Launch;
use std::os::fd::BorrowedFd;
#[derive(Default)]
pub(crate) struct Pool;
pub(crate) enum Fork {}
impl Pool {
    pub fn start(&self, _: &Launch, _: [BorrowedFd<'_>; 3]) -> Option<Fork> {
        None
    }
}
impl Fork {
    pub fn pid(&self) -> rustix::process::Pid {
        match *self {}
    }
    pub fn exit_signal(&self) -> BorrowedFd<'_> {
        match *self {}
    }
    pub fn wait(self) -> std::io::Result<i32> {
        match self {}
    }
}
pub(crate) fn is_llvm_tool(name: &str) -> bool {
    name == "opt"
}
