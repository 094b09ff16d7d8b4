//! Resolving calls between libraries ahead of time, which each fork would otherwise do lazily.
//!
//! `LD_BIND_NOW` would do it too, but also for plugins, and those may rely on lazy binding. Here a
//! call is bound only where the dynamic linker's answer is beyond doubt. The rest stay lazy.

use core::ffi::{c_char, c_int, c_void};

use crate::sys::{self, LoadedObject};

const DT_PLTRELSZ: usize = 2;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_JMPREL: usize = 23;
const DT_VERSYM: usize = 0x6fff_fff0;
const DT_VERNEED: usize = 0x6fff_fffe;
const R_X86_64_JUMP_SLOT: u32 = 7;

#[repr(C)]
struct Relocation {
    address: usize,
    kind: u32,
    symbol: u32,
    addend: isize,
}

#[repr(C)]
struct Symbol {
    name: u32,
    attributes: u16,
    section: u16,
    address: usize,
    size: usize,
}

#[repr(C)]
struct NeededFile {
    format: u16,
    version_count: u16,
    file: u32,
    first_version: u32,
    next: u32,
}

#[repr(C)]
struct NeededVersion {
    hash: u32,
    flags: u16,
    index: u16,
    name: u32,
    next: u32,
}

/// # Safety
/// There is one thread, so nothing calls through a slot or unloads an object meanwhile.
pub unsafe fn bind() {
    // SAFETY: the visitor takes no data, and the caller promises the rest.
    unsafe {
        sys::dl_iterate_phdr(bind_object, core::ptr::null_mut());
        // The tool must not find our errors when it asks for its own.
        sys::dlerror();
    }
}

/// # Safety
/// `object` comes from `dl_iterate_phdr`, under the terms of [`bind`].
unsafe extern "C" fn bind_object(object: *const LoadedObject, _: usize, _: *mut c_void) -> c_int {
    // SAFETY: glibc keeps the description alive during this call.
    unsafe {
        // The program comes first. If it has a fixed address, `dlsym` may answer with its stubs.
        if (*object).base == 0 {
            return 1;
        }
        bind_calls(&*object);
    }
    0
}

/// # Safety
/// `object` is loaded and relocated, and there is one thread.
unsafe fn bind_calls(object: &LoadedObject) -> Option<()> {
    // SAFETY: the tables are those that the dynamic linker itself reads. Only slots outside the read-only part are
    // written, each with the address that the linker would write.
    unsafe {
        let count = entry(object, DT_PLTRELSZ)? / size_of::<Relocation>();
        let relocations = core::slice::from_raw_parts(table::<Relocation>(object, DT_JMPREL)?, count);
        let (symbols, names) = (table::<Symbol>(object, DT_SYMTAB)?, table::<c_char>(object, DT_STRTAB)?);
        let versions = table::<u16>(object, DT_VERSYM)?;
        let read_only = object.segment(sys::PT_GNU_RELRO).map_or(0..0, |it| it.address..it.address + it.memory_size);
        for call in relocations.iter().filter(|it| it.kind == R_X86_64_JUMP_SLOT && !read_only.contains(&it.address)) {
            let symbol = &*symbols.add(call.symbol as usize);
            let name = names.add(symbol.name as usize);
            let found = sys::dlsym(sys::RTLD_DEFAULT, name);
            // `dlsym` ignores versions and `dlvsym` ignores interposers, so they must agree.
            let is_certain = match needed_version(object, *versions.add(call.symbol as usize)) {
                Some(version) => found == sys::dlvsym(sys::RTLD_DEFAULT, name, names.add(version)),
                None => symbol.section != 0 && found as usize == object.base + symbol.address,
            };
            if is_certain && !found.is_null() {
                *((object.base + call.address) as *mut *mut c_void) = found;
            }
        }
    }
    Some(())
}

/// The value of an entry of the dynamic section.
///
/// # Safety
/// `object` is loaded.
unsafe fn entry(object: &LoadedObject, tag: usize) -> Option<usize> {
    // SAFETY: a dynamic section is mapped, and ends with a zero tag.
    unsafe {
        let entries = (object.base + object.segment(sys::PT_DYNAMIC)?.address) as *const [usize; 2];
        (0..).map(|index| *entries.add(index)).take_while(|it| it[0] != 0).find(|it| it[0] == tag).map(|it| it[1])
    }
}

/// # Safety
/// `object` is loaded, and the entry `tag` holds an address.
unsafe fn table<T>(object: &LoadedObject, tag: usize) -> Option<*const T> {
    // glibc relocates some of the entries in place, and not others.
    // SAFETY: the object is loaded.
    unsafe { entry(object, tag) }
        .map(|address| if address < object.base { address + object.base } else { address } as _)
}

/// Where the name is of the version that the object asks of another under this index.
///
/// # Safety
/// `object` is loaded. The dynamic linker has then walked the same tables.
unsafe fn needed_version(object: &LoadedObject, index: u16) -> Option<usize> {
    // SAFETY: the offsets and counts are the table's own.
    unsafe {
        let mut file = table::<NeededFile>(object, DT_VERNEED)?;
        loop {
            let mut version = file.byte_add((*file).first_version as usize).cast::<NeededVersion>();
            for _ in 0..(*file).version_count {
                if (*version).index == index {
                    return Some((*version).name as usize);
                }
                version = version.byte_add((*version).next as usize);
            }
            if (*file).next == 0 {
                return None;
            }
            file = file.byte_add((*file).next as usize);
        }
    }
}
