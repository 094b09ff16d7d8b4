//! Keeps FileCheck from reading `[[` and `{{` in a tool's output as its own syntax.

use std::borrow::Cow;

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
