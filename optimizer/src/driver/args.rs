//! `opt`'s command line: `-name`, `--name`, `-name=value` and `-name value`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use rir_tool::Flag;
use rir_transform::pass::Settings;

use super::trace::{Changes, Rules, Tracing};
use super::{Error, help};
use crate::passes;

#[derive(Default)]
pub struct CommandLine {
    /// `None` for standard input.
    pub input: Option<PathBuf>,
    /// `None` for standard output.
    pub output: Option<PathBuf>,
    pub text_output: bool,
    pub disable_output: bool,
    pub pipeline: String,
    pub triple: Option<String>,
    pub data_layout: Option<String>,
    pub cpu: Option<String>,
    pub features: Vec<String>,
    pub ignores_alias_metadata: bool,
    pub verify: bool,
    pub verify_each: bool,
    pub tracing: Tracing,
    /// The options of passes.
    pub options: Settings,
}

pub enum Request {
    Run(Box<CommandLine>),
    /// Print this and do nothing else.
    Show(String),
}

/// The options of the program itself. Those that end in `=` take a value.
const OWN: &[&str] = &[
    "S",
    "o=",
    "disable-output",
    "passes=",
    "p=",
    "mtriple=",
    "data-layout=",
    "mcpu=",
    "mattr=",
    "aa-pipeline=",
    "disable-verify",
    "verify-each",
    "print-changed",
    "print-before-all",
    "print-after-all",
    "print-rules",
    "print-passes",
    "help",
    "h",
    "version",
];

/// Options that make LLVM check itself or keep its analyses, and so cannot change the output.
const HARMLESS: &[&str] = &[
    "f",
    "earlycse-debug-hash",
    "simplifycfg-require-and-preserve-domtree",
    "verify-analysis-invalidation",
    "verify-assumption-cache",
    "verify-dom-info",
    "verify-loop-info",
    "verify-loop-lcssa",
    "verify-memoryssa",
    "verify-region-info",
    "verify-scev",
    "verify-scev-strict",
];

fn declared_options() -> impl Iterator<Item = &'static str> {
    OWN.iter().chain(HARMLESS).chain(passes::ALL.iter().flat_map(|pass| pass.options)).copied()
}

fn declaration(name: &str) -> Option<&'static str> {
    declared_options().find(|declared| declared.trim_end_matches('=') == name)
}

pub enum Word<'a> {
    File(&'a OsStr),
    Option { name: &'a str, value: Option<&'a OsStr> },
}

/// Splits a command line. An option that we know to take a value takes the next word if it has no `=`.
pub fn words(args: &[OsString]) -> impl Iterator<Item = Word<'_>> {
    let mut args = args.iter().skip(1).map(OsString::as_os_str);
    let mut only_files = false;
    std::iter::from_fn(move || {
        let mut arg = args.next()?;
        if !only_files && arg == "--" {
            (only_files, arg) = (true, args.next()?);
        }
        let Some(Flag { name, value }) = arg.to_str().and_then(Flag::of).filter(|_| !only_files) else {
            return Some(Word::File(arg));
        };
        let takes_value = || declaration(name).is_some_and(|declared| declared.ends_with('='));
        let value = value.map(OsStr::new).or_else(|| takes_value().then(|| args.next())?);
        Some(Word::Option { name, value })
    })
}

/// `None` for `-`, which is a standard stream.
pub fn file(name: &OsStr) -> Option<PathBuf> {
    (name != "-").then(|| name.into())
}

pub fn parse(args: &[OsString]) -> Result<Request, Error> {
    let mut line = CommandLine { verify: true, ..CommandLine::default() };
    let (mut files, mut old_style) = (Vec::new(), Vec::new());
    for word in words(args) {
        match word {
            Word::File(name) => files.push(name),
            Word::Option { name: "help" | "h", .. } => return Ok(Request::Show(help::usage())),
            Word::Option { name: "print-passes", .. } => return Ok(Request::Show(help::passes())),
            Word::Option { name: "version", .. } => return Ok(Request::Show(help::version())),
            Word::Option { name, value: None } if name == "verify" || passes::find(name).is_some() => {
                old_style.push(name)
            }
            Word::Option { name, value } => line.set(name, value)?,
        }
    }
    if let [first, second, ..] = files[..] {
        let (first, second) = (first.display(), second.display());
        return Err(Error::Ordinary(format!("error: only one input may be given, not '{first}' and '{second}'")));
    }
    line.input = files.first().and_then(|name| file(name));
    if let Some(first) = old_style.first() {
        if !line.pipeline.is_empty() {
            return Err(Error::Ordinary(format!("error: -{first} cannot be given together with -passes")));
        }
        line.pipeline = format!("module({})", old_style.join(","));
    }
    Ok(Request::Run(Box::new(line)))
}

impl CommandLine {
    fn set(&mut self, name: &str, raw: Option<&OsStr>) -> Result<(), Error> {
        let declared = declaration(name).ok_or_else(|| unknown(name))?;
        let invalid = |why: String| Error::Ordinary(format!("for the -{name} option: {why}"));
        if declared.ends_with('=') && raw.is_none() {
            return Err(invalid("requires a value!".to_owned()));
        }
        let value = raw.unwrap_or_default().to_string_lossy();
        let switch = || match &*value {
            "" | "1" | "true" | "True" | "TRUE" => Ok(true),
            "0" | "false" | "False" | "FALSE" => Ok(false),
            _ => Err(invalid(format!("'{value}' is invalid value for boolean argument! Try 0 or 1"))),
        };
        match name {
            "S" => self.text_output = switch()?,
            "o" => self.output = raw.and_then(file),
            "disable-output" => self.disable_output = switch()?,
            "passes" | "p" => self.pipeline = value.into_owned(),
            "mtriple" => self.triple = Some(value.into_owned()).filter(|triple| !triple.is_empty()),
            "data-layout" => self.data_layout = Some(value.into_owned()).filter(|layout| !layout.is_empty()),
            "mcpu" if value == "native" => return Err(Error::lacking("has no -mcpu=native")),
            "mcpu" => self.cpu = Some(value.into_owned()).filter(|cpu| !cpu.is_empty()),
            "mattr" => self.features.extend(value.split(',').filter(|it| !it.is_empty()).map(signed_feature)),
            "aa-pipeline" => match &*value {
                "default" | "basic-aa" => self.ignores_alias_metadata = value == "basic-aa",
                _ => return Err(Error::lacking(format_args!("has no -aa-pipeline={value}"))),
            },
            "disable-verify" => self.verify = !switch()?,
            "verify-each" => self.verify_each = switch()?,
            "print-before-all" => self.tracing.before = switch()?,
            "print-after-all" => self.tracing.after = switch()?,
            "print-changed" => {
                let changes = Changes::named(&value);
                self.tracing.changes =
                    Some(changes.ok_or_else(|| Error::lacking(format_args!("has no -{name}={value}")))?);
            }
            "print-rules" => {
                let rules = Rules::named(&value);
                self.tracing.rules = Some(rules.ok_or_else(|| invalid(format!("'{value}' is not 'count'")))?);
            }
            _ if declared.ends_with('=') => {
                let number =
                    value.parse().map_err(|_| invalid(format!("'{value}' value invalid for integer argument!")))?;
                self.options.set(declared, number);
            }
            _ => self.options.set(declared, switch()?.into()),
        }
        Ok(())
    }
}

fn signed_feature(feature: &str) -> String {
    let sign = if feature.starts_with(['+', '-']) { "" } else { "+" };
    format!("{sign}{}", feature.to_lowercase())
}

fn unknown(name: &str) -> Error {
    let known = declared_options().map(|declared| declared.trim_end_matches('=')).filter(|known| known.len() > 1);
    let nearest = rir_tool::nearest(name, known.chain(passes::ALL.iter().map(|pass| pass.name)));
    Error::unsupported(format_args!("has no option '-{name}'"), nearest.map(|nearest| format!("-{nearest}")))
}
