//! Keeping what would have reached FileCheck, and holding new checks against it afterwards.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use rir_checker::{CommandLine, Failure, Options, Style};
use rir_shell::{Call, Dispatch, HardFailure, Hook, Outcome, SystemHost, Transcript};
use rir_tool::{Cancel, Cancelled, Host, Invocation};
use rir_updater::{RunOutput, Stage};

use super::commands::Commands;
use super::plan::Subject;
use super::{Change, Step, Updater};
use crate::prepared::Prepared;
use crate::role::Role;

/// A call of FileCheck on the test, which was not carried out.
pub(super) struct Postponed {
    pub line: usize,
    /// The commands that printed its input, if checks are generated from that.
    pub pipeline: Option<Vec<Stage>>,
    pub prefixes: Vec<String>,
    pub input: Vec<u8>,
    /// The first program of the pipeline, as the RUN line has it.
    pub program: String,
    /// What that printed when the dialect asked it about the test.
    pub survey: Vec<u8>,
    args: Vec<OsString>,
    command: CommandLine,
    host: SystemHost,
    /// The RUN line wants it to fail.
    pub negated: bool,
}

/// Why a call of FileCheck fails its RUN line.
pub(super) struct Complaint {
    pub said: String,
    pub failures: Vec<Failure>,
}

impl Updater<'_> {
    /// Runs the commands, and returns the calls of FileCheck on the lines that did not fail.
    pub(super) fn capture(
        &self,
        prepared: &Prepared<'_>,
        script: &mut Commands,
        takes: &dyn Fn(&[Stage]) -> bool,
        inner: &dyn Hook,
        cancel: &Cancel,
    ) -> Step<Vec<Postponed>> {
        let capture = Capture {
            subject: Subject { source: &prepared.paths.source },
            takes,
            programs: self.programs,
            has_opt: !self.executor.assumes_opt(prepared.test),
            inner,
            calls: RefCell::default(),
        };
        let transcript = loop {
            let shell = self.executor.hooked_shell(prepared.test, &script.commands);
            let transcript = self.executor.attempt_in(shell, prepared, &script.commands, &capture, cancel);
            match transcript.outcome {
                Outcome::Failed { line, .. } if script.give_up(line) => capture.calls.borrow_mut().clear(),
                _ => break transcript,
            }
        };
        ensure_fed(&transcript, script)?;
        let mut calls = capture.calls.into_inner();
        let failed = |line| transcript.commands.iter().any(|record| record.line == line && record.status != 0);
        calls.retain(|call| !script.is_optional(call.line) || !failed(call.line));
        calls.iter_mut().filter(|call| !script.feeding.contains(&call.line)).for_each(|call| call.pipeline = None);
        Ok(calls)
    }
}

/// Fails unless each command that new checks rest on ran and succeeded.
fn ensure_fed(transcript: &Transcript, script: &Commands) -> Step<()> {
    let matters = |line: usize| match &transcript.outcome {
        Outcome::Failed { line: last, .. } if line == *last => true,
        _ => script.feeding.contains(&line),
    };
    match &transcript.outcome {
        Outcome::Passed | Outcome::Failed { .. } => {}
        Outcome::TimedOut { .. } | Outcome::Interrupted { .. } => return Err(Cancelled.into()),
        Outcome::SyntaxError { line, message }
        | Outcome::Unresolved { line, message }
        | Outcome::HardFailure { line, message } => return Err(Change::refused(Some(*line), message)),
    }
    let Some(record) = transcript.commands.iter().find(|record| record.status != 0 && matters(record.line)) else {
        return match transcript.outcome {
            Outcome::Failed { line, .. } => Err(Change::refused(Some(line), "this RUN line fails")),
            _ => Ok(()),
        };
    };
    let program = record.words.first().map(|word| word.to_string_lossy()).unwrap_or_default();
    let cause = format!("{program} {}", crate::execute::ending(record.status));
    Err(Change::Refused { line: Some(record.line), cause, detail: record.stderr.text() })
}

/// Postpones each FileCheck that reads the test, and leaves the other commands to `inner`.
struct Capture<'a> {
    subject: Subject<'a>,
    /// Whether checks are generated from what these commands print.
    takes: &'a dyn Fn(&[Stage]) -> bool,
    /// The names and programs of the tools other than `opt` that flags choose.
    programs: &'a [(String, PathBuf)],
    /// Whether a flag or a config says what `opt` is.
    has_opt: bool,
    inner: &'a dyn Hook,
    calls: RefCell<Vec<Postponed>>,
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
            program: call.pipeline.commands[0].words[0].text.clone(),
            survey: Vec::new(),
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

    pub fn options(&self) -> &Options {
        &self.command.options
    }

    pub fn output<'a>(&'a self, folders: &'a [&'a str]) -> Option<RunOutput<'a>> {
        let pipeline = self.pipeline.as_deref()?;
        Some(RunOutput {
            line: self.line,
            prefixes: &self.prefixes,
            pipeline,
            output: &self.input,
            survey: &self.survey,
            folders,
            matches_full_lines: self.command.options.match_full_lines,
            has_strict_whitespace: self.command.options.strict_whitespace,
        })
    }

    /// Runs FileCheck with `text` as the test, and says why if the RUN line would fail.
    pub fn complaint(&self, text: &[u8], style: Style, cancel: &Cancel) -> Result<Option<Complaint>, Cancelled> {
        let mut said = Vec::new();
        let invocation = Invocation {
            args: &self.args,
            host: &Files { call: self, text },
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
struct Files<'a> {
    call: &'a Postponed,
    text: &'a [u8],
}

impl Host for Files<'_> {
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
