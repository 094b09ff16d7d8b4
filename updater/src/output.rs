//! Cuts a tool's output into the functions and global definitions that get checks.

use std::borrow::Cow;

use crate::escape::escape;
use crate::patterns::Patterns;
use crate::syntax::{after_define, is_global_name_byte, is_name_byte, is_number, split_digits, split_while};
use crate::{Format, Options};

/// A function as far as the options check it, in text that FileCheck can match.
#[derive(PartialEq)]
pub struct Function<'a> {
    pub name: Cow<'a, str>,
    /// From the `Function Attrs:` comment.
    pub attributes: &'a str,
    /// What stands between `define` and the name.
    pub result: &'a str,
    /// From the `(` after the name on.
    pub signature: String,
    pub body: String,
}

/// The kinds of global definition, in the order that their checks are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Attributes,
    NumberedGlobals,
    NamedGlobals,
    Metadata,
}

impl Section {
    pub const ALL: [Self; 4] = [Self::Attributes, Self::NumberedGlobals, Self::NamedGlobals, Self::Metadata];
}

/// A line that defines a global variable, an attribute group or a metadata node.
#[derive(PartialEq)]
pub struct Definition<'a> {
    /// Its place in the output. The script takes the same text at another place for a disagreement.
    pub offset: usize,
    /// Without `@` or `#`, but with `!`.
    pub name: &'a str,
    pub text: Cow<'a, str>,
}

#[derive(Default)]
pub struct Module<'a> {
    pub functions: Vec<Function<'a>>,
    sections: [Vec<Definition<'a>>; 4],
}

const ANALYSIS_HEADING: &str = "Printing analysis ";
const LOOP_HEADINGS: [&str; 2] = ["LV: Checking a loop in ", "LDist: Checking a loop in "];

pub fn has_analysis(output: &str) -> bool {
    output.contains(ANALYSIS_HEADING) || LOOP_HEADINGS.iter().any(|heading| output.contains(heading))
}

impl<'a> Module<'a> {
    pub fn read(output: &'a str, format: Format, options: &Options, patterns: &Patterns) -> Self {
        let mut reader = Reader { module: Self::default(), options, patterns };
        match format {
            Format::Ir => reader.read_ir(output),
            Format::Analysis => reader.read_analysis(output),
        }
        reader.module
    }

    pub fn section(&self, section: Section) -> &[Definition<'a>] {
        &self.sections[section as usize]
    }
}

struct Reader<'a, 'o> {
    module: Module<'a>,
    options: &'o Options,
    patterns: &'o Patterns,
}

impl<'a> Reader<'a, '_> {
    fn read_ir(&mut self, output: &'a str) {
        let body_end = memchr::memmem::Finder::new("\n}");
        let (mut offset, mut previous) = (0, "");
        while offset < output.len() {
            let end = memchr::memchr(b'\n', &output.as_bytes()[offset..]).map_or(output.len(), |at| offset + at);
            let line = &output[offset..end];
            let mut next = end + 1;
            if let Some((result, name, signature)) = function_header(line) {
                let ends_line = |at: &usize| matches!(output.as_bytes().get(end + at + 2), None | Some(b'\n'));
                let Some(length) = body_end.find_iter(&output.as_bytes()[end..]).find(ends_line) else { return };
                let (result, signature) =
                    if self.options.function_signature() { (result, signature) } else { ("", "(") };
                let attributes = if self.options.check_attributes { function_attributes(previous) } else { "" };
                self.add_function(name, attributes, result, signature, &output[end + 1..end + length + 1]);
                next += length;
            } else if let Some((section, name)) = global_definition(line) {
                let text = self.patterns.with_hex_values(escape(line));
                self.module.sections[section as usize].push(Definition { offset, name, text });
            }
            (offset, previous) = (next, line);
        }
    }

    fn read_analysis(&mut self, output: &'a str) {
        let is_printer = output.contains(ANALYSIS_HEADING);
        let [vectorize, distribute] = LOOP_HEADINGS;
        let reports: Vec<&str> = match is_printer {
            true => output.split(ANALYSIS_HEADING).collect(),
            false => output.split(vectorize).flat_map(|part| part.split(distribute)).collect(),
        };
        for report in reports.into_iter().skip(1) {
            let Some((heading, body)) = report.split_once('\n') else { continue };
            let quoted =
                if is_printer { heading.split_once(" for function ").map(|parts| parts.1) } else { Some(heading) };
            let Some(quoted) = quoted.and_then(|quoted| quoted.strip_prefix('\'')) else { continue };
            let (name, rest) = split_while(quoted, is_name_byte);
            if !name.is_empty() && rest.starts_with('\'') {
                self.add_function(name, "", "", "", body);
            }
        }
    }

    fn add_function(&mut self, name: &'a str, attributes: &'a str, result: &'a str, signature: &str, body: &str) {
        let mut tidy_body = String::with_capacity(body.len());
        for line in self.patterns.filter(body) {
            self.push_tidy(&mut tidy_body, line);
            tidy_body.push('\n');
        }
        if let Cow::Owned(escaped) = escape(&tidy_body) {
            tidy_body = escaped;
        }
        let mut tidy_signature = String::new();
        self.push_tidy(&mut tidy_signature, &escape(signature));
        self.module.functions.push(Function {
            name: self.patterns.replace_in_name(name),
            attributes,
            result,
            signature: tidy_signature,
            body: self.patterns.replace_in_body(tidy_body),
        });
    }

    /// Appends a line with its indentation, single blanks between words and none at the end.
    fn push_tidy(&self, out: &mut String, line: &str) {
        let mut line = line.trim_ascii_end();
        while self.options.scrub_attributes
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
