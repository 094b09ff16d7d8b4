//! Translation validation as a program: the processes, the cache and the terminal behind it.

use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode, Stdio};
use std::sync::OnceLock;
use std::{env, fs};

use indicatif::{ProgressBar, ProgressStyle};
use rir_lit::validate::Cache;
use rir_optimizer::Teardown;
use rir_tool::{Cancel, Invocation, MemoryHost};
use rir_validator::pipeline::Error;
use rir_validator::{Command, System, VerdictStore};

fn main() -> ExitCode {
    rir_program::run_on_large_stack(|invocation| rir_validator::run(invocation, &Machine::default()))
}

#[derive(Default)]
struct Machine {
    bar: OnceLock<ProgressBar>,
}

impl System for Machine {
    fn execute(&self, command: Command<'_>) -> Result<Vec<u8>, Error> {
        let Some(program) = command.program else { return bundled(command) };
        let name = program.display();
        let output = spawn(program, command).map_err(|cause| Error::Program(format!("cannot run {name}: {cause}")))?;
        let failed = || Error::Program(format!("{name} failed ({})\n{}", output.status, text_of(&output.stderr)));
        if output.status.success() { Ok(output.stdout) } else { Err(failed()) }
    }

    fn find(&self, program: &Path) -> Option<PathBuf> {
        let is_program =
            |file: &PathBuf| fs::metadata(file).is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
        let found = match program.components().count() {
            1 => env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(is_program),
            _ => Some(program.to_owned()).filter(is_program),
        }?;
        // The programs of one LLVM are installed together, wherever the links to them are.
        let real = fs::canonicalize(&found).ok().filter(|real| real.with_file_name("opt").is_file());
        Some(real.unwrap_or(found))
    }

    fn cache(&self, folder: Option<&Path>) -> Option<Box<dyn VerdictStore>> {
        Some(Box::new(Cache::open(folder)?))
    }

    fn progress(&self, state: Option<(usize, usize, usize)>) {
        let Some((done, parts, steps)) = state else {
            return self.bar.get().into_iter().for_each(ProgressBar::finish_and_clear);
        };
        let bar = self.bar.get_or_init(|| {
            let template =
                if parts > 1 { "{bar:30} {pos}/{len} parts, {msg} [{elapsed}]" } else { "{spinner} {msg} [{elapsed}]" };
            ProgressBar::new(parts as u64).with_style(ProgressStyle::with_template(template).expect("a valid template"))
        });
        bar.set_message(format!("{steps} steps"));
        bar.set_position(done as u64);
    }

    fn stack_size(&self, threads: usize) -> usize {
        rir_program::stack_size(threads)
    }
}

fn spawn(program: &Path, command: Command<'_>) -> io::Result<process::Output> {
    let mut input = tempfile::tempfile()?;
    input.write_all(command.input)?;
    input.rewind()?;
    let mut process = process::Command::new(program);
    process.args(&command.args).stdin(input);
    let Some(log) = command.log else { return process.output() };
    let mut child = process.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let mut stream = child.stderr.take().expect("it is piped");
    let mut buffer = vec![0; 1 << 16];
    let copied = std::iter::repeat(())
        .map(|()| stream.read(&mut buffer).and_then(|len| log.write_all(&buffer[..len]).map(|()| len)));
    let copied = copied.take_while(|len| !matches!(len, Ok(0))).try_for_each(|len| len.map(drop));
    drop(stream);
    let output = child.wait_with_output();
    copied.and(output)
}

fn bundled(Command { args, mut input, log, .. }: Command<'_>) -> Result<Vec<u8>, Error> {
    let args: Vec<OsString> = ["rir-opt".into()].into_iter().chain(args).collect();
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let invocation = Invocation {
        args: &args,
        host: &MemoryHost::default(),
        stdin: &mut input,
        stdout: &mut stdout,
        stderr: match log {
            Some(log) => log,
            None => &mut stderr,
        },
        cancel: &Cancel::new(),
    };
    match rir_optimizer::run(invocation, Teardown::Free).map_err(|stop| Error::Program(stop.to_string()))? {
        0 => Ok(stdout),
        _ => Err(Error::Program(text_of(&stderr))),
    }
}

fn text_of(message: &[u8]) -> String {
    String::from_utf8_lossy(message.trim_ascii_end()).into_owned()
}
