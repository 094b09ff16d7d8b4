//! How the programs set up their stacks and their allocator.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The stack for each of `threads` threads that run the optimizer or the validator, which recurse
/// over their input. Only the part that is used takes memory, but all of it counts towards `ulimit -v`.
pub fn stack_size(threads: usize) -> usize {
    let address_space = getrlimit(Resource::As).current.and_then(|bytes| usize::try_from(bytes).ok());
    (address_space.unwrap_or(usize::MAX) / 8 / threads).clamp(8 << 20, 256 << 20)
}

/// Lets the main thread's stack grow large, if the system allows that. On a small file, starting a
/// thread would take a sixth of the whole run.
pub(super) fn enlarge_main_stack() -> bool {
    // Linux leaves at least 128 MiB free below the stack, and reads the limit whenever it grows.
    let wanted = stack_size(1).min(120 << 20) as u64;
    let limit = getrlimit(Resource::Stack);
    let current = limit.current.map(|current| current.max(wanted));
    cfg!(target_os = "linux") && setrlimit(Resource::Stack, Rlimit { current, ..limit }).is_ok()
}

/// By default glibc hands memory back after each test and faults it in again for the next.
pub fn keep_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (parameter, bytes) in
        [(libc::M_TOP_PAD, 4 << 20), (libc::M_TRIM_THRESHOLD, 16 << 20), (libc::M_MMAP_THRESHOLD, 4 << 20)]
    {
        // SAFETY: mallopt takes plain numbers, and locks what it changes.
        unsafe { libc::mallopt(parameter, bytes) };
    }
}
