//! How the programs set up their stacks and their allocator.

use rustix::process::{Resource, getrlimit};

/// The stack for each of `threads` threads that run the optimizer or the validator, which recurse
/// over their input. Only the part that is used takes memory, but all of it counts towards `ulimit -v`.
pub fn stack_size(threads: usize) -> usize {
    let address_space = getrlimit(Resource::As).current.and_then(|bytes| usize::try_from(bytes).ok());
    (address_space.unwrap_or(usize::MAX) / 8 / threads).clamp(8 << 20, 256 << 20)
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
