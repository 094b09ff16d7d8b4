//! What the paused copy tells the launcher of itself, for it to decide whether forks can be trusted.

use core::ffi::{CStr, c_char, c_int, c_void};

use crate::{command_line, protocol, sys};

struct Context {
    socket: c_int,
    arguments: *mut *mut c_char,
}

/// glibc's `Dl_serinfo`, with room for its answer.
#[repr(C)]
struct SearchPath {
    size: usize,
    count: u32,
    /// The names follow the entries that are in use.
    folders: [Folder; 1024],
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Folder {
    name: *const c_char,
    flags: u32,
}

/// # Safety
/// `arguments` is `main`'s `argv`, with at least two entries. There is one thread.
pub unsafe fn send(socket: c_int, arguments: *mut *mut c_char, has_read_variable: bool) {
    let mut context = Context { socket, arguments };
    // SAFETY: the visitor is given the context that it expects. With one thread, the list of objects stands still.
    unsafe {
        sys::dl_iterate_phdr(send_object, (&raw mut context).cast());
        let mut object = sys::_r_debug.first;
        while !object.is_null() {
            send_search_path(socket, object);
            object = (*object).next;
        }
    }
    if has_read_variable {
        say(socket, protocol::HAS_READ, c"");
    }
    say(socket, protocol::PAUSED, c"");
}

/// # Safety
/// `object` comes from `dl_iterate_phdr`, and `context` points to a [`Context`].
unsafe extern "C" fn send_object(object: *const sys::LoadedObject, _: usize, context: *mut c_void) -> c_int {
    // SAFETY: as the caller promises.
    unsafe {
        let (object, Context { socket, arguments }) = (&*object, &*context.cast::<Context>());
        let holds = command_line::is_held_by(object, *arguments);
        say(*socket, if holds { protocol::HOLDS_ARGUMENTS } else { protocol::LOADED }, CStr::from_ptr(object.name));
    }
    0
}

/// Ends the process if the folders cannot be told, since the launcher could then miss a new library.
///
/// # Safety
/// `object` is in the dynamic linker's list, whose entries glibc takes as handles.
unsafe fn send_search_path(socket: c_int, object: *mut sys::LinkMap) {
    let mut path = SearchPath { size: 0, count: 0, folders: [Folder { name: core::ptr::null(), flags: 0 }; _] };
    let buffer = &raw mut path;
    // SAFETY: the first call writes the two numbers, and the second at most `size` bytes.
    unsafe {
        if sys::dlinfo(object, sys::RTLD_DI_SERINFOSIZE, buffer.cast()) != 0
            || (*buffer).size > size_of::<SearchPath>()
            || sys::dlinfo(object, sys::RTLD_DI_SERINFO, buffer.cast()) != 0
        {
            sys::_exit(0);
        }
        let folders = (&raw const (*buffer).folders).cast::<Folder>();
        (0..(*buffer).count as usize)
            .for_each(|at| say(socket, protocol::SEARCHED, CStr::from_ptr((*folders.add(at)).name)));
    }
}

fn say(socket: c_int, kind: u8, text: &CStr) {
    for bytes in [&[kind], text.to_bytes_with_nul()] {
        // SAFETY: the buffer is as long as stated. If this fails, the launcher is gone, and the next read says so.
        sys::retry(|| unsafe { sys::send(socket, bytes.as_ptr().cast(), bytes.len(), sys::MSG_NOSIGNAL) });
    }
}
