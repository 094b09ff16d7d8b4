//! Keeps FileCheck, and whatever else reads a test, from taking a tool's output for its own syntax.

use std::borrow::Cow;
use std::cell::OnceCell;

use regex::Regex;

/// Makes patterns that match any text as it is, on any machine.
pub struct Literal<'a> {
    folders: &'a [&'a str],
    prefixes: &'a [&'a str],
    replaced_values: &'a [String],
    special: OnceCell<Option<Regex>>,
}

impl<'a> Literal<'a> {
    /// `replaced_values` are regular expressions, each known to be valid.
    pub fn new(folders: &'a [&'a str], prefixes: &'a [&'a str], replaced_values: &'a [String]) -> Self {
        Self { folders, prefixes, replaced_values, special: OnceCell::new() }
    }

    /// Finds the folders that differ between machines, what would be read as a keyword, and the replaced values.
    fn special(&self) -> Option<Regex> {
        let Self { folders, prefixes, replaced_values, .. } = self;
        let mut folders: Vec<&str> = folders.iter().copied().filter(|folder| folder.len() > 1).collect();
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
        let any_of = |words: &[&str]| words.iter().map(|word| regex::escape(word) + "|").collect::<String>();
        // `\z.` matches nothing, and ends each list of alternatives.
        let keywords = "RUN|XFAIL|REQUIRES|UNSUPPORTED|ALLOW_RETRIES|DEFINE|UTC_ARGS";
        let mut pattern = format!(
            r"(?<folder>{}\z.)|(?<keyword>(?:{keywords}|(?:{}\z.)(?:-[A-Z]+)?):|// -----|expected-)",
            any_of(&folders),
            any_of(prefixes)
        );
        pattern.extend(replaced_values.iter().enumerate().map(|(at, value)| format!("|(?<value{at}>{value})")));
        Regex::new(&pattern).ok()
    }

    pub fn pattern(&self, text: &str) -> String {
        let (mut pattern, mut done) = (String::new(), 0);
        let special = self.special.get_or_init(|| self.special());
        for found in special.iter().flat_map(|regex| regex.captures_iter(text)).filter(|found| !found[0].is_empty()) {
            let whole = found.get_match();
            let value = || {
                let mut values = self.replaced_values.iter().enumerate();
                values.find(|(at, _)| found.name(&format!("value{at}")).is_some()).map(|(_, value)| &**value)
            };
            // A keyword is harmless once its last character is a regular expression.
            let (start, regex) = match found.name("keyword") {
                Some(_) => (whole.end() - 1, &text[whole.end() - 1..whole.end()]),
                None => (whole.start(), value().unwrap_or(".*")),
            };
            // A brace must not run into those of a block.
            let front = escape(&text[done..start]);
            let (front, brace) = front.strip_suffix('{').map_or((&*front, ""), |front| (front, r"\{"));
            let (open, close) = if regex.ends_with('}') || regex.contains('|') { ("(", ")") } else { ("", "") };
            pattern.extend([front, "{{", brace, open, regex, close, "}}"]);
            done = whole.end();
        }
        pattern + &escape(&text[done..])
    }
}

/// Turns each run of opening brackets and braces that has a doubled one into a regular expression.
pub fn escape(text: &str) -> Cow<'_, str> {
    if !text.contains("[[") && !text.contains("{{") {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 16);
    let mut rest = text;
    while let Some(start) = rest.find(['[', '{']) {
        let (run, after) = crate::syntax::split_while(&rest[start..], |byte| matches!(byte, b'[' | b'{'));
        escaped.push_str(&rest[..start]);
        if run.contains("[[") || run.contains("{{") {
            escaped.push_str("{{");
            escaped.extend(run.chars().flat_map(|c| ['\\', c]));
            escaped.push_str("}}");
        } else {
            escaped.push_str(run);
        }
        rest = after;
    }
    Cow::Owned(escaped + rest)
}
