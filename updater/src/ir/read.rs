//! Cuts printed IR into the functions and global definitions that get checks.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::Scanner;
use crate::escape::escape;
use crate::options::Novelty;
use crate::output::{Definition, Function, Module, Section};
use crate::reading::Reading;
use crate::syntax::{after_define, is_global_name_byte, is_name_byte, is_number, split_digits, split_while};
use crate::{CheckGlobals, Options};

pub fn read(reading: Reading<'_>) -> Module<'_> {
    let Reading { output, options, patterns, .. } = reading;
    let mut module = Module::default();
    let body_end = memchr::memmem::Finder::new("\n}");
    let (mut offset, mut previous) = (0, "");
    while offset < output.len() {
        let end = memchr::memchr(b'\n', &output.as_bytes()[offset..]).map_or(output.len(), |at| offset + at);
        let line = &output[offset..end];
        let mut next = end + 1;
        if let Some((result, name, signature)) = function_header(line) {
            let ends_line = |at: &usize| matches!(output.as_bytes().get(end + at + 2), None | Some(b'\n'));
            let Some(length) = body_end.find_iter(&output.as_bytes()[end..]).find(ends_line) else { break };
            let (result, signature) = if options.function_signature() { (result, signature) } else { ("", "(") };
            module.functions.push(Function {
                attributes: if options.check_attributes { function_attributes(previous) } else { "" },
                result,
                signature: tidy_signature(options, signature),
                ..tidy_function(reading, name, &output[end + 1..end + length + 1])
            });
            next += length;
        } else if let Some((section, name)) = global_definition(line) {
            let text = patterns.with_hex_values(escape(line));
            module.sections[section as usize].push(Definition { offset, name, text });
        } else if let Some((_, quoted)) = after_define(line).and_then(|rest| rest.split_once("@\"")) {
            module.uncheckable.extend(quoted.split('"').next());
        }
        (offset, previous) = (next, line);
    }
    module.defines_nothing = module.functions.is_empty()
        && output.lines().any(|line| line.starts_with("source_filename = "))
        && !output.lines().any(|line| after_define(line).is_some());
    module
}

/// A function whose body is filtered, tidied and escaped, with the values replaced that the flags name.
pub fn tidy_function<'a>(reading: Reading<'a>, name: &'a str, body: &str) -> Function<'a> {
    let Reading { options, patterns, .. } = reading;
    let mut tidy_body = String::with_capacity(body.len());
    for line in patterns.filter(body.lines()) {
        push_tidy(options, &mut tidy_body, line);
        tidy_body.push('\n');
    }
    if let Cow::Owned(escaped) = escape(&tidy_body) {
        tidy_body = escaped;
    }
    Function { name: patterns.replace_in_name(name), body: patterns.replace_in_body(tidy_body), ..Function::default() }
}

/// Where globals are not checked, the attachments after the arguments are not either, except for `!dbg`.
fn tidy_signature(options: &Options, signature: &str) -> String {
    let mut tidy = String::new();
    push_tidy(options, &mut tidy, &escape(signature));
    if options.check_globals() != CheckGlobals::None || !options.has(Novelty::HiddenAttachments) {
        return tidy;
    }
    let (mut result, mut words) = (String::new(), tidy.split_inclusive(' ').peekable());
    while let Some(word) = words.next() {
        let is_kind = word != "!dbg " && word.strip_prefix('!').is_some_and(|it| it.starts_with(char::is_alphabetic));
        if !is_kind || words.next_if(|node| node.starts_with('!')).is_none() {
            result += word;
        } else if !result.ends_with("{{.*}}") {
            result += "{{.*}}";
        }
    }
    result
}

/// Appends a line with its indentation, single blanks between words and none at the end.
fn push_tidy(options: &Options, out: &mut String, line: &str) {
    let mut line = line.trim_ascii_end();
    while options.scrub_attributes
        && let Some((front, _)) = line.rsplit_once('#').filter(|(_, group)| is_number(group))
    {
        line = front.trim_ascii_end();
    }
    let (indent, words) = split_while(line, |byte| matches!(byte, b' ' | b'\t'));
    let width = indent.bytes().fold(0, |width, byte| if byte == b'\t' { (width | 1) + 1 } else { width + 1 });
    out.extend(std::iter::repeat_n(' ', width));
    if !words.contains("  ") && !words.contains('\t') {
        return out.push_str(words);
    }
    for word in words.split([' ', '\t']).filter(|word| !word.is_empty()) {
        out.push_str(word);
        out.push(' ');
    }
    out.pop();
}

/// Whether two functions differ in nothing but comments and the names of their arguments.
pub fn agree(a: &Function, b: &Function, options: &Options) -> bool {
    if a == b {
        return true;
    }
    if (a.attributes, a.result) != (b.attributes, b.result) {
        return false;
    }
    let scanner = Scanner::for_functions(options);
    let signatures = [&a.signature, &b.signature].into_iter();
    let arguments: FxHashSet<&str> = signatures
        .flat_map(|signature| scanner.values(signature))
        .filter(|value| value.key.class.is_local())
        .map(|value| value.key.name)
        .collect();
    let anonymous = |line: &str| {
        let (mut text, mut done) = (String::new(), 0);
        for value in scanner.values(line).filter(|v| v.key.class.is_local() && arguments.contains(v.key.name)) {
            text.push_str(&line[done..value.start]);
            done = value.end;
        }
        text + &line[done..]
    };
    // A line that is all comment vanishes, with the blank lines before it.
    let code =
        |body| str::lines(body).map(|line| scanner.checked_part(line)).filter(|line| !line.is_empty()).map(anonymous);
    anonymous(&a.signature) == anonymous(&b.signature) && code(&a.body).eq(code(&b.body))
}

/// Splits `define RESULT@NAME(...) {`. A name in quotes is not recognised, so its function gets no checks.
fn function_header(line: &str) -> Option<(&str, &str, &str)> {
    let (result, rest) = after_define(line)?.split_once('@')?;
    let (name, signature) = split_while(rest, is_name_byte);
    (!name.is_empty() && signature.starts_with('(') && signature.ends_with('{')).then_some((result, name, signature))
}

fn function_attributes(comment: &str) -> &str {
    let is_plain = |text: &&str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_ ():,".contains(&byte));
    comment.strip_prefix("; Function Attrs: ").filter(is_plain).unwrap_or("")
}

fn global_definition(line: &str) -> Option<(Section, &str)> {
    if let Some(rest) = line.strip_prefix('@') {
        let (name, rest) = split_while(rest, is_global_name_byte);
        let section = if is_number(name) { Section::NumberedGlobals } else { Section::NamedGlobals };
        return (!name.is_empty() && rest.starts_with(" = ")).then_some((section, name));
    }
    if let Some(rest) = line.strip_prefix('!') {
        let (number, rest) = split_digits(rest);
        let is_node = !number.is_empty() && (rest.starts_with(" = !") || rest.starts_with(" = distinct !"));
        return is_node.then(|| (Section::Metadata, &line[..=number.len()]));
    }
    let (number, rest) = split_digits(line.strip_prefix("attributes #")?);
    let inside = rest.strip_prefix(" = {")?.strip_suffix('}')?;
    (!number.is_empty() && !inside.contains('}')).then_some((Section::Attributes, number))
}
