//! `%if CONDITION %{ ... %} %else %{ ... %}` in a command line.

use super::{Features, SubstitutionError};

const MAX_DEPTH: usize = 256;

/// `line` with each conditional replaced by the branch that `features` choose.
pub(super) fn resolve(line: &str, features: &Features) -> Result<String, SubstitutionError> {
    Resolver { rest: line, features }.text(0)
}

fn missing(brace: &'static str, keyword: &'static str) -> SubstitutionError {
    SubstitutionError::MissingBrace { brace, keyword }
}

struct Resolver<'a> {
    rest: &'a str,
    features: &'a Features,
}

impl Resolver<'_> {
    /// Resolves up to the end of the line or, inside a branch, up to its `%}`.
    fn text(&mut self, depth: usize) -> Result<String, SubstitutionError> {
        let mut result = String::new();
        while let Some(at) = self.rest.find('%') {
            result.push_str(&self.rest[..at]);
            self.rest = &self.rest[at..];
            if depth > 0 && self.rest.starts_with("%}") {
                return Ok(result);
            } else if self.eat("%if ") {
                result.push_str(&self.conditional(depth)?);
            } else {
                self.eat("%");
                result.push('%');
            }
        }
        result.push_str(std::mem::take(&mut self.rest));
        Ok(result)
    }

    fn conditional(&mut self, depth: usize) -> Result<String, SubstitutionError> {
        if depth == MAX_DEPTH {
            return Err(SubstitutionError::TooDeep(MAX_DEPTH));
        }
        let (condition, rest) = self.rest.split_once("%{").ok_or(missing("%{", "%if"))?;
        self.rest = rest;
        let when_true = self.branch("%if", depth)?;
        let mut when_false = String::new();
        if let Some(rest) = self.rest.trim_start().strip_prefix("%else") {
            self.rest = rest.trim_start().strip_prefix("%{").ok_or(missing("%{", "%else"))?;
            when_false = self.branch("%else", depth)?;
        }
        Ok(if self.features.evaluate(condition)? { when_true } else { when_false })
    }

    fn branch(&mut self, keyword: &'static str, depth: usize) -> Result<String, SubstitutionError> {
        let text = self.text(depth + 1)?;
        if self.eat("%}") { Ok(text) } else { Err(missing("%}", keyword)) }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}
