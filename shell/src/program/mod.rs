//! Running an in-process tool as a program of its own.
//!
//! This is here and not in the runner, so that `rir-filecheck` and `rir-opt` need not link the runner. With it would
//! come the validator's solver and the C++ library, which takes longer to load than they take on a small file.

mod fault;
mod memory;
mod terminal;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::{env, thread};

use rir_tool::{Cancel, Invocation};

pub use fault::{FAULT_FOLDER, FaultMarker};
pub use memory::{keep_freed, stack_size};
pub use terminal::{is_dumb_terminal, terminal_takes_color};

use crate::{SystemHost, whole_file};

/// Standard input, under the same limits on size as in a RUN line.
struct BoundedStdin;

impl Read for BoundedStdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        io::stdin().read(buffer)
    }

    fn read_to_end(&mut self, contents: &mut Vec<u8>) -> io::Result<usize> {
        let source = io::stdin().as_fd().try_clone_to_owned().and_then(|fd| File::from(fd).metadata());
        whole_file::read_to_end(io::stdin().lock(), source.ok().as_ref(), contents)
    }
}

/// Calls `tool` with this process's arguments, environment and streams. It returns the exit status.
pub fn run(tool: impl FnOnce(Invocation<'_>) -> u8) -> ExitCode {
    memory::keep_freed();
    let args: Vec<OsString> = env::args_os().collect();
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let status = tool(Invocation {
        args: &args,
        host: &SystemHost::current(),
        stdin: &mut BoundedStdin,
        stdout: &mut stdout,
        stderr: &mut io::stderr(),
        cancel: &Cancel::new(),
    });
    match stdout.flush() {
        Ok(()) => ExitCode::from(status),
        Err(cause) => {
            if cause.kind() != io::ErrorKind::BrokenPipe {
                let _ = writeln!(io::stderr(), "error: cannot write the output: {cause}");
            }
            ExitCode::from(status.max(1))
        }
    }
}

/// [`run`], for a tool that recurses over its input.
pub fn run_on_large_stack(tool: impl FnOnce(Invocation<'_>) -> u8 + Send + 'static) -> ExitCode {
    if memory::enlarge_main_stack() {
        return run(tool);
    }
    match thread::Builder::new().stack_size(memory::stack_size(1)).spawn(|| run(tool)) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(cause) => {
            let _ = writeln!(io::stderr(), "error: cannot start a thread: {cause}");
            ExitCode::FAILURE
        }
    }
}
