//! FileCheck as a tool: its command line, its files and its exit codes.

mod args;
mod words;

use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;
use rir_tool::{Cancelled, Host, Invocation};

pub use args::{CommandLine, UsageError};

use crate::check::{Checker, InputError, Outcome};
use crate::report::dump::{Dump, When};
use crate::report::{Format, Style};
use crate::source::{Source, Sources};

/// Runs FileCheck with the invocation's command line and `FILECHECK_OPTS`.
///
/// `style` is how to render diagnostics unless a flag says otherwise. They go to the invocation's
/// standard error.
pub fn run(invocation: Invocation<'_>, style: Style) -> Result<Outcome, Cancelled> {
    run_blocks(invocation, style, &[])
}

/// Like [`run`], but only some blocks can fail. `chosen` has a flag for each of [`Block::all`](crate::Block::all).
///
/// A chosen block gets the same part of the input and the same variables as in a whole run, so the label that ends it
/// must be found too.
pub fn run_blocks(invocation: Invocation<'_>, style: Style, chosen: &[bool]) -> Result<Outcome, Cancelled> {
    let Invocation { args, host, stdin, stdout, stderr, cancel } = invocation;
    let mut checker = Checker { blocks: chosen, ..Checker::new(style, stderr, cancel) };
    match CommandLine::parse(args, host) {
        Err(error) => checker.refuse(1, "", "", error.to_string()),
        Ok(command) => match information(&command) {
            // A reader that has gone away is no error.
            Some(text) => drop(stdout.write_all(text.as_bytes())),
            None => {
                configure(&mut checker, &command);
                let words: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
                execute(&mut checker, &command, &mut Files { host, stdin }, &words.join(" "))?;
            }
        },
    }

    Ok(checker.outcome)
}

/// What to print in place of checking, if a flag asks for that.
fn information(command: &CommandLine) -> Option<&'static str> {
    command.information.or((command.dump_when == Some(When::Help)).then_some(include_str!("dump-help.txt")))
}

fn configure(checker: &mut Checker, command: &CommandLine) {
    // Tracing and dumps belong to the classic format, so asking for them asks for it.
    let is_tracing = command.verbosity() > 0
        || command.dump_when.is_some_and(|when| when != When::Never)
        || command.dump_filter.is_some()
        || command.dump_context.is_some();
    checker.style.format = command.format.unwrap_or(if is_tracing { Format::Classic } else { checker.style.format });
    checker.style.color = command.color.unwrap_or(checker.style.color);
    checker.out.has_color = checker.style.color;
    checker.verbosity = command.verbosity();
    checker.dump = Dump::new(command.dump_when, command.dump_filter, command.dump_context);
}

fn execute(checker: &mut Checker, command: &CommandLine, files: &mut Files, as_typed: &str) -> Result<(), Cancelled> {
    let options = &command.options;
    let opened = match (&command.check_file, malformed_defines(&options.defines)) {
        (None, _) => Err(InputError::NoCheckFile),
        (_, Some(message)) => {
            checker.refuse(2, "", "", message);
            return Ok(());
        }
        (Some(path), None) => files.read("check", path),
    };
    match opened {
        Err(error) => checker.refuse(2, "", "", error.to_string()),
        Ok((name, checks)) => checker.check(&Sources::new(&name, checks, options), || {
            let (name, input) = files.read("input", command.input_file.as_deref().unwrap_or(Path::new("-")))?;
            if input.is_empty() && !options.allow_empty {
                return Err(InputError::EmptyFile { name, command: as_typed.to_owned() });
            }
            Ok(Source::canonical(name, input, options))
        })?,
    }
    Ok(())
}

fn malformed_defines(defines: &[Vec<u8>]) -> Option<String> {
    let complain = |define: &Vec<u8>| {
        let missing = match define.find_byte(b'=') {
            None => "equal sign",
            Some(0) => "variable name",
            Some(_) => return None,
        };
        Some(format!("Missing {missing} in command-line definition '-D{}'", define.as_bstr()))
    };
    defines.iter().filter_map(complain).reduce(|all, next| all + "\n" + &next)
}

struct Files<'a> {
    host: &'a dyn Host,
    stdin: &'a mut dyn Read,
}

impl Files<'_> {
    /// The name for messages and the contents of a file, or of standard input for `-`.
    fn read(&mut self, role: &'static str, path: &Path) -> Result<(String, Vec<u8>), InputError> {
        let (name, contents) = if path.as_os_str() == "-" {
            // Room for a pipe's worth saves the many small reads of a growing buffer.
            let mut contents = Vec::with_capacity(1 << 16);
            ("<stdin>".to_owned(), self.stdin.read_to_end(&mut contents).map(|_| contents))
        } else {
            (path.display().to_string(), self.host.read(path))
        };
        match contents {
            Ok(contents) => Ok((name, contents)),
            Err(cause) => Err(InputError::Unreadable { role, name, cause }),
        }
    }
}
