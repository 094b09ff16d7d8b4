//! Whether a fork of a paused copy would behave like a process of its own.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;

use super::maps::{self, Mapping};
use crate::Environment;

/// Symbols and sections of runtimes that take note of their process before `main`.
const INSTRUMENTATION: [&str; 9] = [
    "__asan_init",
    "__hwasan_init",
    "__lsan_init",
    "__memprof_init",
    "__msan_init",
    "__tsan_init",
    "__ubsan_handle",
    "__llvm_prf_",
    ".go.buildinfo",
];

/// Whether the dynamic linker loads nothing else of the user's, and prints nothing.
pub(super) fn is_plain_environment(env: &Environment) -> bool {
    ["LD_PRELOAD", "LD_AUDIT", "LD_DEBUG", "LD_PROFILE"].into_iter().all(|name| env.get(name).is_none())
}

/// Whether a pointer to `argv` among the variables of this program or library can be assumed to be unused.
///
/// The constructors of C++ objects take no arguments. But they copy padding and unset members from the stack, where the
/// dynamic linker has left `argv`; clang's constructors do that. So the pointer means nothing in C++ code built on
/// LLVM, unless the runtime of another language is linked in too. Rust's runtime is recognised by its direct calls of
/// the unwinder.
pub(super) fn ignores_arguments(object: &Path) -> bool {
    let names = File::open(object).ok().and_then(|file| elf_names(&file)).unwrap_or_default();
    let has = |name: &str| names.contains_str(name);
    has("_ZN4llvm") && !["_Unwind_GetLanguageSpecificData", "\0swift_"].into_iter().any(has)
}

/// Whether the program will load the library and stop in it, and so never run its own `main`.
pub(super) fn is_pausable(program: &Path) -> bool {
    const SET_ID: u32 = 0o6000;
    let check = || {
        let file = File::open(program).ok()?;
        let names = elf_names(&file)?;
        let has = |name: &str| names.contains_str(name);
        let is_glibc = has("__libc_start_main") && has("libc.so.6");
        Some(file.metadata().ok()?.mode() & SET_ID == 0 && is_glibc && !INSTRUMENTATION.into_iter().any(has))
    };
    check().unwrap_or(false)
}

/// The names of an x86-64 program's sections and dynamic symbols.
fn elf_names(file: &File) -> Option<Vec<u8>> {
    const SECTION_SIZE: usize = 64;
    const STRING_TABLE: u64 = 3;
    const ALLOCATED: u64 = 2;
    let read = |offset: u64, length: u64| {
        let mut bytes = vec![0; usize::try_from(length).ok().filter(|&length| length <= 256 << 20)?];
        file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
    };
    let field = |bytes: &[u8], at: usize, size: usize| {
        bytes[at..at + size].iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte))
    };

    let header = read(0, 64).filter(|header| header.starts_with(b"\x7fELF\x02\x01") && field(header, 18, 2) == 62)?;
    let sections = read(field(&header, 40, 8), field(&header, 60, 2) * SECTION_SIZE as u64)?;
    let mut names = Vec::new();
    for (section, index) in sections.chunks_exact(SECTION_SIZE).zip(0..) {
        let is_dynamic = field(section, 4, 4) == STRING_TABLE && field(section, 8, 8) & ALLOCATED != 0;
        if is_dynamic || index == field(&header, 62, 2) {
            names.extend(read(field(section, 24, 8), field(section, 32, 8))?);
        }
    }
    Some(names)
}

/// Fails if the paused process has something that its forks would share or lose, such as a thread or an open file.
/// Otherwise returns what it has mapped.
pub(super) fn inspect(pid: u32) -> io::Result<Option<Vec<Mapping>>> {
    let process = PathBuf::from(format!("/proc/{pid}"));
    let count = |folder| fs::read_dir(process.join(folder)).map(Iterator::count);
    let has_children = fs::read(process.join(format!("task/{pid}/children"))).is_ok_and(|ids| !ids.is_empty());
    // Three standard streams and the socket.
    if count("task")? != 1 || count("fd")? != 4 || has_children {
        return Ok(None);
    }
    Ok(Some(maps::read(pid)?).filter(|mappings| !mappings.iter().any(|it| it.is_shared_and_writable)))
}

/// When the file was last written, moved or linked. Unlike the time of modification, no copy keeps it.
pub(super) fn changed_at(path: &Path) -> Option<SystemTime> {
    let file = path.metadata().ok()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?))
}
