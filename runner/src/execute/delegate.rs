//! A test whose format only Python knows, and the scripts that it hands back to be run here.

use std::sync::Arc;

use rir_shell::Outcome;
use rir_tool::Cancel;

use super::{Executor, explain};
use crate::files;
use crate::prepared::{Prepared, Refusal};
use crate::record::{Code, Helper, Record};
use crate::script::{Command, Script};
use crate::suite::python::{Bridge, Delegation, HandedBack, TestHandle};
use crate::suite::{Config, Test};

/// The result of a script that was handed back.
struct Part {
    record: Record,
    /// Whether it is a failure that neither the format nor XFAIL may excuse. They may excuse only a command that
    /// failed.
    is_final: bool,
}

impl Executor<'_> {
    pub(super) fn delegate(&self, test: &Test, handle: TestHandle, python: &Bridge) -> Record {
        let how = Delegation {
            xfail: self.marks.xfail.has(test),
            xfail_not: self.marks.xfail_not.has(test),
            exclude_xfail: self.options.exclude_xfail,
            unsupported_not: self.marks.unsupported_not.has(test),
            environment: &self.found.temp_variables,
            launcher: &self.launcher,
        };
        let (cancel, mut parts) = (self.cancel_for(test), Vec::new());
        let mut run_script = |script| {
            let refused = |refusal| Part { record: self.refused(test, refusal), is_final: true };
            let part = self.run_handed_back(test, script, &cancel).unwrap_or_else(refused);
            let answer = (part.record.code, part.record.output.clone());
            parts.push(part);
            answer
        };
        let mut record = match python.run_test(handle, &how, &cancel, &mut run_script) {
            Ok(Some(record)) => record,
            Ok(None) if self.cancel.is_cancelled() => test.record(Code::Skipped, ""),
            Ok(None) => match parts.last().filter(|part| part.record.code == Code::Timeout) {
                Some(part) => test.record(Code::Timeout, &part.record.output),
                None => test.record(Code::Timeout, explain::timeout_message(self.time_limit(test))),
            },
            Err(cause) => test.record(Code::Unresolved, cause.to_string()),
        };
        record.usage.helpers.extend(test.config.needs_python.clone().map(Helper::Python));
        parts.into_iter().for_each(|part| part.add_to(&mut record));
        record
    }

    fn run_handed_back(&self, test: &Test, script: HandedBack, cancel: &Cancel) -> Result<Part, Refusal> {
        let HandedBack { commands, scratch_stem, environment, bash, pipefail, retries } = script;
        let environment = environment.into_iter().collect();
        let config = Config { environment, bash, pipefail, retries: Some(retries), ..Config::clone(&test.config) };
        let test = Test {
            suite: test.suite.clone(),
            config: Arc::new(config),
            path: test.path.clone(),
            group: None,
            python: None,
        };
        // A format may make up a test that has no file.
        let source = files::read_regular(&test.source()).unwrap_or_default();
        let prepared = Prepared::new(&test, source, Script::default(), scratch_stem)?;
        let commands = commands.into_iter().map(|(line, text)| Command { line, text }).collect();
        let run = self.run_commands(&prepared, &self.runnable(&prepared, commands)?, false, &|| cancel.clone())?;
        let is_commands_own = matches!(run.transcript.outcome, Outcome::Failed { .. }) && !run.is_objected;
        Ok(Part { is_final: run.record.code.is_failure() && !is_commands_own, record: self.record_of(run) })
    }
}

impl Part {
    /// Adds to the format's result the details that lit's result objects have no field for.
    fn add_to(self, whole: &mut Record) {
        let Self { record: part, is_final } = self;
        if is_final && !whole.code.is_failure() {
            (whole.code, whole.output) = (part.code, part.output.clone());
        }
        if part.code.is_failure() && whole.code.is_failure() {
            whole.colored_output = part.colored_output.map(|colored| whole.output.replace(&part.output, &colored));
            (whole.places, whole.evidence) = (part.places, part.evidence);
        }
        whole.attempts = part.attempts.or(whole.attempts);
        whole.validation.extend(part.validation);
        whole.usage.helpers.extend(part.usage.helpers);
        whole.usage.commands.extend(part.usage.commands);
    }
}
