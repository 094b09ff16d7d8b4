//! How the caller takes over single commands.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use rir_tool::Invocation;

use crate::Environment;
use crate::syntax::Pipeline;

/// Decides how each command of a test runs.
///
/// It is asked about all the commands of a pipeline, from left to right, before any of them
/// starts. It is not asked about the shell's builtins, nor when a real bash runs the script. Tools and
/// observers are called on the session's thread.
pub trait Hook {
    fn dispatch<'h>(&'h self, call: &Call<'_>) -> Dispatch<'h>;
}

/// A command that is about to run, with `env` and `not` peeled off and globs expanded.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The number of the [`Line`](crate::Line) that it is on.
    pub line: usize,
    /// Never empty.
    pub args: &'a [OsString],
    pub dir: &'a Path,
    pub env: &'a Environment,
    /// The pipeline as written, in which this is `pipeline.commands[position]`.
    pub pipeline: &'a Pipeline,
    pub position: usize,
    pub stdin: &'a Stream,
    pub stdout: &'a Stream,
    /// After `2>&1` this equals `stdout`.
    pub stderr: &'a Stream,
    /// Under `not`, `not --crash` or `!`.
    pub negated: bool,
}

impl Call<'_> {
    /// The program's name without its folder.
    pub fn name(&self) -> &OsStr {
        Path::new(&self.args[0]).file_name().unwrap_or_default()
    }
}

/// What one of a command's standard streams is connected to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Nothing in the RUN line: input is empty, and output goes to the transcript.
    Default,
    /// The neighbouring command.
    Pipe,
    /// A redirection, resolved against the shell's folder.
    File(PathBuf),
}

/// A hook's answer. The default runs the command as if there were no hook.
#[derive(Default)]
pub struct Dispatch<'h> {
    pub action: Action<'h>,
    /// Called when the command has ended, unless the test was stopped first.
    pub observer: Option<Observer<'h>>,
}

impl<'h> Dispatch<'h> {
    pub fn program(path: impl Into<PathBuf>) -> Self {
        Self { action: Action::Program(path.into()), observer: None }
    }

    pub fn in_process(tool: impl FnOnce(Invocation<'_>) -> Result<i32, HardFailure> + 'h) -> Self {
        Self { action: Action::InProcess(Box::new(tool)), observer: None }
    }

    pub fn observed(self, observer: impl FnOnce(Observed) + 'h) -> Self {
        Self { observer: Some(Box::new(observer)), ..self }
    }
}

#[derive(Default)]
pub enum Action<'h> {
    /// Spawn the command, or run the shell's own `count` or `split-file`.
    #[default]
    Usual,
    /// Spawn this program in place of the first word. A bare name is looked up in `PATH`.
    Program(PathBuf),
    InProcess(Tool<'h>),
}

/// An in-process command, which returns its exit status. A panic counts as a [`HardFailure`].
pub type Tool<'h> = Box<dyn FnOnce(Invocation<'_>) -> Result<i32, HardFailure> + 'h>;

pub type Observer<'h> = Box<dyn FnOnce(Observed) + 'h>;

/// A failure that ends the test whatever `not`, `||` or `pipefail` say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HardFailure(pub String);

/// What went into and came out of a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observed {
    /// `None` if longer than [`Self::LIMIT`]. Of an in-process tool's input, only what it read.
    pub stdin: Option<Vec<u8>>,
    /// `None` if longer than [`Self::LIMIT`]. After `2>&1`, a spawned program's stderr is mixed in.
    pub stdout: Option<Vec<u8>>,
    /// The command's own status, before any `not`.
    pub status: i32,
}

impl Observed {
    pub const LIMIT: usize = 64 << 20;
}
