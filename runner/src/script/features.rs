//! A suite's features, and the boolean expressions of REQUIRES, UNSUPPORTED, XFAIL and `%if`.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::pattern::{Pattern, PatternError};

/// How deep parentheses and `!` may nest.
const MAX_DEPTH: usize = 256;

/// A malformed expression. The messages are lit's.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}\nin expression: '{expression}'")]
pub struct ExpressionError {
    expression: String,
    problem: Problem,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
enum Problem {
    #[error("couldn't parse text: '{0}'")]
    NoToken(String),
    #[error("expected: {what}\nhave: {have}")]
    Unexpected { what: &'static str, have: String },
    #[error("the expression nests more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

#[derive(Debug, Default)]
pub struct Features {
    names: BTreeSet<String>,
    /// Whether each `{{regex}}` term seen so far holds: many tests ask the same question.
    regex_terms: Mutex<FxHashMap<String, bool>>,
}

impl Clone for Features {
    fn clone(&self) -> Self {
        self.names().collect()
    }
}

impl<S: Into<String>> FromIterator<S> for Features {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        Self { names: names.into_iter().map(Into::into).collect(), regex_terms: Mutex::default() }
    }
}

impl Features {
    /// The features, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn evaluate(&self, expression: &str) -> Result<bool, ExpressionError> {
        let evaluate = || {
            let tokens = tokenize(expression)?;
            let mut parser = Parser { features: self, tokens: &tokens, depth: 0 };
            let value = parser.any()?;
            parser.tokens.first().map_or(Ok(value), |_| Err(parser.expected("<end of expression>")))
        };
        evaluate().map_err(|problem| ExpressionError { expression: expression.to_owned(), problem })
    }

    /// The feature names and patterns that `expression` mentions.
    pub fn terms(expression: &str) -> Vec<&str> {
        tokenize(expression).unwrap_or_default().into_iter().filter(|token| is_term(token)).collect()
    }

    fn holds(&self, term: &str) -> Result<bool, Problem> {
        if !term.contains("{{") {
            return Ok(term == "true" || self.names.contains(term));
        }
        let mut known = self.regex_terms.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&holds) = known.get(term) {
            return Ok(holds);
        }
        let pattern = Pattern::python(&term_regex(term)).checked()?;
        let mut holds = false;
        for name in self.names().chain(["true"]) {
            holds |= pattern.search(name)?;
        }
        known.insert(term.to_owned(), holds);
        Ok(holds)
    }
}

/// A regular expression for the whole names that `term` stands for.
fn term_regex(mut term: &str) -> String {
    let mut regex = String::from(r"\A");
    while let Some(length) = piece_length(term) {
        let (piece, rest) = term.split_at(length);
        match piece.strip_prefix("{{") {
            Some(inner) => regex.extend(["(?:", &inner[..inner.len() - 2], ")"]),
            None => regex.push_str(&regex::escape(piece)),
        }
        term = rest;
    }
    regex + r"\Z"
}

/// The length of the name or `{{regex}}` that `text` starts with.
fn piece_length(text: &str) -> Option<usize> {
    if text.starts_with("{{") {
        return memchr::memmem::find(text.as_bytes().get(3..)?, b"}}").map(|at| at + 5);
    }
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"-+=._".contains(byte)).count();
    (length > 0).then_some(length)
}

const OPERATORS: [&str; 5] = ["(", ")", "&&", "||", "!"];

fn is_term(token: &str) -> bool {
    !OPERATORS.contains(&token)
}

fn tokenize(expression: &str) -> Result<Vec<&str>, Problem> {
    let mut tokens = Vec::new();
    let mut rest = expression.trim_start();
    while !rest.is_empty() {
        let mut length = 0;
        while let Some(piece) = piece_length(&rest[length..]) {
            length += piece;
        }
        if length == 0 {
            let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator));
            length = operator.ok_or_else(|| Problem::NoToken(rest.to_owned()))?.len();
        }
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// Evaluates as it parses, without short cuts, so that a mistake is an error whatever the features.
struct Parser<'a> {
    features: &'a Features,
    tokens: &'a [&'a str],
    depth: usize,
}

impl Parser<'_> {
    fn any(&mut self) -> Result<bool, Problem> {
        let mut value = self.all()?;
        while self.eat("||") {
            value |= self.all()?;
        }
        Ok(value)
    }

    fn all(&mut self) -> Result<bool, Problem> {
        let mut value = self.operand()?;
        while self.eat("&&") {
            value &= self.operand()?;
        }
        Ok(value)
    }

    fn operand(&mut self) -> Result<bool, Problem> {
        if self.depth > MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        self.depth += 1;
        let value = if self.eat("!") {
            !self.operand()?
        } else if self.eat("(") {
            let value = self.any()?;
            if !self.eat(")") {
                return Err(self.expected("')'"));
            }
            value
        } else {
            let term = self.tokens.first().filter(|token| is_term(token));
            let term = term.ok_or_else(|| self.expected("'!', '(', '{{', or identifier"))?;
            self.tokens = &self.tokens[1..];
            self.features.holds(term)?
        };
        self.depth -= 1;
        Ok(value)
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.tokens.first() == Some(&token);
        self.tokens = &self.tokens[usize::from(is_next)..];
        is_next
    }

    fn expected(&self, what: &'static str) -> Problem {
        let have = self.tokens.first().map_or("<end of expression>".to_owned(), |token| format!("'{token}'"));
        Problem::Unexpected { what, have }
    }
}
