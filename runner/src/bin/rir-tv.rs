//! Translation validation as a program, and the optimizers behind its `--passes`.

use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Command, ExitCode};

use rir_optimizer::Teardown;
use rir_tool::{Invocation, MemoryHost};
use rir_validator::OptimizerRun;

fn main() -> ExitCode {
    rir_shell::program::run_on_large_stack(|invocation| rir_validator::run(invocation, &optimize))
}

fn optimize(run: OptimizerRun<'_>) -> Result<Vec<u8>, String> {
    let args = ["rir-opt", "-S", &format!("-passes={}", run.passes)].map(OsString::from);
    let Some(program) = run.opt.filter(|opt| *opt != Path::new("builtin")) else { return bundled(&args, &run) };
    let spawn = || -> io::Result<_> {
        let mut input = tempfile::tempfile()?;
        input.write_all(run.input)?;
        input.rewind()?;
        Command::new(program).args(&args[1..]).stdin(input).output()
    };
    let output = spawn().map_err(|cause| format!("cannot run {}: {cause}", program.display()))?;
    let failed = || format!("{} failed ({})\n{}", program.display(), output.status, text_of(&output.stderr));
    if output.status.success() { Ok(output.stdout) } else { Err(failed()) }
}

fn bundled(args: &[OsString], run: &OptimizerRun<'_>) -> Result<Vec<u8>, String> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let invocation = Invocation {
        args,
        host: &MemoryHost::default(),
        stdin: &mut { run.input },
        stdout: &mut stdout,
        stderr: &mut stderr,
        cancel: run.cancel,
    };
    match rir_optimizer::run(invocation, Teardown::Leak).map_err(|stop| stop.to_string())? {
        0 => Ok(stdout),
        _ => Err(text_of(&stderr)),
    }
}

fn text_of(message: &[u8]) -> String {
    String::from_utf8_lossy(message.trim_ascii_end()).into_owned()
}
