//! The command line, apart from `main`'s arguments: who else has seen it, and what `ps` shows.

use core::ffi::{CStr, c_char, c_int};
use core::ops::Range;

use crate::sys;

/// Whether a variable of `object` points to the paused copy's arguments, as one of Rust's runtime does. A fork could go
/// on to use them in place of its own.
///
/// # Safety
/// `object` is loaded, and `arguments` is `main`'s `argv`, with at least two entries.
pub unsafe fn is_held_by(object: &sys::LoadedObject, arguments: *mut *mut c_char) -> bool {
    // SAFETY: a loaded object has a name, and its writable segments are mapped and readable.
    unsafe {
        let name = CStr::from_ptr(object.name).to_bytes();
        if name.ends_with(b"/libc.so.6") || name.ends_with(b"/ld-linux-x86-64.so.2") {
            return false;
        }
        // The first argument is the same for every fork.
        let sought = [arguments as usize, *arguments.add(1) as usize];
        object.variables().any(|variables| {
            let start = variables.start.next_multiple_of(size_of::<usize>());
            let count = variables.end.saturating_sub(start) / size_of::<usize>();
            core::slice::from_raw_parts(start as *const usize, count).iter().any(|word| sought.contains(word))
        })
    }
}

/// The kernel's `prctl_mm_map`: its notes on where the parts of a process lie.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Layout {
    code: [usize; 2],
    data: [usize; 2],
    heap: [usize; 2],
    stack: usize,
    arguments: [usize; 2],
    environment: [usize; 2],
    auxiliary_vector: usize,
    auxiliary_size: u32,
    executable: c_int,
}

impl Layout {
    pub fn current() -> Option<Self> {
        let mut text = [0u8; 1024];
        // SAFETY: the buffer is as long as stated.
        let length = unsafe {
            let file = sys::open(c"/proc/self/stat".as_ptr(), 0);
            let length = sys::read(file, text.as_mut_ptr().cast(), text.len());
            sys::close(file);
            usize::try_from(length).ok()?
        };
        // Numbered as in proc(5). The second field is the program's name, which may contain anything.
        let fields = text.get(..length)?.rsplit(|&byte| byte == b')').next()?;
        let field =
            |number: usize| str::from_utf8(fields.split(u8::is_ascii_whitespace).nth(number - 2)?).ok()?.parse().ok();
        Some(Self {
            code: [field(26)?, field(27)?],
            data: [field(45)?, field(46)?],
            heap: [field(47)?, 0],
            stack: field(28)?,
            arguments: [0, 0],
            environment: [field(50)?, field(51)?],
            auxiliary_vector: 0,
            auxiliary_size: 0,
            executable: -1,
        })
    }

    /// Makes `/proc/self/cmdline` show this text, if the kernel allows it.
    ///
    /// # Safety
    /// `self` describes this process, and `text` stays mapped for as long as it lives.
    pub unsafe fn show(mut self, text: Range<usize>) {
        const PR_SET_MM: usize = 35;
        const PR_SET_MM_MAP: usize = 14;
        // SAFETY: `brk(0)` only asks. The kernel copies the map, which has the size that is stated.
        unsafe {
            self.heap[1] = sys::syscall(sys::SYS_BRK, 0usize) as usize;
            self.arguments = [text.start, text.end];
            sys::syscall(sys::SYS_PRCTL, PR_SET_MM, PR_SET_MM_MAP, &raw const self, size_of::<Self>(), 0usize);
        }
    }
}
