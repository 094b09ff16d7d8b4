//! FileCheck's flags, in LLVM's spellings: one dash or two, and a value after `=` or a space.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use rir_tool::{Flag, Host};

use super::words;
use crate::options::Options;
use crate::report::Format;
use crate::report::dump::{Filter, When};

/// A FileCheck command line, parsed but not run.
#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    /// The file with the directives.
    pub check_file: Option<PathBuf>,
    /// `--input-file`. `None`, like `-`, means standard input.
    pub input_file: Option<PathBuf>,
    /// The flags that decide the verdict.
    pub options: Options,
    pub(super) verbose: bool,
    pub(super) very_verbose: bool,
    pub(super) color: Option<bool>,
    pub(super) format: Option<Format>,
    pub(super) dump_when: Option<When>,
    pub(super) dump_filter: Option<Filter>,
    pub(super) dump_context: Option<usize>,
    /// The help or the version, if one was asked for.
    pub(super) information: Option<&'static str>,
}

/// What is wrong with a command line: a line for each error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(String);

/// What is wrong with the value of a flag, in LLVM's words.
#[derive(Debug, thiserror::Error)]
enum BadValue {
    #[error("requires a value!")]
    Missing,
    #[error("Cannot find option named '{0}'!")]
    Choice(BString),
    #[error("'{0}' value invalid for uint argument!")]
    Count(BString),
    #[error("'{0}' is invalid value for boolean argument! Try 0 or 1")]
    Boolean(BString),
}

#[derive(Clone, Copy)]
enum Action {
    Switch(fn(&mut CommandLine, bool)),
    /// Takes any value.
    Text(fn(&mut CommandLine, &[u8])),
    /// Takes only some values.
    Value(fn(&mut CommandLine, &[u8]) -> Result<(), BadValue>),
    Information(&'static str),
}

const HELP: Action = Action::Information(include_str!("help.txt"));
const VERSION: Action =
    Action::Information(concat!("rir-filecheck ", env!("CARGO_PKG_VERSION"), ", compatible with LLVM version 22\n"));
/// Flags that every LLVM tool has and that change nothing in FileCheck.
const IDLE_SWITCH: Action = Action::Switch(|_, _| {});
const IDLE_VALUE: Action = Action::Text(|_, _| {});

const FLAGS: &[(&str, Action)] = &[
    ("check-prefix", Action::Text(|to, value| to.options.prefixes.push(value.to_str_lossy().into()))),
    ("check-prefixes", Action::Text(|to, value| to.options.prefixes.extend(list(value)))),
    ("comment-prefixes", Action::Text(|to, value| to.options.comments.extend(list(value)))),
    ("implicit-check-not", Action::Text(|to, value| to.options.implicit_check_not.push(value.to_vec()))),
    ("input-file", Action::Text(|to, value| to.input_file = Some(value.to_path_lossy().into()))),
    ("strict-whitespace", Action::Switch(|to, on| to.options.strict_whitespace = on)),
    ("match-full-lines", Action::Switch(|to, on| to.options.match_full_lines = on)),
    ("ignore-case", Action::Switch(|to, on| to.options.ignore_case = on)),
    ("enable-var-scope", Action::Switch(|to, on| to.options.enable_var_scope = on)),
    ("allow-empty", Action::Switch(|to, on| to.options.allow_empty = on)),
    ("allow-unused-prefixes", Action::Switch(|to, on| to.options.allow_unused_prefixes = on)),
    ("allow-deprecated-dag-overlap", Action::Switch(|to, on| to.options.allow_dag_overlap = on)),
    ("v", Action::Switch(|to, on| to.verbose = on)),
    ("vv", Action::Switch(|to, on| to.very_verbose = on)),
    ("color", Action::Switch(|to, on| to.color = Some(on))),
    ("diagnostics", Action::Value(|to, value| choose(value, FORMATS).map(|format| to.format = format))),
    ("dump-input", Action::Value(|to, value| choose(value, WHENS).map(|when| to.dump_when = to.dump_when.max(when)))),
    (
        "dump-input-filter",
        Action::Value(|to, value| choose(value, FILTERS).map(|filter| to.dump_filter = to.dump_filter.max(filter))),
    ),
    (
        "dump-input-context",
        Action::Value(|to, value| count(value).map(|lines| to.dump_context = to.dump_context.max(Some(lines)))),
    ),
    ("h", HELP),
    ("help", HELP),
    ("help-hidden", HELP),
    ("help-list", HELP),
    ("help-list-hidden", HELP),
    ("version", VERSION),
    ("disable-symbolication", IDLE_SWITCH),
    ("sort-timers", IDLE_SWITCH),
    ("stats", IDLE_SWITCH),
    ("stats-json", IDLE_SWITCH),
    ("track-memory", IDLE_SWITCH),
    ("print-options", IDLE_SWITCH),
    ("print-all-options", IDLE_SWITCH),
    ("print-debug-counter", IDLE_SWITCH),
    ("print-debug-counter-queries", IDLE_SWITCH),
    ("debug-counter-break-on-last", IDLE_SWITCH),
    ("debug-counter", IDLE_VALUE),
    ("crash-diagnostics-dir", IDLE_VALUE),
    ("info-output-file", IDLE_VALUE),
    ("rng-seed", IDLE_VALUE),
];

const FORMATS: &[(&str, Format)] = &[("classic", Format::Classic), ("rich", Format::Rich)];
const WHENS: &[(&str, When)] =
    &[("help", When::Help), ("always", When::Always), ("fail", When::Fail), ("never", When::Never)];
const FILTERS: &[(&str, Filter)] = &[
    ("all", Filter::All),
    ("annotation-full", Filter::AnnotationFull),
    ("annotation", Filter::Annotation),
    ("error", Filter::Error),
];

fn list(value: &[u8]) -> impl Iterator<Item = String> {
    value.split_str(",").map(|item| item.to_str_lossy().into())
}

fn choose<T: Copy>(value: &[u8], choices: &[(&str, T)]) -> Result<Option<T>, BadValue> {
    let choice = choices.iter().find(|(name, _)| name.as_bytes() == value);
    choice.map(|(_, choice)| Some(*choice)).ok_or_else(|| BadValue::Choice(value.into()))
}

fn count(value: &[u8]) -> Result<usize, BadValue> {
    let text = value.to_str_lossy();
    let number = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16));
    number.map(|number| number as usize).map_err(|_| BadValue::Count(value.into()))
}

fn boolean(value: Option<&[u8]>) -> Result<bool, BadValue> {
    match value {
        None | Some(b"" | b"true" | b"TRUE" | b"True" | b"1") => Ok(true),
        Some(b"false" | b"FALSE" | b"False" | b"0") => Ok(false),
        Some(other) => Err(BadValue::Boolean(other.into())),
    }
}

impl CommandLine {
    /// Parses `args`, whose first word is the tool's name, after the host's `FILECHECK_OPTS`.
    /// The host's files are read only for `@file` arguments.
    pub fn parse(args: &[OsString], host: &dyn Host) -> Result<Self, UsageError> {
        let program = args.first().map_or("FileCheck".into(), |name| name.to_string_lossy());
        let tool = Path::new(&*program).file_name().unwrap_or_default().display();
        let words =
            words::expand(args.get(1..).unwrap_or_default(), host).map_err(|error| UsageError(error.to_string()))?;
        let mut words = words.iter().map(Vec::as_slice);
        let (mut command, mut errors, mut positional) = (Self::default(), Vec::new(), Vec::new());
        while let Some(word) = words.next() {
            match Flag::of_bytes(word) {
                None if word == b"--" => positional.extend(&mut words),
                None => positional.push(word),
                Some(flag) => match command.apply(&flag, &mut words) {
                    Some(Ok(())) => {}
                    Some(Err(error)) => {
                        let dashes = if flag.name.len() > 1 { "--" } else { "-" };
                        errors.push(format!("for the {dashes}{} option: {error}", flag.name.as_bstr()));
                    }
                    None => errors.extend(unknown(word, &flag, &program)),
                },
            }
            if command.information.is_some() {
                return Ok(command);
            }
        }
        if positional.len() > 1 {
            errors.push(format!(
                "Too many positional arguments specified!\n\
                 Can specify at most 1 positional arguments: See: {program} --help"
            ));
        }
        command.check_file = positional.first().filter(|name| !name.is_empty()).map(|name| name.to_path_lossy().into());
        let errors = errors.iter().map(|error| format!("{tool}: {error}")).reduce(|all, next| all + "\n" + &next);
        errors.map_or(Ok(command), |errors| Err(UsageError(errors)))
    }

    /// `None` if there is no such flag.
    fn apply<'w>(
        &mut self,
        flag: &Flag<'w, [u8]>,
        words: &mut impl Iterator<Item = &'w [u8]>,
    ) -> Option<Result<(), BadValue>> {
        let Flag { name, value } = *flag;
        let known = FLAGS.iter().find(|(known, _)| known.as_bytes() == name).map(|(_, action)| *action);
        let mut required = || value.or_else(|| words.next()).ok_or(BadValue::Missing);
        let mut result = Ok(());
        match (known, name, value) {
            (Some(Action::Switch(set)), ..) => result = boolean(value).map(|on| set(self, on)),
            (Some(Action::Text(set)), ..) => result = required().map(|value| set(self, value)),
            (Some(Action::Value(set)), ..) => result = required().and_then(|value| set(self, value)),
            (Some(Action::Information(text)), ..) => self.information = Some(text),
            (None, b"D", None) => result = Err(BadValue::Missing),
            (None, [b'D', variable @ ..], _) => {
                self.options.defines.push(bstr::join("=", [variable].into_iter().chain(value)))
            }
            // LLVM reads `-vvv` as `-v` three times.
            (None, [b'v', more @ ..], None) if more.iter().all(|&letter| letter == b'v') => self.verbose = true,
            (None, ..) => return None,
        }
        Some(result)
    }

    pub(super) fn verbosity(&self) -> u8 {
        if self.very_verbose { 2 } else { u8::from(self.verbose) }
    }
}

fn unknown(word: &[u8], flag: &Flag<'_, [u8]>, program: &str) -> impl Iterator<Item = String> {
    let complaint = format!("Unknown command line argument '{}'.  Try: '{program} --help'", word.as_bstr());
    let value = flag.value.map(|value| format!("={}", value.as_bstr())).unwrap_or_default();
    let nearest = rir_tool::nearest(&flag.name.to_str_lossy(), FLAGS.iter().map(|(name, _)| *name));
    std::iter::once(complaint).chain(nearest.map(|name| format!("Did you mean '--{name}{value}'?")))
}
