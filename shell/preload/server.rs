//! The paused copy's loop. It changes no signal disposition or mask, and allocates nothing, so a fork
//! starts with just what the constructors left.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::null_mut;

use crate::command_line::Layout;
use crate::memory::{self, Inherited};
use crate::protocol::{self, Header, MAX_BYTES, MAX_STRINGS};
use crate::{bind, sys};

/// What `main` is called with. Returned in two registers.
#[repr(C)]
pub struct Arguments {
    count: usize,
    values: *mut *mut c_char,
}

/// On pages of its own, since the kernel shows a command line only from anonymous memory.
#[repr(C, align(4096))]
struct Text([c_char; MAX_BYTES]);

// Static, since a fork's arguments point into them.
static mut TEXT: Text = Text([0; MAX_BYTES]);
static mut STRINGS: [*mut c_char; MAX_STRINGS + 1] = [null_mut(); MAX_STRINGS + 1];

struct Request {
    header: Header,
    fds: [c_int; 3],
    /// Followed by a null pointer.
    strings: &'static mut [*mut c_char],
}

/// Serves requests until the socket closes. Returns only in a fork that is to run the tool.
///
/// # Safety
/// There is one thread, which the launcher checks before it sends a request. It is called once.
pub unsafe fn serve(mut socket: c_int, layout: Option<Layout>) -> Arguments {
    let mut inherited = Inherited::default();
    // SAFETY: each request is done with before the next is read, and there is one thread. The launcher vouches for the
    // functions that it names and the images that it maps.
    unsafe {
        while let Some(request) = receive(socket) {
            match request.header.kind {
                protocol::RUN => match sys::fork() {
                    0 => {
                        inherited.move_to_huge_pages();
                        return become_command(socket, request, layout);
                    }
                    pid => supervise(socket, pid, request.fds),
                },
                protocol::CLONE => {
                    while sys::waitpid(-1, null_mut(), sys::WNOHANG) > 0 {}
                    let mut unused = request.fds[0];
                    if sys::fork() == 0 {
                        core::mem::swap(&mut socket, &mut unused);
                    }
                    sys::close(unused);
                }
                protocol::CALL => {
                    if let [getter, functions @ ..] = request.strings
                        && let argument @ 1.. = call(*getter, 0)
                    {
                        functions.iter().for_each(|&name| _ = call(name, argument));
                    }
                }
                protocol::BIND => bind::bind(),
                protocol::COMPACT => memory::compact_tables(),
                protocol::MAP => {
                    let number = |text: &*mut c_char| CStr::from_ptr(*text).to_str().ok()?.parse::<usize>().ok();
                    if let [start, end, is_executable] = request.strings
                        && let (Some(start), Some(end)) = (number(start), number(end))
                    {
                        let execute = if number(is_executable) == Some(1) { sys::PROT_EXEC } else { 0 };
                        memory::map_image(request.fds[0], start..end, sys::PROT_READ | execute);
                    }
                    sys::close(request.fds[0]);
                }
                protocol::USE_HUGE_PAGES => inherited = Inherited::prepare(),
                _ => break,
            }
        }
        // The clones end as their own sockets close. Reaping them leaves no zombie behind.
        while sys::retry(|| sys::waitpid(-1, null_mut(), 0) as isize) > 0 {}
    }
    sys::_exit(0)
}

fn answer(socket: c_int, value: i32) {
    // SAFETY: the buffer is `value`. If this fails, the launcher is gone, and the next read says so.
    sys::retry(|| unsafe { sys::send(socket, (&raw const value).cast(), size_of::<i32>(), sys::MSG_NOSIGNAL) });
}

/// # Safety
/// No earlier [`Request`] is in use, since all share the static buffers. The sender keeps to the protocol.
unsafe fn receive(socket: c_int) -> Option<Request> {
    let (mut header, mut rights) = (Header::default(), sys::Rights::default());
    let mut part = sys::IoVec { base: (&raw mut header).cast(), length: size_of::<Header>() };
    let mut message = sys::Message {
        name: 0,
        name_length: 0,
        parts: &raw mut part,
        part_count: 1,
        control: &raw mut rights,
        control_length: size_of::<sys::Rights>(),
        flags: 0,
    };
    // SAFETY: the lengths are checked against the buffers, and the launcher ends each of `count` strings with a NUL.
    unsafe {
        let received = sys::retry(|| sys::recvmsg(socket, &raw mut message, sys::MSG_WAITALL));
        let (count, bytes) = (header.strings as usize, header.bytes as usize);
        // A flag can only say that descriptors were lost.
        if received != size_of::<Header>() as isize || message.flags != 0 || count > MAX_STRINGS || bytes > MAX_BYTES {
            return None;
        }
        let mut text = (&raw mut TEXT).cast::<c_char>();
        if bytes > 0 && sys::retry(|| sys::recv(socket, text.cast(), bytes, sys::MSG_WAITALL)) != bytes as isize {
            return None;
        }
        let table = (&raw mut STRINGS).cast::<*mut c_char>();
        for index in 0..count {
            *table.add(index) = text;
            text = text.add(CStr::from_ptr(text).count_bytes() + 1);
        }
        *table.add(count) = null_mut();
        let [stdin, stdout, stderr, _] = rights.fds;
        Some(Request { header, fds: [stdin, stdout, stderr], strings: core::slice::from_raw_parts_mut(table, count) })
    }
}

/// Makes a fresh fork look like a process that was started for this request.
///
/// # Safety
/// This is a fork with one thread, and no request is received after this one.
unsafe fn become_command(socket: c_int, request: Request, layout: Option<Layout>) -> Arguments {
    let [dir, strings @ ..] = request.strings else { sys::_exit(127) };
    let Some((variables, arguments)) = strings.split_at_mut_checked(protocol::OWN_VARIABLES.len()) else {
        sys::_exit(127)
    };
    sys::setpgid(0, 0);
    sys::close(socket);
    for (fd, standard) in request.fds.into_iter().zip(0..) {
        sys::dup2(fd, standard);
        sys::close(fd);
    }
    if let Ok(mask) = u32::try_from(request.header.umask) {
        sys::umask(mask);
    }
    // SAFETY: the strings lie in the static buffer, which no later request overwrites.
    unsafe {
        if sys::chdir(*dir) != 0 {
            // As a crash, which no `not` takes for the tool's own failure.
            sys::kill(0, sys::SIGKILL);
        }
        for (name, variable) in protocol::OWN_VARIABLES.into_iter().zip(variables) {
            if let Some(entry) = crate::find_variable(sys::environ, name.as_bytes()) {
                *entry = *variable;
            }
        }
        if let (Some(layout), Some(&first)) = (layout, arguments.first()) {
            layout.show(first as usize..&raw const TEXT as usize + request.header.bytes as usize);
        }
    }
    Arguments { count: arguments.len(), values: arguments.as_mut_ptr() }
}

/// Reports the fork's id and its end. If the launcher goes away first, kills it.
///
/// # Safety
/// `pid` is negative or a child of this process, and nothing else uses `fds`.
unsafe fn supervise(socket: c_int, pid: c_int, fds: [c_int; 3]) {
    for fd in fds {
        sys::close(fd);
    }
    if pid < 0 {
        return answer(socket, pid);
    }
    // The fork does this too. Whichever comes first, the group exists before anybody knows of it.
    sys::setpgid(pid, pid);
    answer(socket, pid);
    // SAFETY: the array and the status are as large as stated.
    unsafe {
        let exit_signal = sys::syscall(sys::SYS_PIDFD_OPEN, pid, 0) as c_int;
        let mut awaited = [socket, exit_signal].map(|fd| sys::PollFd { fd, events: sys::POLLIN, returned: 0 });
        if exit_signal >= 0 {
            sys::retry(|| sys::poll(awaited.as_mut_ptr(), awaited.len(), -1) as isize);
            sys::close(exit_signal);
        }
        if awaited[1].returned == 0 {
            sys::kill(-pid, sys::SIGKILL);
            sys::kill(pid, sys::SIGKILL);
        }
        let mut status = 0;
        if sys::retry(|| sys::waitpid(pid, &raw mut status, 0) as isize) < 0 {
            sys::_exit(0);
        }
        answer(socket, status);
    }
}

/// Calls the function, if there is one. It need not take the argument, or return anything.
///
/// # Safety
/// `name` is a C string. A function of that name takes at most one word, and is sound to call with `argument`.
unsafe fn call(name: *const c_char, argument: usize) -> usize {
    type Function = extern "C" fn(usize) -> usize;
    // SAFETY: a null pointer becomes `None`. On x86-64 a function may ignore an argument and return nothing.
    unsafe {
        match core::mem::transmute::<*mut c_void, Option<Function>>(sys::dlsym(sys::RTLD_DEFAULT, name)) {
            Some(function) => function(argument),
            // The tool must not find our error when it asks for its own.
            None => {
                sys::dlerror();
                0
            }
        }
    }
}
