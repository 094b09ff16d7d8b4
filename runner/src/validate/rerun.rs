//! Running a test's `opt` once more, on input of ours.

use std::cell::RefCell;

use rir_shell::{Call, Dispatch, HardFailure, Hook, Launcher, Line, Outcome, Session, quote};
use rir_tool::{Cancel, Invocation};
use rir_validator::pipeline::{Error, Optimizer};

use super::OptRun;
use super::obstacle::Obstacle;
use super::pipeline::Filter;

/// The setting of `run`, in which to run another command line of the same program.
pub(super) struct Rerun<'a> {
    pub launcher: &'a Launcher,
    pub tools: &'a dyn Hook,
    pub run: &'a OptRun,
    pub filter: &'a Filter,
    pub cancel: &'a Cancel,
}

impl Optimizer for Rerun<'_> {
    fn output(&self, flags: &[String], input: &[u8]) -> Result<Vec<u8>, Error> {
        self.filter(&self.filter.words(flags), input).map_err(|cause| Error::Program(cause.to_string()))
    }

    fn log(&self, flags: &[String], input: &[u8], log: &mut dyn std::io::Write) -> Result<(), Error> {
        // A test's module is small, so its log need not be streamed.
        let text =
            self.pipe(&self.filter.words(flags), "2>&1", input).map_err(|cause| Error::Program(cause.to_string()))?;
        log.write_all(&text).map_err(|cause| Error::Program(cause.to_string()))
    }
}

impl Rerun<'_> {
    /// What `words` print when they are fed `input`.
    pub fn filter(&self, words: &[String], input: &[u8]) -> Result<Vec<u8>, Obstacle> {
        self.pipe(words, "", input)
    }

    fn pipe(&self, words: &[String], redirection: &str, input: &[u8]) -> Result<Vec<u8>, Obstacle> {
        let ends = Ends { tools: self.tools, input, output: RefCell::default() };
        let mut session = Session::new(self.launcher, &self.run.dir, self.run.env.clone());
        session.hook = Some(&ends);
        session.cancel = self.cancel.clone();
        let words: Vec<_> = words.iter().map(|word| quote(word)).collect();
        let text = format!("input | {} {redirection} | output", words.join(" "));
        match session.run(&[Line { number: self.run.line, text: &text }]).outcome {
            Outcome::Passed => Ok(ends.output.take()),
            _ => Err(Obstacle::SecondRun(words.join(" "))),
        }
    }
}

/// Stands for the first and the last command of a pipeline of three.
struct Ends<'a> {
    tools: &'a dyn Hook,
    input: &'a [u8],
    output: RefCell<Vec<u8>>,
}

impl Hook for Ends<'_> {
    fn dispatch<'h>(&'h self, call: &Call<'_>) -> Dispatch<'h> {
        let failed = |cause: std::io::Error| HardFailure(cause.to_string());
        match call.position {
            0 => Dispatch::in_process(move |own: Invocation<'_>| {
                own.stdout.write_all(self.input).map(|()| 0).map_err(failed)
            }),
            1 => self.tools.dispatch(call),
            _ => Dispatch::in_process(move |own: Invocation<'_>| {
                own.stdin.read_to_end(&mut self.output.borrow_mut()).map(|_| 0).map_err(failed)
            }),
        }
    }
}
