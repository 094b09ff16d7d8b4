//! The bundled optimizer as a program, with `opt`'s command line.

use std::process::ExitCode;

use rir_optimizer::Teardown;

fn main() -> ExitCode {
    rir_lit::standalone::run_on_large_stack(|invocation| {
        rir_optimizer::run(invocation, Teardown::Leak).unwrap_or_else(|stop| {
            eprintln!("rir-opt: error: {stop}");
            1
        })
    })
}
