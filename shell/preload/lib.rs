//! The library that is preloaded into a tool to pause it before `main`. `build.rs` compiles it.
//!
//! This file gets in and out of the tool unnoticed; `server` forks it on request. All of it runs on
//! the process's only thread, which is what makes the mutable statics sound.

#![no_std]
#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
#![warn(clippy::undocumented_unsafe_blocks)]

mod bind;
mod command_line;
mod memory;
mod protocol;
mod report;
mod server;
mod sys;

use core::arch::naked_asm;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::null_mut;

static mut SOCKET: c_int = -1;
static mut REAL_MAIN: *mut c_void = null_mut();
static mut IS_BEFORE_MAIN: bool = true;
static mut HAS_READ_OWN_VARIABLE: bool = false;

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) = cover_tracks;

/// Runs before any other constructor. Takes the socket off stdin, and what the launcher has added
/// out of the environment.
///
/// # Safety
/// Only the dynamic linker calls it, with the process's own writable environment.
unsafe extern "C" fn cover_tracks(_: c_int, _: *mut *mut c_char, variables: *mut *mut c_char) {
    // SAFETY: each entry that is found has its name and `=`. No other code has run, so nothing has been allocated.
    unsafe {
        SOCKET = sys::fcntl(0, sys::F_DUPFD_CLOEXEC, 3);
        sys::close(0);
        sys::open(c"/dev/null".as_ptr(), 0);
        let is_ours = |entry: &*mut *mut c_char| {
            CStr::from_ptr((**entry).add(protocol::TUNABLES.len() + 1)).to_bytes() == protocol::OWN_TUNABLES.as_bytes()
        };
        find_variable(variables, protocol::TUNABLES.as_bytes()).filter(is_ours).into_iter().for_each(|it| remove(it));
        find_variable(variables, b"LD_PRELOAD").into_iter().for_each(|entry| remove(entry));
        memory::align_heap();
    }
}

/// # Safety
/// `entry` is in a writable array of C strings that ends with a null pointer.
unsafe fn remove(mut entry: *mut *mut c_char) {
    // SAFETY: the string is wiped within its length, and the loop stops at the null pointer.
    unsafe {
        (*entry).write_bytes(0, CStr::from_ptr(*entry).count_bytes());
        while !(*entry).is_null() {
            *entry = *entry.add(1);
            entry = entry.add(1);
        }
    }
}

/// # Safety
/// `entry` is null, or starts an array of C strings that ends with a null pointer. `name` has no NUL.
unsafe fn find_variable(mut entry: *mut *mut c_char, name: &[u8]) -> Option<*mut *mut c_char> {
    // SAFETY: the array is read up to its null pointer, and each string up to its first difference from the name.
    unsafe {
        while !entry.is_null() && !(*entry).is_null() {
            let text = (*entry).cast::<u8>();
            // The terminator matches no byte of the name, so this never reads past it.
            if name.iter().chain(b"=").enumerate().all(|(at, &byte)| *text.add(at) == byte) {
                return Some(entry);
            }
            entry = entry.add(1);
        }
    }
    None
}

/// Notices a constructor that depends on a variable that differs between forks.
///
/// # Safety
/// As for C's `getenv`: `name` is a C string, and no other thread changes the environment.
#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *mut c_char {
    // SAFETY: `environ` is such an array, and an entry that is found is longer than its name. The statics are
    // written only before `main`, when there is one thread.
    unsafe {
        let name = CStr::from_ptr(name).to_bytes();
        if IS_BEFORE_MAIN && protocol::OWN_VARIABLES.iter().any(|own| name == own.as_bytes()) {
            HAS_READ_OWN_VARIABLE = true;
        }
        find_variable(sys::environ, name)
            .filter(|_| !name.is_empty())
            .map_or(null_mut(), |entry| (*entry).add(name.len() + 1))
    }
}

/// Hands glibc `paused_main` in place of `main`. It jumps rather than calls, so that no frame of
/// ours shows in a stack trace.
///
/// # Safety
/// Only the program's entry point calls it, with the arguments that glibc's function takes.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main() {
    naked_asm!(
        "push rsi", "push rdx", "push rcx", "push r8", "push r9",
        "call {intercept}",
        "pop r9", "pop r8", "pop rcx", "pop rdx", "pop rsi",
        "lea rdi, [rip + {paused_main}]",
        "jmp rax",
        intercept = sym intercept,
        paused_main = sym paused_main,
    )
}

/// Notes the tool's `main`, and returns glibc's `__libc_start_main`.
///
/// # Safety
/// There is one thread, and `main` is the program's.
unsafe extern "C" fn intercept(main: *mut c_void) -> *mut c_void {
    // SAFETY: nothing else uses the static yet, and the name is a C string.
    unsafe {
        REAL_MAIN = main;
        sys::dlsym(sys::RTLD_NEXT, c"__libc_start_main".as_ptr())
    }
}

/// Pauses, and in each fork jumps to the tool's `main`.
///
/// # Safety
/// Only glibc calls it, as `main`, after [`intercept`].
#[unsafe(naked)]
unsafe extern "C" fn paused_main() {
    naked_asm!(
        "push rax",
        "call {pause}",
        "pop rcx",
        "mov rdi, rax",
        "mov rsi, rdx",
        "mov rdx, [rip + environ@GOTPCREL]",
        "mov rdx, [rdx]",
        "jmp [rip + {main}]",
        pause = sym pause,
        main = sym REAL_MAIN,
    )
}

/// # Safety
/// `arguments` is `main`'s `argv`, to which the launcher has given two entries.
unsafe extern "C" fn pause(_: c_int, arguments: *mut *mut c_char) -> server::Arguments {
    // SAFETY: the location of `errno` is this thread's own. The launcher sends no request to a copy with other threads.
    unsafe {
        let errno = *sys::__errno_location();
        IS_BEFORE_MAIN = false;
        // Before the report, after which the launcher counts our open files.
        let layout = command_line::Layout::current();
        report::send(SOCKET, arguments, HAS_READ_OWN_VARIABLE);
        let arguments = server::serve(SOCKET, layout);
        *sys::__errno_location() = errno;
        arguments
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    sys::_exit(127)
}
