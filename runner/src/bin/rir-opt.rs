//! The bundled optimizer as a program, with `opt`'s command line.

use std::io;
use std::process::ExitCode;

use rir_optimizer::Teardown;
use rir_program::FaultMarker;
use rir_tool::Invocation;

fn main() -> ExitCode {
    rir_program::run_on_large_stack(|invocation| {
        optimize(invocation).unwrap_or_else(|cause| {
            eprintln!("rir-opt: error: cannot report to rir-lit: {cause}");
            1
        })
    })
}

fn optimize(invocation: Invocation<'_>) -> io::Result<u8> {
    let marker = FaultMarker::place()?;
    match rir_optimizer::run(invocation, Teardown::Leak) {
        Ok(status) => marker.clear().map(|()| status),
        Err(stop) => {
            eprintln!("rir-opt: error: {stop}");
            marker.say(&stop.to_string()).map(|()| 1)
        }
    }
}
