//! Reading the keywords of a test: RUN, DEFINE, REDEFINE, REQUIRES, UNSUPPORTED, XFAIL, ALLOW_RETRIES and END.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Features, ScriptError};

/// A keyword counts anywhere in a line, whatever comes before it.
static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"RUN:|REDEFINE:|DEFINE:|REQUIRES:|UNSUPPORTED:|XFAIL:|ALLOW_RETRIES:|END\.").expect("a valid regex")
});

/// What the keywords of one test say, with continued lines joined.
#[derive(Debug, Default)]
pub struct Script {
    pub(super) steps: Vec<Step>,
    pub requires: Vec<Condition>,
    pub unsupported: Vec<Condition>,
    pub xfail: Vec<Condition>,
    pub retries: Option<u32>,
}

/// A directive whose order matters.
#[derive(Debug)]
pub(super) struct Step {
    pub kind: StepKind,
    pub line: usize,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StepKind {
    Run,
    Define,
    Redefine,
}

impl StepKind {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Run => "RUN:",
            Self::Define => "DEFINE:",
            Self::Redefine => "REDEFINE:",
        }
    }
}

/// One boolean expression of a comma-separated list.
#[derive(Debug)]
pub struct Condition {
    pub line: usize,
    pub expression: String,
}

impl Condition {
    /// The expressions among `conditions` whose value is `wanted`.
    pub fn those<'a>(conditions: &'a [Self], features: &Features, wanted: bool) -> Result<Vec<&'a str>, ScriptError> {
        let mut found = Vec::new();
        for Self { line, expression } in conditions {
            if features.evaluate(expression).map_err(|cause| ScriptError::at(*line, cause.to_string()))? == wanted {
                found.push(expression.as_str());
            }
        }
        Ok(found)
    }
}

impl Script {
    /// Whether the two say the same, on whichever lines.
    pub fn is_same_as(&self, other: &Self) -> bool {
        fn texts(script: &Script) -> impl Iterator<Item = &str> {
            let conditions = [&script.requires, &script.unsupported, &script.xfail].into_iter().flatten();
            script.steps.iter().map(|step| step.text.as_str()).chain(conditions.map(|it| it.expression.as_str()))
        }
        self.retries == other.retries && texts(self).eq(texts(other))
    }

    pub fn parse(source: &[u8]) -> Result<Self, ScriptError> {
        let mut script = Self::default();
        let (mut at, mut line) = (0, 1);
        while let Some(keyword) = KEYWORD.find_at(source, at) {
            line += memchr::memchr_iter(b'\n', &source[at..keyword.start()]).count();
            at = memchr::memchr(b'\n', &source[keyword.end()..]).map_or(source.len(), |end| keyword.end() + end);
            let text = str::from_utf8(&source[keyword.end()..at])
                .map_err(|_| ScriptError::at(line, "this directive is not valid UTF-8"))?
                .trim_end();
            if line == 1 && at == source.len() && text.contains('\r') {
                return Err(ScriptError::at(
                    line,
                    "the lines of this file end in a bare CR, and must end in LF or CRLF",
                ));
            }
            match keyword.as_bytes() {
                b"RUN:" => script.add_step(StepKind::Run, line, text)?,
                b"DEFINE:" => script.add_step(StepKind::Define, line, text)?,
                b"REDEFINE:" => script.add_step(StepKind::Redefine, line, text)?,
                b"REQUIRES:" => add_conditions(&mut script.requires, line, text),
                b"UNSUPPORTED:" => add_conditions(&mut script.unsupported, line, text),
                b"XFAIL:" => add_conditions(&mut script.xfail, line, text),
                b"ALLOW_RETRIES:" => script.allow_retries(line, text)?,
                _ if text.is_empty() => break,
                _ => {}
            }
        }
        script.check_complete()?;
        Ok(script)
    }

    pub fn has_commands(&self) -> bool {
        self.steps.iter().any(|step| step.kind == StepKind::Run)
    }

    pub fn has_conditionals(&self) -> bool {
        self.steps.iter().any(|step| step.text.contains("%if "))
    }

    /// Whether an XFAIL line holds.
    pub fn expects_failure(&self, features: &Features) -> Result<bool, ScriptError> {
        let mut expected = false;
        for condition in &self.xfail {
            let conditions = std::slice::from_ref(condition);
            expected |= condition.expression == "*" || !Condition::those(conditions, features, true)?.is_empty();
        }
        Ok(expected)
    }

    fn add_step(&mut self, kind: StepKind, line: usize, text: &str) -> Result<(), ScriptError> {
        let text = with_line_numbers(text, line);
        let Some(open) = self.steps.last_mut().filter(|last| last.kind == kind && last.text.ends_with('\\')) else {
            self.steps.push(Step { kind, line, text: text.into_owned() });
            return Ok(());
        };
        open.text.pop();
        if kind == StepKind::Run {
            open.text.push_str(&text);
        } else if text.is_empty() {
            return Err(ScriptError::at(line, "Substitution's continuation is empty"));
        } else {
            open.text.truncate(open.text.trim_end().len());
            open.text.extend([" ", text.trim_start()]);
        }
        Ok(())
    }

    fn allow_retries(&mut self, line: usize, text: &str) -> Result<(), ScriptError> {
        let text = text.trim_start();
        let count =
            text.parse().map_err(|_| ScriptError::at(line, format!("ALLOW_RETRIES: takes a count, not '{text}'")))?;
        match self.retries.replace(count) {
            Some(_) => Err(ScriptError::at(line, "Test has more than one ALLOW_RETRIES lines")),
            None => Ok(()),
        }
    }

    fn check_complete(&self) -> Result<(), ScriptError> {
        let steps = self.steps.iter().map(|step| (step.kind.keyword(), step.line, &step.text));
        let lists = [("REQUIRES:", &self.requires), ("UNSUPPORTED:", &self.unsupported), ("XFAIL:", &self.xfail)];
        let conditions = lists
            .into_iter()
            .filter_map(|(keyword, list)| list.last().map(|last| (keyword, last.line, &last.expression)));
        if let Some((keyword, line, _)) = steps.chain(conditions).find(|(.., text)| text.ends_with('\\')) {
            return Err(ScriptError::at(line, format!("Test has unterminated '{keyword}' directive (with '\\')")));
        }
        self.steps.iter().filter(|step| step.kind != StepKind::Run).try_for_each(|step| step.definition().map(drop))
    }
}

impl Step {
    /// The name and value of a DEFINE or REDEFINE.
    pub fn definition(&self) -> Result<(&str, &str), ScriptError> {
        let missing = || ScriptError::at(self.line, "Substitution's definition does not contain '='");
        let (name, value) = self.text.split_once('=').ok_or_else(missing)?;
        let name = name.trim();
        let inner = name.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
        let is_well_formed = inner.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && inner.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:".contains(&byte));
        if !is_well_formed {
            let rule = "write %{name}, with a letter or '_' and then letters, digits, '-', '_' or ':'";
            return Err(ScriptError::at(self.line, format!("Substitution name '{name}' is malformed: {rule}")));
        }
        Ok((name, value.trim()))
    }
}

fn add_conditions(list: &mut Vec<Condition>, line: usize, text: &str) {
    let mut expressions = text.split(',').map(str::trim).filter(|expression| !expression.is_empty());
    if let Some(open) = list.last_mut().filter(|last| last.expression.ends_with('\\'))
        && let Some(continuation) = expressions.next()
    {
        open.expression.pop();
        open.expression.push_str(continuation);
    }
    list.extend(expressions.map(|expression| Condition { line, expression: expression.to_owned() }));
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn with_line_numbers(text: &str, line: usize) -> Cow<'_, str> {
    const OPEN: &str = "%(line";
    if !text.contains(OPEN) {
        return Cow::Borrowed(text);
    }
    let mut pieces = text.split(OPEN);
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once(')').and_then(|(offset, rest)| Some((line_offset(offset)?, rest))) {
            Some((offset, rest)) => result.extend([&(line as i128 + offset).to_string(), rest]),
            None => result.extend([OPEN, piece]),
        }
    }
    Cow::Owned(result)
}

fn line_offset(text: &str) -> Option<i128> {
    if text.is_empty() {
        return Some(0);
    }
    let (sign, digits) = text.trim_start_matches(' ').split_at_checked(1)?;
    let amount = i128::from(digits.trim_start_matches(' ').parse::<u64>().ok()?);
    match sign {
        "+" => Some(amount),
        "-" => Some(-amount),
        _ => None,
    }
}
