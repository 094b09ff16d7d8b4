//! The user's regular expressions, compiled, and what each flag does with them.

use std::borrow::Cow;

use regex::{NoExpand, Regex};

use crate::Refusal;
use crate::options::{FilterKind, Options};
use crate::syntax::split_digits;

pub struct Patterns {
    filters: Vec<(FilterKind, Regex)>,
    replaced_values: Vec<Regex>,
    checked_globals: Vec<Regex>,
    hex_globals: Vec<Regex>,
    checked_functions: Vec<Regex>,
}

impl Patterns {
    pub fn compile(options: &Options) -> Result<Self, Refusal> {
        let all = |patterns: &[String], before: &str, after: &str| -> Result<Vec<Regex>, Refusal> {
            patterns.iter().map(|pattern| compile(pattern, before, after)).collect()
        };
        let filters = options.filters.iter().map(|filter| Ok((filter.kind, compile(&filter.pattern, "", "")?)));
        Ok(Self {
            filters: filters.collect::<Result<_, Refusal>>()?,
            replaced_values: all(&options.replace_value_regex, "", "")?,
            checked_globals: all(&options.global_value_regex, "^[@!]", " = ")?,
            checked_functions: all(&options.functions, "", "")?,
            hex_globals: all(&options.global_hex_value_regex, "^@", " = ")?,
        })
    }

    /// The lines of a body that the filters let through. The first filter that matches a line decides.
    pub fn filter<'a>(&self, body: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
        let keep_unmatched = self.filters.iter().all(|(kind, _)| *kind != FilterKind::Keep);
        let mut ended = false;
        body.filter(move |line| {
            if ended {
                return false;
            }
            let mut kinds = self.filters.iter().filter(|(_, regex)| regex.is_match(line)).map(|(kind, _)| *kind);
            ended = kinds.clone().any(|kind| kind == FilterKind::DropRest);
            kinds.find(|kind| *kind != FilterKind::DropRest).map_or(keep_unmatched, |kind| kind == FilterKind::Keep)
        })
    }

    /// Applies `--replace-value-regex` to a function's name, where a pattern must match from the start.
    pub fn replace_in_name<'a>(&self, name: &'a str) -> Cow<'a, str> {
        self.replaced_values.iter().fold(Cow::Borrowed(name), |name, regex| match regex.find(&name) {
            Some(found) if found.start() == 0 => Cow::Owned(replace_values(regex, &name)),
            _ => name,
        })
    }

    pub fn replace_in_body(&self, body: String) -> String {
        self.replaced_values.iter().fold(body, |body, regex| replace_values(regex, &body))
    }

    /// Applies `--functions` to the name that a function has in the source.
    pub fn checks_function(&self, name: &str) -> bool {
        self.checked_functions.is_empty() || self.checked_functions.iter().any(|regex| regex.is_match(name))
    }

    pub fn checks_global(&self, definition: &str) -> bool {
        self.checked_globals.is_empty() || self.checked_globals.iter().any(|regex| regex.is_match(definition))
    }

    /// Applies `--global-hex-value-regex`: `i32 255` becomes `i32 [[#0xff]]`.
    pub fn with_hex_values<'a>(&self, definition: Cow<'a, str>) -> Cow<'a, str> {
        if !self.hex_globals.iter().any(|regex| regex.is_match(&definition)) {
            return definition;
        }
        let mut follows_type = false;
        let words = definition.split(' ').map(|word| {
            let (digits, rest) = split_digits(word);
            let value = digits.parse::<u128>().ok().filter(|_| follows_type);
            let last_part = word.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(word);
            follows_type = last_part.strip_prefix('i').is_some_and(crate::syntax::is_number);
            value.map_or(Cow::Borrowed(word), |value| Cow::Owned(format!("[[#{value:#x}]]{rest}")))
        });
        Cow::Owned(words.collect::<Vec<_>>().join(" "))
    }
}

fn compile(pattern: &str, before: &str, after: &str) -> Result<Regex, Refusal> {
    Regex::new(&format!("{before}{pattern}{after}")).map_err(|error| {
        let message = error.to_string();
        let cause = message.lines().last().unwrap_or("").trim_start_matches("error: ").into();
        Refusal::BadPattern { pattern: pattern.into(), cause }
    })
}

/// Replaces each match by `{{PATTERN}}`, with the pattern's groups spelled out as they matched.
fn replace_values(regex: &Regex, text: &str) -> String {
    if regex.captures_len() == 1 {
        return regex.replace_all(text, NoExpand(&format!("{{{{{regex}}}}}"))).into_owned();
    }
    let spelled_out = |captures: &regex::Captures| {
        let (mut result, mut rest) = (String::from("{{"), regex.as_str());
        for group in captures.iter().skip(1) {
            let Some((before, (_, after))) = rest.split_once('(').and_then(|(a, b)| Some((a, b.split_once(')')?)))
            else {
                break;
            };
            result += before;
            result += &regex::escape(group.map_or("", |group| group.as_str()));
            rest = after;
        }
        result + rest + "}}"
    };
    regex.replace_all(text, spelled_out).into_owned()
}
