//! What an update gives back: the new text with warnings, or the reason why there is none.

use std::fmt;
use std::ops::Range;

use crate::{Dialect, FlagError, NEWEST_VERSION};

/// A test with fresh checks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Update {
    /// The whole file, with the line endings and byte order mark of the old one.
    pub text: String,
    pub dialect: Dialect,
    /// The functions whose checks are new, different or gone.
    pub changed_functions: Vec<String>,
    /// With `--function`: the numbers of the lines that hold its checks. All the others are as they were.
    pub renewed_lines: Option<Vec<Range<usize>>>,
    /// Checks are dropped because none can be generated in their place. If the old checks all still pass, the caller
    /// should keep them, and give this as the reason.
    pub loss: Option<Refusal>,
    /// Lines other than checks have new numbers, or new text.
    pub moves_lines: bool,
    /// The tool might print something else for the new text, or reject it, so the RUN lines must run on that too.
    pub needs_rerun: bool,
    /// How many check lines were removed from a file that no script had generated.
    pub hand_written_replaced: usize,
    pub warnings: Vec<Warning>,
}

/// Something that the user should know about a file that was updated all the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    /// The RUN lines at `lines` share `prefix` and disagree on `function`, and those at `unchecked` have no other
    /// prefix to check it under.
    Conflict { function: String, prefix: String, lines: Vec<usize>, unchecked: Vec<usize> },
    /// The RUN lines at `lines` share `prefix` and disagree on globals that are checked.
    GlobalsConflict { prefix: String, lines: Vec<usize> },
    /// No output was passed. Like the script's, the new text then has only its NOTE line and layout renewed.
    NoRunLines,
    /// The output of the RUN line at `line` has no function in it.
    NoFunctions { line: usize },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let list = |lines: &[usize]| lines.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Self::Conflict { function, prefix, lines, unchecked } => write!(
                f,
                "the RUN lines at lines {} share the prefix {prefix} and disagree on @{function}, which is left \
                 without checks for line(s) {}; give each a prefix of its own as well",
                list(lines),
                list(unchecked)
            ),
            Self::GlobalsConflict { prefix, lines } => write!(
                f,
                "the RUN lines at lines {} share the prefix {prefix} and may disagree on globals; the checks follow \
                 the last of them",
                list(lines)
            ),
            Self::NoRunLines => f.write_str("no RUN line pipes the tool's output into FileCheck"),
            Self::NoFunctions { line } => write!(f, "the RUN line at line {line} printed no function to check"),
        }
    }
}

/// Why a file is left as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    NotUtf8 {
        line: usize,
    },
    BadRecordedFlags {
        line: usize,
        error: FlagError,
    },
    BadPattern {
        pattern: String,
        cause: String,
    },
    UnknownVersion(u32),
    /// The NOTE line names this other script, and there is no `--force-update`.
    OtherScript(String),
    /// The first line says `NOTE: Do not autogenerate`.
    OptedOut,
    /// `--update-only` was given, and no script made the file.
    NotGenerated,
    NoDialect,
    /// The file has this dialect, `--dialect` names another, and there is no `--force-update`.
    OtherDialect(Dialect),
    /// The RUN line at `line` prints something else than another, and has no prefix that the other lacks.
    Disagreement {
        line: usize,
    },
    /// The survey for the RUN line at `line` printed something unexpected.
    BadSurvey {
        line: usize,
        cause: String,
    },
    /// The dialect's comments would not be comments in this test.
    OtherLanguage(Dialect),
    /// `--function` names this function, and it gets no checks.
    NoSuchFunction(String),
    /// The RUN line at `line` would be left without a check that can fail.
    RunUnchecked {
        line: usize,
    },
    /// The RUN line at `line` prints `function` and checks it, and would no longer check it.
    FunctionUnchecked {
        line: usize,
        function: String,
    },
}

impl Refusal {
    /// True where the file is sound but not ours to update; LLVM's script passes over such a file and exits 0.
    pub fn is_skip(&self) -> bool {
        matches!(self, Self::OtherScript(_) | Self::OtherDialect(_) | Self::OptedOut | Self::NotGenerated)
    }

    /// The RUN line at fault.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::RunUnchecked { line }
            | Self::Disagreement { line }
            | Self::BadSurvey { line, .. }
            | Self::FunctionUnchecked { line, .. } => Some(*line),
            _ => None,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotUtf8 { line } => write!(f, "line {line} is not valid UTF-8"),
            Self::BadRecordedFlags { line, error } => write!(f, "line {line}: UTC_ARGS: {error}"),
            Self::BadPattern { pattern, cause } => write!(f, "cannot use the regular expression '{pattern}': {cause}"),
            Self::UnknownVersion(version) => {
                write!(f, "format version {version} is newer than {NEWEST_VERSION}, the newest that rir-lit writes")
            }
            Self::OtherScript(script) => {
                write!(f, "its checks were generated by {script}; --force-update replaces them all the same")
            }
            Self::OptedOut => f.write_str("its first line says 'Do not autogenerate'"),
            Self::NotGenerated => f.write_str("its checks were not generated, and --update-only was given"),
            Self::OtherDialect(dialect) => {
                write!(f, "its checks are in the {} dialect; --force-update replaces them all the same", dialect.name())
            }
            Self::Disagreement { .. } => f.write_str(
                "this RUN line shares its prefixes with one that prints something else; give each one of its own as well",
            ),
            Self::BadSurvey { cause, .. } => write!(f, "cannot read where the compiler found the functions: {cause}"),
            Self::NoDialect => f.write_str("rir-lit cannot generate checks for this kind of test"),
            Self::OtherLanguage(dialect) => write!(f, "the {} dialect is not for this test's language", dialect.name()),
            Self::NoSuchFunction(name) => write!(f, "no checks can be generated for a function named '{name}'"),
            Self::RunUnchecked { .. } => f.write_str(
                "no checks can be generated from what this RUN line prints, so it would pass whatever it printed",
            ),
            Self::FunctionUnchecked { function, .. } => write!(
                f,
                "@{function} would lose its checks for this RUN line, which still prints it; where RUN lines \
                 disagree, give each a prefix of its own as well"
            ),
        }
    }
}

impl std::error::Error for Refusal {}
