//! The parts of glibc on x86-64 that the library uses. It is built without any crate.

use core::ffi::{c_char, c_int, c_long, c_void};
use core::ops::Range;

pub const EINTR: c_int = 4;
pub const F_DUPFD_CLOEXEC: c_int = 1030;
pub const M_MMAP_THRESHOLD: c_int = -3;
pub const M_TOP_PAD: c_int = -2;
pub const M_TRIM_THRESHOLD: c_int = -1;
pub const MADV_HUGEPAGE: c_int = 14;
pub const MAP_FIXED: c_int = 0x10;
pub const MAP_PRIVATE: c_int = 2;
pub const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
pub const MREMAP_MAYMOVE_FIXED: c_int = 3;
pub const MSG_NOSIGNAL: c_int = 0x4000;
pub const MSG_WAITALL: c_int = 0x100;
pub const POLLIN: i16 = 1;
pub const PROT_READ: c_int = 1;
pub const PROT_WRITE: c_int = 2;
pub const PROT_EXEC: c_int = 4;
pub const PT_LOAD: u32 = 1;
pub const PT_DYNAMIC: u32 = 2;
pub const PT_GNU_RELRO: u32 = 0x6474_e552;
pub const PF_W: u32 = 2;
pub const RTLD_DEFAULT: *mut c_void = core::ptr::null_mut();
pub const RTLD_DI_SERINFO: c_int = 4;
pub const RTLD_DI_SERINFOSIZE: c_int = 5;
pub const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;
pub const SIGKILL: c_int = 9;
pub const SYS_BRK: c_long = 12;
pub const SYS_PRCTL: c_long = 157;
pub const SYS_PIDFD_OPEN: c_long = 434;
pub const WNOHANG: c_int = 1;

#[repr(C)]
pub struct IoVec {
    pub base: *mut c_void,
    pub length: usize,
}

/// A control message with room for three descriptors.
#[repr(C)]
#[derive(Default)]
pub struct Rights {
    pub length: usize,
    pub level: c_int,
    pub kind: c_int,
    pub fds: [c_int; 4],
}

#[repr(C)]
pub struct Message {
    pub name: usize,
    pub name_length: u32,
    pub parts: *mut IoVec,
    pub part_count: usize,
    pub control: *mut Rights,
    pub control_length: usize,
    pub flags: c_int,
}

#[repr(C)]
pub struct PollFd {
    pub fd: c_int,
    pub events: i16,
    pub returned: i16,
}

#[repr(C)]
pub struct Segment {
    pub kind: u32,
    pub flags: u32,
    pub offset: usize,
    pub address: usize,
    pub physical_address: usize,
    pub file_size: usize,
    pub memory_size: usize,
    pub alignment: usize,
}

#[repr(C)]
pub struct LoadedObject {
    pub base: usize,
    pub name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

impl LoadedObject {
    pub fn segments(&self) -> &[Segment] {
        // SAFETY: only glibc makes these.
        unsafe { core::slice::from_raw_parts(self.segments, self.segment_count.into()) }
    }

    pub fn segment(&self, kind: u32) -> Option<&Segment> {
        self.segments().iter().find(|segment| segment.kind == kind)
    }

    /// The addresses that stay writable once the dynamic linker is done.
    pub fn variables(&self) -> impl Iterator<Item = Range<usize>> {
        let read_only = self.segment(PT_GNU_RELRO).map_or(0..0, |it| it.address..it.address + it.memory_size);
        self.segments().iter().filter(|it| it.kind == PT_LOAD && it.flags & PF_W != 0).map(move |segment| {
            let first = if read_only.contains(&segment.address) { read_only.end & !0xfff } else { segment.address };
            self.base + first.max(segment.address)..self.base + segment.address + segment.memory_size
        })
    }
}

/// The public start of glibc's `link_map`.
#[repr(C)]
pub struct LinkMap {
    base: usize,
    name: *const c_char,
    dynamic: *const c_void,
    pub next: *mut LinkMap,
}

/// The start of what the dynamic linker keeps for debuggers.
#[repr(C)]
pub struct Rendezvous {
    version: c_int,
    pub first: *mut LinkMap,
}

pub type ObjectVisitor = unsafe extern "C" fn(*const LoadedObject, usize, *mut c_void) -> c_int;

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    pub static mut environ: *mut *mut c_char;
    pub static mut _r_debug: Rendezvous;

    pub safe fn __errno_location() -> *mut c_int;
    pub fn __libc_free(block: *mut c_void);
    pub fn __libc_malloc(size: usize) -> *mut c_void;
    pub safe fn _exit(status: c_int) -> !;
    pub fn chdir(path: *const c_char) -> c_int;
    pub safe fn close(fd: c_int) -> c_int;
    pub fn dl_iterate_phdr(visit: ObjectVisitor, data: *mut c_void) -> c_int;
    pub fn dlerror() -> *const c_char;
    pub fn dlinfo(object: *mut LinkMap, request: c_int, answer: *mut c_void) -> c_int;
    pub fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn dlvsym(handle: *mut c_void, name: *const c_char, version: *const c_char) -> *mut c_void;
    pub safe fn dup2(from: c_int, to: c_int) -> c_int;
    pub fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
    pub fn fork() -> c_int;
    pub safe fn kill(pid: c_int, signal: c_int) -> c_int;
    pub fn madvise(address: usize, length: usize, advice: c_int) -> c_int;
    pub fn mallopt(setting: c_int, value: c_int) -> c_int;
    pub fn mmap(address: usize, length: usize, protection: c_int, flags: c_int, fd: c_int, offset: i64) -> isize;
    pub fn mprotect(address: usize, length: usize, protection: c_int) -> c_int;
    pub fn mremap(address: usize, length: usize, new_length: usize, flags: c_int, ...) -> isize;
    pub fn munmap(address: usize, length: usize) -> c_int;
    pub fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn poll(fds: *mut PollFd, count: usize, timeout: c_int) -> c_int;
    pub fn read(fd: c_int, buffer: *mut c_void, length: usize) -> isize;
    pub fn recv(fd: c_int, buffer: *mut c_void, length: usize, flags: c_int) -> isize;
    pub fn recvmsg(fd: c_int, message: *mut Message, flags: c_int) -> isize;
    pub fn sbrk(increment: isize) -> usize;
    pub fn send(fd: c_int, buffer: *const c_void, length: usize, flags: c_int) -> isize;
    pub safe fn setpgid(pid: c_int, group: c_int) -> c_int;
    pub fn syscall(number: c_long, ...) -> c_long;
    pub safe fn umask(mask: u32) -> u32;
    pub fn waitpid(pid: c_int, status: *mut c_int, options: c_int) -> c_int;
}

/// Repeats a call for as long as a signal interrupts it.
pub fn retry(mut call: impl FnMut() -> isize) -> isize {
    loop {
        let result = call();
        // SAFETY: the location is this thread's own.
        if result >= 0 || unsafe { *__errno_location() } != EINTR {
            return result;
        }
    }
}
