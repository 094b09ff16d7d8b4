//! What the launcher and a paused copy say to each other over a stream socket.
//!
//! A request is a [`Header`], with any descriptors attached, and then `strings` NUL-terminated
//! strings. Every answer is an `i32`. The copy speaks first, with [`PAUSED`].

/// Says that the copy has reached `main`, and that its constructors kept nothing that differs for
/// a fork.
pub const PAUSED: i32 = 0x7269_7277;

/// The one variable that a fork may have another value of than the paused copy.
pub const TEST_NAME: &str = "LIT_CURRENT_TESTCASE";

/// Fork and enter `main`. Carries stdin, stdout and stderr. The strings are the folder,
/// `TEST_NAME=VALUE` and the arguments. Answered with the process id, and later its wait status.
pub const RUN: u32 = 1;
/// Fork another paused copy, which listens on the attached socket. Not answered.
pub const CLONE: u32 = 2;
/// Call the first of the named functions, and then with its result those others that exist. Not
/// answered.
pub const CALL: u32 = 3;
/// Spend some time on making forks cheaper: bind calls, and move code onto huge pages. Not answered.
pub const TUNE: u32 = 4;

pub const MAX_STRINGS: usize = 8 << 10;
pub const MAX_BYTES: usize = 120 << 10;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Header {
    pub kind: u32,
    /// Negative to leave it as it is.
    pub umask: i32,
    pub strings: u32,
    pub bytes: u32,
}
