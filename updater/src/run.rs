//! What the caller knows of a test's RUN lines: their commands before they run, and their output afterwards.

use rir_tool::Flag;

use crate::syntax::is_number;

/// One command of a pipeline that ends in FileCheck, with its substitutions done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stage {
    /// The program's file name.
    pub program: String,
    pub arguments: Vec<String>,
}

impl Stage {
    /// Whether the program is `name`, with or without a version as in `llc-22`.
    pub fn is(&self, name: &str) -> bool {
        let is_version = |rest: &str| rest.strip_prefix('-').is_some_and(is_number);
        self.program.strip_prefix(name).is_some_and(|rest| rest.is_empty() || is_version(rest))
    }

    /// The value of a flag, in any of the forms `-flag=value`, `--flag=value` and `-flag value`.
    pub(crate) fn value_of(&self, flag: &str) -> Option<&str> {
        self.arguments.iter().enumerate().find_map(|(at, word)| {
            let found = Flag::of(word).filter(|found| found.name == flag)?;
            found.value.or_else(|| self.arguments.get(at + 1).map(String::as_str))
        })
    }
}

/// A RUN line that calls FileCheck on the test, and that the dialect does not take. Its checks are kept.
#[derive(Clone, Debug, Default)]
pub struct PassedOver {
    /// Where the RUN line starts, counting from 1.
    pub line: usize,
    /// The commands in front of each FileCheck, as far as they are known.
    pub pipelines: Vec<Vec<Stage>>,
    pub prefixes: Vec<String>,
}

/// What a RUN line piped into FileCheck.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunOutput<'a> {
    /// Where the RUN line starts, counting from 1.
    pub line: usize,
    /// FileCheck's prefixes, in the order given.
    pub prefixes: &'a [String],
    /// The commands in front of FileCheck.
    pub pipeline: &'a [Stage],
    pub output: &'a [u8],
    /// What the command printed that [`TestFile::surveys`](crate::TestFile::surveys) asked for.
    pub survey: &'a [u8],
    /// Folders whose paths differ from machine to machine, such as those of `%s` and `%t`.
    pub folders: &'a [&'a str],
    /// FileCheck's `--match-full-lines`.
    pub matches_full_lines: bool,
    /// FileCheck's `--strict-whitespace`.
    pub has_strict_whitespace: bool,
}
