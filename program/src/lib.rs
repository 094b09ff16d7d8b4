//! What concerns a whole process: the `main` that makes a tool a program, the allocator, stacks, signals and the terminal.
//!
//! This is a crate apart from the runner, so that `rir-filecheck` and `rir-opt` need not link the runner. With it would
//! come the validator's solver and the C++ library, which takes longer to load than they take on a small file.

#![warn(clippy::undocumented_unsafe_blocks)]

mod fault;
pub mod interrupt;
mod memory;
mod terminal;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::{env, thread};

use rir_shell::{BoundedStdin, SystemHost};
use rir_tool::{Cancel, Invocation};

pub use fault::{FAULT_FOLDER, FaultMarker};
pub use memory::{keep_freed, stack_size};
pub use terminal::{is_dumb_terminal, terminal_takes_color};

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
