//! What the launcher and a paused copy say to each other over a stream socket.
//!
//! A request is a [`Header`], with any descriptors attached, and then `strings` NUL-terminated
//! strings. Every answer is an `i32`. The copy speaks first, with a report: NUL-terminated strings,
//! each starting with a byte that says what it is.

/// The path by which the dynamic linker loaded an object. It is empty for the program.
pub const LOADED: u8 = b'L';
/// The same, for an object whose variables hold a pointer to the paused copy's arguments.
pub const HOLDS_ARGUMENTS: u8 = b'A';
/// A folder in which the dynamic linker looks for libraries.
pub const SEARCHED: u8 = b'S';
/// A constructor has read one of [`OWN_VARIABLES`].
pub const HAS_READ: u8 = b'R';
/// Ends the report.
pub const PAUSED: u8 = b'P';

/// The variables that a fork may have other values of than the paused copy.
pub const OWN_VARIABLES: [&str; 5] = ["LIT_CURRENT_TESTCASE", "OLDPWD", "PWD", "RIR_FAULT_FOLDER", "_"];

/// Fork and enter `main`. Carries stdin, stdout and stderr. The strings are the folder, `NAME=VALUE`
/// for each of [`OWN_VARIABLES`], and the arguments. Answered with the process id, and later its wait status.
pub const RUN: u32 = 1;
/// Fork another paused copy, which listens on the attached socket. Not answered.
pub const CLONE: u32 = 2;
/// Call the first of the named functions, and then with its result those others that exist. Not
/// answered.
pub const CALL: u32 = 3;
/// Bind the calls that each fork would bind lazily. Not answered.
pub const BIND: u32 = 4;
/// Map the attached file over code that has the same contents. The strings are its first address, its end, and 1 if it
/// is executable, in decimal. Not answered.
pub const MAP: u32 = 5;
/// Give each fork its heap on huge pages. Only [`RUN`] and [`MAP`] may follow. Not answered.
pub const USE_HUGE_PAGES: u32 = 6;
/// Move the relocated tables onto huge pages. Not answered.
pub const COMPACT: u32 = 7;

pub const HUGE_PAGE: usize = 2 << 20;

/// The variable from which glibc takes its settings, and what the launcher sets it to if the test has not. The
/// allocator then keeps more freed blocks at hand, in place of merging them and splitting them again.
pub const TUNABLES: &str = "GLIBC_TUNABLES";
pub const OWN_TUNABLES: &str = "glibc.malloc.tcache_count=32767:rir-lit=1";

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
