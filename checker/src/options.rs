//! The options that decide a verdict.

use crate::text::is_word_byte;

/// How directives are read and matched. Each field is one of FileCheck's flags.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// `--check-prefixes`. Empty means `CHECK`.
    pub prefixes: Vec<String>,
    /// `--comment-prefixes`. Empty means `COM` and `RUN`.
    pub comments: Vec<String>,
    /// `-D`: each is `NAME=VALUE` or `#FORMAT,NAME=EXPRESSION`.
    pub defines: Vec<Vec<u8>>,
    /// `--implicit-check-not`: patterns that must not occur between any two matches.
    pub implicit_check_not: Vec<Vec<u8>>,
    /// `--strict-whitespace`: runs of spaces and tabs are not all alike.
    pub strict_whitespace: bool,
    /// `--match-full-lines`: a positive match must cover its line.
    pub match_full_lines: bool,
    /// `--ignore-case`.
    pub ignore_case: bool,
    /// `--enable-var-scope`: each label forgets the variables whose names do not start with `$`.
    pub enable_var_scope: bool,
    /// `--allow-empty`: the input may be empty.
    pub allow_empty: bool,
    /// `--allow-unused-prefixes`: a prefix may have no directive, if another has one.
    pub allow_unused_prefixes: bool,
    /// `--allow-deprecated-dag-overlap`: the matches of a `CHECK-DAG` group may overlap.
    pub allow_dag_overlap: bool,
}

/// Each starts with the kind of prefix: `check` or `comment`.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadPrefix {
    #[error("supplied {0} prefix must not be the empty string")]
    Empty(&'static str),
    #[error(
        "supplied {0} prefix must start with a letter and contain only alphanumeric characters, hyphens, and \
         underscores: '{1}'"
    )]
    Malformed(&'static str, String),
    #[error("supplied {0} prefix must be unique among check and comment prefixes: '{1}'")]
    Repeated(&'static str, String),
}

impl Options {
    /// The check prefixes in effect.
    pub fn check_prefixes(&self) -> Vec<&str> {
        given_or(&self.prefixes, &["CHECK"])
    }

    /// The comment prefixes in effect.
    pub fn comment_prefixes(&self) -> Vec<&str> {
        given_or(&self.comments, &["COM", "RUN"])
    }

    pub(crate) fn validate_prefixes(&self) -> Result<(), BadPrefix> {
        let mut taken = Vec::new();
        if self.prefixes.is_empty() {
            taken.extend(self.check_prefixes());
        }
        if self.comments.is_empty() {
            taken.extend(self.comment_prefixes());
        }
        for (kind, prefixes) in [("check", &self.prefixes), ("comment", &self.comments)] {
            for prefix in prefixes {
                if prefix.is_empty() {
                    return Err(BadPrefix::Empty(kind));
                } else if !prefix.bytes().all(is_word_byte) {
                    return Err(BadPrefix::Malformed(kind, prefix.clone()));
                } else if taken.contains(&prefix.as_str()) {
                    return Err(BadPrefix::Repeated(kind, prefix.clone()));
                }
                taken.push(prefix);
            }
        }
        Ok(())
    }
}

fn given_or<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(String::as_str).collect() }
}
