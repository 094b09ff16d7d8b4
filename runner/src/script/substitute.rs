//! Applying a suite's and a test's substitutions to its RUN lines, in lit's order.
//!
//! Each line first has its `%if`s resolved. Then the substitutions are applied one after another, each to the result of
//! the one before, and the paths such as `%s` last. With a recursion limit that is repeated until the line stays the
//! same. A DEFINE or REDEFINE changes the list for the lines below it.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use fancy_regex::Captures;
use serde::Deserialize;

use super::keywords::{Step, StepKind};
use super::{Features, Pattern, Script, ScriptError, SubstitutionError, TestPaths, conditional};

/// Stands for `%%` while substitutions are applied.
const HIDDEN_PERCENT: &str = "\u{1}";
/// lit substitutes in a command with a label before it, so `^` never matches at its first word.
const LABEL: &str = "\u{2} ";
/// The longest command line, in bytes. Only substitutions that multiply each other get there.
const MAX_LINE: usize = 16 << 20;
/// The most that all lines of a test may come to, with each round of a recursive substitution counted.
const MAX_SCRIPT: usize = 128 << 20;

#[derive(Clone, Debug)]
pub struct Substitution {
    pub pattern: Arc<Pattern>,
    pub replacement: Replacement,
}

#[derive(Clone, Debug, Deserialize)]
pub enum Replacement {
    Text(String),
    /// `\1` and `\g<name>` in it are groups, as with `SubstituteCaptures`.
    Template(String),
    /// How Python shows a value that is no string. It is an error for the lines that would use it.
    Invalid(String),
}

impl fmt::Display for Replacement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Text(text) | Self::Template(text) | Self::Invalid(text)) = self;
        f.write_str(text)
    }
}

impl Substitution {
    /// Replaces each occurrence of the plain text `name`.
    pub fn literal(name: &str, replacement: &str) -> Self {
        Self { pattern: Arc::new(Pattern::literal(name)), replacement: Replacement::Text(replacement.to_owned()) }
    }

    /// The changed line, or `None` if the pattern cannot be in it.
    fn apply(&self, line: &str) -> Result<Option<String>, SubstitutionError> {
        if !self.pattern.may_match(line) {
            return Ok(None);
        }
        let mut result = String::with_capacity(2 * line.len());
        let mut copied = 0;
        let mut replace = |start: usize, end: usize, text: &str| {
            result.extend([&line[copied..start], text]);
            copied = end;
            if result.len() > MAX_LINE { Err(SubstitutionError::TooLong(MAX_LINE >> 20)) } else { Ok(()) }
        };
        if let (Some(literal), Replacement::Text(text)) = (self.pattern.as_literal(), &self.replacement) {
            for (at, _) in line.match_indices(literal) {
                replace(at, at + literal.len(), text)?;
            }
        } else {
            for groups in self.pattern.regex()?.captures_iter(line) {
                let groups = groups.map_err(|cause| self.pattern.gave_up(&cause))?;
                let whole = groups.get(0).map_or(0..0, |whole| whole.range());
                replace(whole.start, whole.end, &self.replacement_for(&groups)?)?;
            }
        }
        Ok(Some(result + &line[copied..]))
    }

    /// Follows the rules of Python's `re.sub` for backslashes.
    fn replacement_for(&self, groups: &Captures<'_, str>) -> Result<Cow<'_, str>, SubstitutionError> {
        let template = match &self.replacement {
            Replacement::Text(text) => return Ok(Cow::Borrowed(text)),
            Replacement::Template(template) => template,
            Replacement::Invalid(value) => {
                return Err(SubstitutionError::NoString {
                    pattern: self.pattern.source().to_owned(),
                    value: value.clone(),
                });
            }
        };
        let mut result = String::new();
        let mut rest = template.as_str();
        while let Some((plain, escaped)) = rest.split_once('\\') {
            result.push_str(plain);
            rest = self
                .push_escape(escaped, groups, &mut result)
                .ok_or_else(|| SubstitutionError::BadTemplate(template.clone()))?;
        }
        Ok(Cow::Owned(result + rest))
    }

    /// Appends the meaning of the escape that `text` starts with, and returns what follows it.
    fn push_escape<'a>(&self, text: &'a str, groups: &Captures<'_, str>, out: &mut String) -> Option<&'a str> {
        let digits = |limit: usize, radix: u32| text.chars().take(limit).take_while(|c| c.is_digit(radix)).count();
        let first = text.chars().next()?;
        if first == '0' || digits(3, 8) == 3 {
            let (code, rest) = text.split_at(digits(3, 8));
            out.push(char::from(u8::from_str_radix(code, 8).ok()?));
            return Some(rest);
        }
        let (group, rest) = match first {
            'g' => text.strip_prefix("g<")?.split_once('>')?,
            '1'..='9' => text.split_at(digits(2, 10)),
            _ if first.is_ascii_alphabetic() || first == '\\' => {
                out.push(char::from(b"\x07\x08\x0c\n\r\t\x0b\\"["abfnrtv\\".find(first)?]));
                return Some(&text[1..]);
            }
            _ => {
                out.push('\\');
                return Some(text);
            }
        };
        let named = || self.pattern.regex().ok()?.capture_names().position(|name| name == Some(group));
        let index = group.parse().ok().or_else(named).filter(|&index| index < groups.len())?;
        out.push_str(groups.get(index).map_or("", |text| text.as_str()));
        Some(rest)
    }
}

/// A command line that is ready for the shell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// The line of its RUN, or `None` for a preamble command of the suite.
    pub line: Option<usize>,
    pub text: String,
}

/// All that decides what a test's RUN lines turn into.
pub struct Expansion<'a> {
    pub substitutions: &'a [Substitution],
    pub features: &'a Features,
    /// How many more times substitutions are applied to their own results.
    pub recursion_limit: Option<usize>,
    pub preamble: &'a [String],
    pub paths: &'a TestPaths,
}

impl Expansion<'_> {
    pub fn commands(&self, script: &Script) -> Result<Vec<Command>, ScriptError> {
        let mut table = Cow::Borrowed(self.substitutions);
        let mut commands = Vec::with_capacity(script.steps.len());
        let room = &mut { MAX_SCRIPT };
        for text in self.preamble {
            commands.push(self.command(None, text, &table, room)?);
        }
        for step in &script.steps {
            match step.kind {
                StepKind::Run => commands.push(self.command(Some(step.line), &step.text, &table, room)?),
                StepKind::Define | StepKind::Redefine => self.define(step, table.to_mut())?,
            }
        }
        Ok(commands)
    }

    /// A new name goes first, so that its value may use every substitution defined before it.
    fn define(&self, step: &Step, table: &mut Vec<Substitution>) -> Result<(), ScriptError> {
        let (name, value) = step.definition()?;
        let holders: Vec<usize> = (0..table.len()).filter(|&at| table[at].pattern.source().contains(name)).collect();
        let is_built_in = self.paths.defines(name);
        let definition = Substitution::literal(name, value);
        let fault = match (step.kind, holders.as_slice(), is_built_in) {
            (StepKind::Define, [], false) => {
                table.insert(0, definition);
                return Ok(());
            }
            (StepKind::Define, ..) => format!("Substitution whose pattern contains '{name}' is already defined"),
            (_, [], true) => {
                table.push(definition);
                return Ok(());
            }
            (_, [], false) => format!("No substitution for '{name}' is defined"),
            (_, &[only], _) if table[only].pattern.source() == name => {
                table[only] = definition;
                return Ok(());
            }
            (_, &[only], _) => format!("'{name}' is only a part of the pattern '{}'", table[only].pattern.source()),
            _ => format!("Multiple substitutions whose patterns contain '{name}' are defined"),
        };
        Err(ScriptError::at(step.line, format!("{fault} before this '{}' directive", step.kind.keyword())))
    }

    fn command(
        &self,
        line: Option<usize>,
        text: &str,
        table: &[Substitution],
        room: &mut usize,
    ) -> Result<Command, ScriptError> {
        let expanded =
            self.settle(text, table, room).map_err(|cause| ScriptError { line, message: cause.to_string() })?;
        let expanded = expanded.trim_start_matches(LABEL.trim_end()).trim_start();
        Ok(Command { line, text: expanded.replace(HIDDEN_PERCENT, "%") })
    }

    fn settle(&self, text: &str, table: &[Substitution], room: &mut usize) -> Result<String, SubstitutionError> {
        let mut before = [LABEL, text].concat();
        let Some(limit) = self.recursion_limit else { return self.pass(before, table, room) };
        for _ in 0..=limit {
            let after = self.pass(before.clone(), table, room)?;
            if after == before {
                return Ok(after);
            }
            before = after;
        }
        Err(SubstitutionError::Endless { text: text.trim().to_owned(), limit })
    }

    fn pass(&self, line: String, table: &[Substitution], room: &mut usize) -> Result<String, SubstitutionError> {
        let mut line = hide_percents(line);
        if line.contains("%if ") {
            line = conditional::resolve(&line, self.features)?;
        }
        for substitution in table {
            if let Some(changed) = substitution.apply(&line)? {
                line = hide_percents(changed);
            }
        }
        let mut line = self.paths.expand(&line)?;
        line.truncate(line.trim_end().len());
        *room = room.checked_sub(line.len()).ok_or(SubstitutionError::TooMuch(MAX_SCRIPT >> 20))?;
        Ok(line)
    }
}

fn hide_percents(line: String) -> String {
    if line.contains("%%") { line.replace("%%", HIDDEN_PERCENT) } else { line }
}
