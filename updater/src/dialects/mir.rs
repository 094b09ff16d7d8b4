//! Machine IR from `llc`, checked inside each MIR or IR function as `update_mir_test_checks.py` does.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Rules;
use crate::escape::escape;
use crate::options::Record;
use crate::output::{Function, Module};
use crate::reading::Reading;
use crate::syntax::{Directive, defined_function, is_name_byte, split_digits, split_while};
use crate::writer::Writer;
use crate::{Options, Refusal, Stage, TestFile};

pub struct Mir;

/// Whether the last command stops before there is assembly to print.
pub fn is_printed_by(pipeline: &[Stage]) -> bool {
    let stops = |stage: &Stage| {
        ["run-pass", "passes", "stop-after", "stop-before"].iter().any(|flag| stage.value_of(flag).is_some())
    };
    pipeline.last().is_some_and(stops)
}

impl Rules for Mir {
    fn comment<'a>(&self, test: &TestFile<'a>) -> Option<&'a str> {
        if test.extension == "mir" { Some("#") } else { test.is_ir().then_some(";") }
    }

    fn takes(&self, pipeline: &[Stage], _: &Options) -> bool {
        pipeline.last().is_some_and(|stage| stage.is("llc")) && is_printed_by(pipeline)
    }

    fn recorded_flags(&self, options: &Options) -> String {
        Record::new(options).switch("--print-fixed-stack", options.print_fixed_stack).finish()
    }

    fn read<'a>(&self, reading: Reading<'a>) -> Result<Module<'a>, Refusal> {
        let knows_new_flags = knows_new_flags(reading);
        let function = |document: &'a str| {
            let name = document_name(document.lines().next()?)?;
            let (fields, body) = document.split_once("\nbody:")?;
            let body = body.split_once('\n')?.1;
            let body = body.split_once("\n...").map_or("", |(body, _)| body);
            let lines = reading.patterns.filter(body.lines());
            let signature = if reading.options.print_fixed_stack { fixed_stack(fields) } else { String::new() };
            Some(Function {
                name: name.into(),
                signature,
                body: with_variables(lines, knows_new_flags),
                ..Function::default()
            })
        };
        Ok(reading
            .output
            .strip_prefix("---\n")
            .unwrap_or(reading.output)
            .split("\n---\n")
            .filter_map(function)
            .collect())
    }

    fn labelled<'a>(&self, pattern: &'a str) -> Option<&'a str> {
        document_name(pattern)
    }

    fn write(&self, writer: &mut Writer<'_>) -> Result<(), Refusal> {
        let mut place = Place::Outside;
        writer.renews_unused_list = false;
        let abandoned = abandoned_prefixes(writer);
        while let Some(line) = writer.next_line() {
            let is_old = place != Place::Outside && (writer.is_check(line) || line.trim_start() == ";");
            if let Place::Preamble { function, has_one_block } = place
                && !is_preamble(line, has_one_block)
            {
                write_function(writer, function, has_one_block);
                place = Place::Body { function, end: if has_one_block { "..." } else { "}" } };
            }
            if is_old {
                writer.drop_line(place.function());
                continue;
            }
            if place != Place::Outside && is_leftover(line, &abandoned) {
                continue;
            }
            writer.line(&[line]);
            place = match place {
                Place::Outside if line.trim_end_matches(['|', ' ']) == "---" => Place::Document,
                Place::Outside => {
                    defined_function(line).map_or(place, |function| Place::Preamble { function, has_one_block: false })
                }
                Place::Document | Place::Fields(_) if line.trim_start() == "..." => Place::Outside,
                Place::Document => document_name(line).map_or(place, Place::Fields),
                Place::Fields(function) if starts_body(line) && has_one_block(writer) => {
                    Place::Preamble { function, has_one_block: true }
                }
                Place::Fields(function) if starts_body(line) => {
                    write_function(writer, function, false);
                    Place::Body { function, end: "..." }
                }
                Place::Body { end, .. } if line.trim_start() == end => Place::Outside,
                // YAML does not require `...` between documents.
                Place::Body { .. } if line == "---" => Place::Document,
                _ => place,
            };
        }
        Ok(())
    }
}

/// Where a line of the test is.
#[derive(Clone, Copy, PartialEq)]
enum Place<'a> {
    Outside,
    /// In a YAML document that has not named a function yet.
    Document,
    /// Between a MIR function's name and its body.
    Fields(&'a str),
    /// Before the first instruction of an IR function, or of a MIR function that has one block.
    Preamble {
        function: &'a str,
        has_one_block: bool,
    },
    Body {
        function: &'a str,
        end: &'static str,
    },
}

impl<'a> Place<'a> {
    fn function(self) -> Option<&'a str> {
        match self {
            Self::Outside | Self::Document => None,
            Self::Fields(function) | Self::Preamble { function, .. } | Self::Body { function, .. } => Some(function),
        }
    }
}

/// Whether a tool wrote this comment, not the author: LLVM's printer, or an update for a RUN line that is gone.
fn is_leftover(line: &str, abandoned: &FxHashSet<&str>) -> bool {
    let code = line.trim_start();
    ["; ModuleID = ", "; Function Attrs: ", "; predecessors: %"].iter().any(|start| code.starts_with(start))
        || (code.starts_with(';') && Directive::parse(code).is_some_and(|check| abandoned.contains(check.prefix)))
}

/// The prefixes that have checks and no RUN line. A `-LABEL` or `-NEXT` tells a prefix from a word such as `TODO`.
fn abandoned_prefixes<'a>(writer: &Writer<'a>) -> FxHashSet<&'a str> {
    let test = writer.test;
    // A call of FileCheck that gave no output, such as one under `%else` or one switched off, may use any prefix.
    let calls: usize = test.lines.iter().map(|line| line.matches("FileCheck ").count()).sum();
    if calls > writer.merged.runs.len() || !test.passed_over.is_empty() {
        return FxHashSet::default();
    }
    let checks = test.lines.iter().filter_map(|line| Directive::parse(line));
    let prefixes = checks.filter(|check| matches!(check.kind, "LABEL" | "NEXT")).map(|check| check.prefix);
    prefixes.filter(|prefix| prefix.bytes().all(is_name_byte) && writer.merged.find(prefix).is_none()).collect()
}

fn document_name(line: &str) -> Option<&str> {
    let name = split_while(line.trim_start().strip_prefix("name:")?.trim_start(), is_name_byte).0;
    (!name.is_empty()).then_some(name)
}

fn starts_body(line: &str) -> bool {
    line.trim_start().strip_prefix("body:").is_some_and(|rest| rest.trim_start().starts_with('|'))
}

fn starts_block(line: &str) -> bool {
    line.trim_start().strip_prefix("bb.").is_some_and(|rest| !split_digits(rest).0.is_empty() && rest.ends_with(':'))
}

/// Whether the body that starts on the current line has just one basic block.
fn has_one_block(writer: &Writer<'_>) -> bool {
    let rest = writer.test.lines[writer.index() + 1..].iter().map(|line| line.trim_end());
    rest.take_while(|line| !matches!(line.trim_start(), "..." | "---")).filter(|line| starts_block(line)).count() == 1
}

/// Whether checks go below this line: a comment or, in MIR, the block's label or a list such as `liveins:`.
fn is_preamble(line: &str, is_mir: bool) -> bool {
    let code = line.trim_start_matches(' ');
    let (key, rest) = split_while(code, |byte| byte.is_ascii_lowercase());
    let is_list = !key.is_empty() && (rest == ":" || rest.starts_with(": "));
    code.is_empty() || code.starts_with(';') || (is_mir && (is_list || starts_block(line)))
}

/// Checks are indented as the first line that they check. In a function of one block, the label is not checked.
fn write_function(writer: &mut Writer<'_>, name: &str, has_one_block: bool) {
    writer.check_function(name, |writer, function, prefixes, is_first| {
        let mut lines = function.body.lines().skip(usize::from(has_one_block)).peekable();
        let (Some(&prefix), Some(first)) = (prefixes.last(), lines.peek()) else { return };
        if !is_first {
            writer.comment(&[]);
        }
        let indent = split_while(first, |byte| byte == b' ').0;
        writer.margin = format!("{indent};").into();
        writer.check(prefix, &["-LABEL: name: ", name]);
        if writer.options.print_fixed_stack {
            writer.check(prefix, &[": fixedStack:"]);
            function.signature.lines().for_each(|line| writer.check(prefix, &["-NEXT: ", line]));
        }
        let (is_filtered, mut kind) = (writer.options.leaves_gaps(), ": ");
        for line in lines {
            if line.trim().is_empty() {
                // The printer indents blank lines, so that `-EMPTY` would not match.
                writer.check(prefix, &["-NEXT: {{", line, "$}}"]);
            } else {
                writer.check(prefix, &[kind, line.get(indent.len()..).unwrap_or(line).trim_end()]);
                kind = if is_filtered { ": " } else { "-NEXT: " };
            }
        }
    });
}

/// The entries of the `fixedStack:` field.
fn fixed_stack(fields: &str) -> String {
    let entries = fields.lines().skip_while(|line| !line.starts_with("fixedStack:")).skip(1);
    entries.take_while(|line| line.starts_with(' ')).flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// LLVM 19's script gives no variable to the result of an instruction with one of these flags.
const NEW_FLAGS: [&str; 2] = [" samesign ", " inbounds "];

/// Whether the test is past what LLVM 19's script would write, by its version or by the checks that it has.
fn knows_new_flags(reading: Reading<'_>) -> bool {
    let has_variable = |line: &&str| line.contains(":%[0-9]+]]") && NEW_FLAGS.iter().any(|flag| line.contains(flag));
    reading.options.version >= 6 || reading.test.lines.iter().any(has_variable)
}

/// Gives each virtual register a variable, from the instruction that defines it on.
fn with_variables<'a>(lines: impl Iterator<Item = &'a str>, knows_new_flags: bool) -> String {
    static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        let register = r"(?:dead |undef )*%[0-9]+(?:\.[a-z0-9_]+)?(?::[a-z0-9_]+)?(?:\([<>a-z0-9 ]+\))?";
        let flag = "frame-setup|frame-destroy|nnan|ninf|nsz|arcp|contract|afn|reassoc|nuw|nsw|exact|nofpexcept|nomerge\
                    |unpredictable|noconvergent|nneg|disjoint|nusw|samesign|inbounds";
        let pattern = format!("^ *{register}(?:, {register})* = (?:(?:{flag}) )*[A-Zt][A-Za-z0-9_]+");
        Regex::new(&pattern).expect("a valid regex")
    });
    let mut variables: FxHashMap<String, String> = FxHashMap::default();
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    let mut text = String::new();
    for line in lines.map(escape) {
        let head = DEFINITION.find(&line).map_or("", |found| found.as_str());
        let head = if !knows_new_flags && NEW_FLAGS.iter().any(|flag| head.contains(flag)) { "" } else { head };
        let opcode = head.rsplit(' ').next().unwrap_or_default();
        let mut done = 0;
        for (at, _) in line.match_indices('%') {
            let (number, rest) = split_digits(&line[at + 1..]);
            let is_definition = at < head.len();
            if is_definition && !variables.contains_key(number) {
                let stem = variable_stem(opcode);
                let count = counts.entry(stem.clone()).or_default();
                variables.insert(number.into(), if *count == 0 { stem } else { format!("{stem}{count}") });
                *count += 1;
            }
            let is_whole = !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
            if let Some(variable) = variables.get(number).filter(|_| is_whole) {
                text.extend([&line[done..at], "[[", variable, if is_definition { ":%[0-9]+]]" } else { "]]" }]);
                done = line.len() - rest.len();
            }
        }
        text.extend([&line[done..], "\n"]);
    }
    text
}

fn variable_stem(opcode: &str) -> String {
    let mut name = opcode.strip_prefix("G_").unwrap_or(opcode);
    if opcode.ends_with("_PSEUDO") {
        name = name.get(..7).unwrap_or(name);
    }
    let short = match name {
        "IMPLICIT_DEF" => "DEF",
        "GLOBAL_VALUE" => "GV",
        "CONSTANT" | "FCONSTANT" => "C",
        "MERGE_VALUES" => "MV",
        "UNMERGE_VALUES" => "UV",
        "INTRINSIC" | "INTRINSIC_W_SIDE_EFFECTS" => "INT",
        "INSERT_VECTOR_ELT" => "IVEC",
        "EXTRACT_VECTOR_ELT" => "EVEC",
        "SHUFFLE_VECTOR" => "SHUF",
        other => other,
    };
    // A count may follow, which must not run into the opcode's own digits.
    format!("{short}{}", if short.ends_with(|c: char| c.is_ascii_digit()) { "_" } else { "" })
}
