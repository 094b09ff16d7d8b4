//! Python's regular expressions, which configs, `--filter` and feature expressions are written in.
//!
//! A suite has hundreds of substitutions and a line matches a few. So each pattern knows a piece of
//! text that every match contains, and is compiled only when a line first holds that text.

use std::sync::OnceLock;

use fancy_regex::Regex;
use memchr::memmem::Finder;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatternError {
    #[error("invalid regular expression '{pattern}': {cause}")]
    Invalid { pattern: String, cause: String },
    /// The engine reached its limit on backtracking.
    #[error("cannot match the regular expression '{pattern}': {cause}")]
    TooCostly { pattern: String, cause: String },
}

#[derive(Debug)]
pub struct Pattern {
    source: String,
    /// Text that every match contains.
    needle: Finder<'static>,
    /// The pattern in fancy-regex's syntax, unless it is just the needle.
    translated: Option<String>,
    compiled: OnceLock<Result<Regex, PatternError>>,
}

impl Pattern {
    pub fn python(source: &str) -> Self {
        let translation = Translation::of(source);
        let translated = (!translation.is_literal).then_some(translation.regex);
        Self::new(source, &translation.needle, translated)
    }

    pub fn literal(text: &str) -> Self {
        Self::new(text, text, None)
    }

    /// `text`, where none of `endings` follows it.
    pub fn literal_not_before(text: &str, endings: &[&str]) -> Self {
        let endings: Vec<String> = endings.iter().map(|ending| regex::escape(ending)).collect();
        Self::new(text, text, Some(format!("{}(?!{})", regex::escape(text), endings.join("|"))))
    }

    fn new(source: &str, needle: &str, translated: Option<String>) -> Self {
        let needle = Finder::new(needle).into_owned();
        Self { source: source.to_owned(), needle, translated, compiled: OnceLock::new() }
    }

    /// The pattern as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The only text that the pattern matches, if it is that simple.
    pub(super) fn as_literal(&self) -> Option<&str> {
        self.translated.is_none().then(|| str::from_utf8(self.needle.needle()).ok()).flatten()
    }

    pub(super) fn may_match(&self, text: &str) -> bool {
        self.needle.find(text.as_bytes()).is_some()
    }

    pub(super) fn regex(&self) -> Result<&Regex, PatternError> {
        let compile = || {
            let escaped = || regex::escape(self.as_literal().unwrap_or_default());
            Regex::new(&self.translated.clone().unwrap_or_else(escaped))
                .map_err(|cause| PatternError::Invalid { pattern: self.source.clone(), cause: cause.to_string() })
        };
        self.compiled.get_or_init(compile).as_ref().map_err(PatternError::clone)
    }

    /// Fails if the pattern is malformed, which matching finds out only when it needs to.
    pub fn checked(self) -> Result<Self, PatternError> {
        self.regex()?;
        Ok(self)
    }

    /// Whether the pattern matches anywhere in `text`.
    pub fn search(&self, text: &str) -> Result<bool, PatternError> {
        Ok(self.may_match(text) && self.regex()?.is_match(text).map_err(|cause| self.gave_up(&cause))?)
    }

    pub(super) fn gave_up(&self, cause: &fancy_regex::Error) -> PatternError {
        PatternError::TooCostly { pattern: self.source.clone(), cause: cause.to_string() }
    }
}

/// One pass over a Python pattern that rewrites it and finds its longest mandatory text.
#[derive(Default)]
struct Translation {
    regex: String,
    needle: String,
    is_literal: bool,
    /// The literal characters just passed, outside any group.
    run: String,
    depth: usize,
    /// An alternative or a flag at the top level means that no text is mandatory.
    has_no_needle: bool,
}

impl Translation {
    fn of(source: &str) -> Self {
        let mut this = Self { is_literal: !source.is_empty(), ..Self::default() };
        let mut rest = source;
        while let Some(next) = rest.chars().next() {
            rest = this.step(next, &rest[next.len_utf8()..]);
        }
        this.end_run();
        if this.has_no_needle {
            this.needle.clear();
        }
        this
    }

    fn step<'a>(&mut self, next: char, rest: &'a str) -> &'a str {
        match next {
            '\\' => return self.escape(rest),
            '[' => return self.class(rest),
            '{' => match repetition(rest) {
                Some((bounds, rest)) => {
                    self.run.pop();
                    self.operator(&format!("{{{}{bounds}}}", if bounds.starts_with(',') { "0" } else { "" }));
                    return rest;
                }
                None => self.literal('{'),
            },
            '*' | '+' | '?' => {
                self.run.pop();
                self.operator(next.encode_utf8(&mut [0; 4]));
            }
            '(' => return self.open_group(rest),
            ')' => {
                self.depth = self.depth.saturating_sub(1);
                self.operator(")");
            }
            '|' => {
                self.has_no_needle |= self.depth == 0;
                self.operator("|");
            }
            '.' | '^' | '$' => self.operator(next.encode_utf8(&mut [0; 4])),
            _ => self.literal(next),
        }
        rest
    }

    fn open_group<'a>(&mut self, rest: &'a str) -> &'a str {
        let extension = rest.strip_prefix('?').unwrap_or_default();
        self.has_no_needle |= extension.starts_with(|c: char| c.is_ascii_lowercase());
        self.operator("(");
        self.depth += 1;
        rest
    }

    fn escape<'a>(&mut self, rest: &'a str) -> &'a str {
        let Some(escaped) = rest.chars().next() else {
            self.operator("\\");
            return rest;
        };
        // The digits of a character code or group number are not text to search for.
        let length = match escaped {
            'x' => 3,
            'u' => 5,
            'U' => 9,
            '0'..='9' => rest.bytes().take(2).take_while(u8::is_ascii_digit).count(),
            _ => escaped.len_utf8(),
        };
        let (sequence, rest) = rest.split_at_checked(length).unwrap_or((rest, ""));
        match escaped {
            'Z' => self.operator("\\z"),
            _ if escaped.is_ascii_alphanumeric() => self.operator(&format!("\\{sequence}")),
            _ => self.literal(escaped),
        }
        rest
    }

    /// Translates a character class. Python has no nested classes or set operators, so the characters that spell those
    /// in Rust are made literal.
    fn class<'a>(&mut self, rest: &'a str) -> &'a str {
        self.operator("[");
        let first = usize::from(rest.starts_with('^'));
        let mut chars = rest.char_indices();
        while let Some((at, next)) = chars.next() {
            match next {
                ']' if at > first => {
                    self.regex.push(']');
                    return &rest[at + 1..];
                }
                '\\' => match chars.next() {
                    Some((_, 'b')) => self.regex.push_str("\\x08"),
                    Some((_, letter)) if letter.is_ascii_alphanumeric() => self.regex.extend(['\\', letter]),
                    Some((_, plain)) => self.push_plain(plain),
                    None => {}
                },
                '[' | ']' | '&' | '~' => self.push_plain(next),
                '-' if at == first || rest[..at].ends_with('-') && !rest[..at].ends_with("\\-") => self.push_plain('-'),
                _ => self.regex.push(next),
            }
        }
        ""
    }

    fn literal(&mut self, plain: char) {
        if self.depth == 0 {
            self.run.push(plain);
        }
        self.push_plain(plain);
    }

    fn push_plain(&mut self, plain: char) {
        if "\\.+*?()|[]{}^$&~-".contains(plain) {
            self.regex.push('\\');
        }
        self.regex.push(plain);
    }

    fn operator(&mut self, text: &str) {
        self.is_literal = false;
        self.end_run();
        self.regex.push_str(text);
    }

    fn end_run(&mut self) {
        if self.run.len() > self.needle.len() {
            std::mem::swap(&mut self.run, &mut self.needle);
        }
        self.run.clear();
    }
}

/// The `m,n` of a counted repetition, and what follows its brace. Any other `{` is plain text.
fn repetition(after_brace: &str) -> Option<(&str, &str)> {
    let (bounds, rest) = after_brace.split_once('}')?;
    let (min, max) = bounds.split_once(',').unwrap_or((bounds, ""));
    let is_count = !bounds.is_empty() && min.bytes().chain(max.bytes()).all(|byte| byte.is_ascii_digit());
    is_count.then_some((bounds, rest))
}
