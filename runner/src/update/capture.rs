//! Keeping what would have reached FileCheck, and holding new checks against it afterwards.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use rir_checker::{CommandLine, Failure, Style};
use rir_shell::{Call, Dispatch, HardFailure, Hook, SystemHost};
use rir_tool::{Cancel, Cancelled, Host, Invocation};
use rir_updater::{RunOutput, Stage};

use super::plan::Subject;
use crate::execute::Role;

/// A call of FileCheck on the test, which was not carried out.
pub(super) struct Postponed {
    pub line: usize,
    /// The commands that printed its input, if checks are generated from that.
    pub pipeline: Option<Vec<Stage>>,
    pub prefixes: Vec<String>,
    pub input: Vec<u8>,
    args: Vec<OsString>,
    command: CommandLine,
    host: SystemHost,
    negated: bool,
}

/// Why a call of FileCheck fails its RUN line.
pub(super) struct Complaint {
    pub said: String,
    pub failures: Vec<Failure>,
}

/// Postpones each FileCheck that reads the test, and leaves the other commands to `inner`.
pub(super) struct Capture<'a> {
    pub subject: Subject<'a>,
    /// Whether checks are generated from what these commands print.
    pub takes: &'a dyn Fn(&[Stage]) -> bool,
    /// The names and programs of the tools other than `opt` that flags choose.
    pub programs: &'a [(String, PathBuf)],
    /// Whether a flag or a config says what `opt` is.
    pub has_opt: bool,
    pub inner: &'a dyn Hook,
    pub calls: RefCell<Vec<Postponed>>,
}

impl Hook for Capture<'_> {
    fn dispatch<'h>(&'h self, call: &Call<'_>) -> Dispatch<'h> {
        if let Some((_, program)) = self.programs.iter().find(|(name, _)| call.name() == name.as_str()) {
            return Dispatch::program(program);
        }
        let role = Role::of(&call.args[0]);
        if role == Role::Opt && !self.has_opt {
            return Dispatch::in_process(|_| Err(HardFailure("no config says which opt this is: give --opt".into())));
        }
        let Some(command) = (role == Role::FileCheck).then(|| self.subject.filecheck(call.args)).flatten() else {
            return self.inner.dispatch(call);
        };
        let is_last = call.position + 1 == call.pipeline.commands.len();
        let mut postponed = Postponed {
            line: call.line,
            pipeline: self.subject.stages(call.pipeline).filter(|stages| is_last && (self.takes)(stages)),
            prefixes: command.options.check_prefixes().into_iter().map(String::from).collect(),
            input: Vec::new(),
            args: call.args.to_vec(),
            command,
            host: SystemHost::new(call.dir, call.env.clone()),
            negated: call.negated,
        };
        Dispatch::in_process(move |invocation: Invocation<'_>| {
            let file = postponed.input_file().unwrap_or(Path::new("/dev/stdin"));
            match invocation.host.read(file) {
                Ok(input) => postponed.input = input,
                Err(_) if postponed.input_file().is_some() => return Ok(2),
                Err(cause) => return Err(HardFailure(format!("cannot read the tool's output: {cause}"))),
            }
            let status = i32::from(postponed.negated);
            self.calls.borrow_mut().push(postponed);
            Ok(status)
        })
    }
}

impl Postponed {
    fn input_file(&self) -> Option<&Path> {
        self.command.input_file.as_deref().filter(|file| file.as_os_str() != "-")
    }

    pub fn output(&self) -> Option<RunOutput<'_>> {
        let pipeline = self.pipeline.as_deref()?;
        Some(RunOutput { line: self.line, prefixes: &self.prefixes, pipeline, output: &self.input })
    }

    /// Runs FileCheck with `text` as the test, and says why if the RUN line would fail.
    pub fn complaint(&self, text: &[u8], style: Style, cancel: &Cancel) -> Result<Option<Complaint>, Cancelled> {
        let mut said = Vec::new();
        let invocation = Invocation {
            args: &self.args,
            host: &Draft { call: self, text },
            stdin: &mut &self.input[..],
            stdout: &mut io::sink(),
            stderr: &mut said,
            cancel,
        };
        let outcome = rir_checker::run(invocation, style)?;
        let complaint = || Complaint { said: String::from_utf8_lossy(&said).into_owned(), failures: outcome.failures };
        Ok(((outcome.code == 0) == self.negated).then(complaint))
    }
}

/// The files as a postponed FileCheck sees them: the test with its new text, and the input as it was.
struct Draft<'a> {
    call: &'a Postponed,
    text: &'a [u8],
}

impl Host for Draft<'_> {
    fn var(&self, name: &str) -> Option<OsString> {
        self.call.host.var(name)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let is = |file: &Option<PathBuf>| file.as_deref() == Some(path);
        if is(&self.call.command.check_file) {
            Ok(self.text.into())
        } else if is(&self.call.command.input_file) {
            Ok(self.call.input.clone())
        } else {
            self.call.host.read(path)
        }
    }

    fn write(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        self.call.host.write(path, contents)
    }
}
