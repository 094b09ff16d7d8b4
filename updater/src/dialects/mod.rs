//! The kinds of test whose checks can be generated.
//!
//! A dialect is one implementation of [`Rules`], in a file of its own, and one variant of [`Dialect`]. It says which
//! RUN lines it has checks for, cuts their output into functions, and writes the checks among the lines of the test.
//! The rest is shared: the NOTE line, flags, the choice of prefixes, `--function`, and the guards against loss.

mod analysis;
mod asm;
mod c;
mod ir;
mod mca;
mod mir;
mod mlir;
mod text;

use crate::options::Record;
use crate::output::{Function, Module};
use crate::reading::Reading;
use crate::writer::Writer;
use crate::{Dialect, Options, Refusal, RunOutput, Stage, TestFile};

/// What differs between dialects.
pub(crate) trait Rules: Sync {
    /// What starts a comment in `test`, or `None` if the dialect is not for its language.
    fn comment<'a>(&self, test: &TestFile<'a>) -> Option<&'a str>;

    /// Whether it has checks for what these commands pipe into FileCheck.
    fn takes(&self, pipeline: &[Stage], options: &Options) -> bool;

    /// Whether the last command must read the test from standard input, so that no check holds the test's path.
    fn feeds_on_stdin(&self) -> bool {
        false
    }

    /// The flags that a later update needs, each after a space.
    fn recorded_flags(&self, options: &Options) -> String;

    /// See [`TestFile::surveys`].
    fn surveys(&self, _test: &TestFile<'_>, _runs: &[RunOutput<'_>]) -> Vec<(usize, Vec<String>)> {
        Vec::new()
    }

    /// Cuts an output into functions, and takes out of them what should not be checked.
    fn read<'a>(&self, reading: Reading<'a>) -> Result<Module<'a>, Refusal>;

    /// The function whose checks would hold for both, if there is one.
    fn reconcile<'a>(&self, a: &'a Function<'a>, b: &'a Function<'a>, _: &Options) -> Option<&'a Function<'a>> {
        (a == b).then_some(b)
    }

    /// The name of the function in the pattern of one of its `-LABEL` checks.
    fn labelled<'a>(&self, pattern: &'a str) -> Option<&'a str>;

    /// Goes through the test's lines, dropping old checks and writing new ones where they belong.
    fn write(&self, writer: &mut Writer<'_>) -> Result<(), Refusal>;
}

impl Dialect {
    pub(crate) fn rules(self) -> &'static dyn Rules {
        match self {
            Self::C => &c::C,
            Self::Ir => &ir::Ir,
            Self::Analysis => &analysis::Analysis,
            Self::Asm => &asm::Asm,
            Self::Mir => &mir::Mir,
            Self::Mca => &mca::Mca,
            Self::Mlir => &mlir::Mlir,
            Self::Text => &text::Text,
        }
    }

    /// Whether the last command before FileCheck must get the test on standard input, not as an argument.
    pub fn feeds_on_stdin(self) -> bool {
        self.rules().feeds_on_stdin()
    }

    /// Whether it has checks for what these commands pipe into FileCheck.
    pub fn takes(self, pipeline: &[Stage], options: &Options) -> bool {
        self.rules().takes(pipeline, options)
    }

    /// The first that is for the test's language and takes one of its pipelines, or else is just for its language:
    /// LLVM's scripts mark a file as theirs even if it gets no checks.
    pub(crate) fn of_new_file(test: &TestFile<'_>, pipelines: &[Vec<Stage>]) -> Option<Self> {
        let mut fitting = Self::all().filter(|dialect| dialect.rules().comment(test).is_some());
        // `--tool llc` asks for assembly, though the IR dialect would take any tool.
        let mut options = test.options().clone();
        options.tool.take_if(|tool| tool == "llc");
        let takes_any = |dialect: &Self| pipelines.iter().any(|pipeline| dialect.takes(pipeline, &options));
        fitting.clone().find(takes_any).or_else(|| fitting.next().filter(|first| first.has_script()))
    }

    /// The same commands can print IR or an analysis, so for a new file only their output tells which.
    pub(crate) fn refined_by(self, runs: &[RunOutput<'_>]) -> Self {
        let is_analysis = self == Self::Ir && !runs.is_empty() && runs.iter().all(analysis::is_printed_by);
        if is_analysis { Self::Analysis } else { self }
    }
}

/// Whether the last command is the one that `--tool` names, or else `default`.
fn ends_in_tool(pipeline: &[Stage], options: &Options, default: &str) -> bool {
    pipeline.last().is_some_and(|stage| stage.is(options.tool.as_deref().unwrap_or(default)))
}

/// The flags of a dialect that is rir-lit's own, and so has no versions.
fn recorded_scrubbing(options: &Options) -> String {
    Record::new(options).filters().list("--replace-value-regex", &options.replace_value_regex).text
}
