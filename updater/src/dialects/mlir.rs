//! MLIR from `mlir-opt` or a tool like it, checked above each function of the test.
//!
//! The output is cut at the operations that define a symbol directly in a module. Each of those gets a label, and
//! what lies between them is checked without one. Values become variables that last as long as their region.

mod values;

use rustc_hash::FxHashMap;

use super::Rules;
use crate::output::{Function, Module};
use crate::reading::Reading;
use crate::syntax::split_while;
use crate::writer::Writer;
use crate::{Options, Refusal, Stage, TestFile};

/// Separates the inputs of `--split-input-file`, and their outputs.
const SPLIT_MARKER: &str = "// -----";

pub struct Mlir;

impl Rules for Mlir {
    fn comment<'a>(&self, test: &TestFile<'a>) -> Option<&'a str> {
        (test.extension == "mlir").then_some("//")
    }

    fn takes(&self, pipeline: &[Stage], options: &Options) -> bool {
        pipeline
            .last()
            .is_some_and(|stage| options.tool.as_ref().map_or(stage.program.contains("-opt"), |it| stage.is(it)))
    }

    fn recorded_flags(&self, options: &Options) -> String {
        options.tool.iter().map(|tool| format!(" --tool {tool}")).collect::<String>()
            + &super::recorded_scrubbing(options)
    }

    /// A part is named `SYMBOL#SPLIT#COUNT`, which is the same for the same part of each RUN line's output.
    fn read<'a>(&self, reading: Reading<'a>) -> Result<Module<'a>, Refusal> {
        let lines: Vec<&str> = reading.output.lines().collect();
        let mut functions = Vec::new();
        for (split, lines) in lines.split(|line| *line == SPLIT_MARKER).enumerate() {
            let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
            for part in parts(lines) {
                let symbol = part.symbol.map_or("", |symbol| symbol.name);
                let count = counts.entry(symbol).and_modify(|count| *count += 1).or_default();
                let name = format!("{symbol}#{split}#{count}").into();
                let (header, rest) = part.lines.split_at(usize::from(part.symbol.is_some()));
                let lines = header.iter().copied().chain(reading.patterns.filter(rest.iter().copied()));
                let body = values::with_variables(lines, reading.literal);
                functions.push(Function { name, body, ..Function::default() });
            }
        }
        Ok(functions.into_iter().collect())
    }

    fn labelled<'a>(&self, pattern: &'a str) -> Option<&'a str> {
        Symbol::defined_by(pattern).map(|symbol| symbol.name)
    }

    fn write(&self, writer: &mut Writer<'_>) -> Result<(), Refusal> {
        // A comment without text after a check is the end of a block of them.
        let is_old = writer.test.lines.iter().scan(false, |is_old, line| {
            *is_old = writer.is_any_check(line) || (*is_old && line.trim() == "//");
            Some(*is_old)
        });
        let is_old: Vec<bool> = is_old.collect();
        let mut pending = places(writer, &is_old).into_iter().peekable();
        loop {
            let line = writer.next_line();
            while let Some((_, name)) = pending.next_if(|(index, _)| *index <= writer.index()) {
                write_part(writer, name);
            }
            match line {
                None => break,
                Some(_) if is_old[writer.index()] => writer.drop_line(None),
                Some(line) => match line.match_indices("//").find(|(at, _)| writer.is_any_check(&line[*at..])) {
                    Some((at, _)) => writer.line(&[line[..at].trim_end()]),
                    None => writer.copy_line(),
                },
            }
        }
        writer.list_unused_prefixes();
        writer.ensure_agreement()
    }
}

/// The start of an operation such as `func.func private @f(`.
#[derive(Clone, Copy)]
struct Symbol<'a> {
    operation: &'a str,
    name: &'a str,
}

impl<'a> Symbol<'a> {
    fn defined_by(line: &'a str) -> Option<Self> {
        let is_name = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.');
        let (front, rest) = line.trim_start().split_once(" @")?;
        let (operation, keywords) = split_while(front, is_name);
        let name = split_while(rest, is_name).0;
        let is_plain = keywords.bytes().all(|byte| is_name(byte) || matches!(byte, b' ' | b'"'));
        (is_plain && !operation.is_empty() && !name.is_empty()).then_some(Self { operation, name })
    }
}

/// An operation that defines a symbol, or the lines between two of those.
struct Part<'a> {
    symbol: Option<Symbol<'a>>,
    lines: Vec<&'a str>,
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The printer indents each region by two, and closes it at the indentation of its operation.
fn parts<'a>(lines: &[&'a str]) -> Vec<Part<'a>> {
    let mut parts: Vec<Part> = Vec::new();
    let mut depth = 0;
    for &line in lines {
        let (indent, code) = (indentation(line), line.trim());
        let continues = indent > depth || (indent == depth && code.starts_with(['}', '^']));
        let operation = code.split([' ', '<']).next().unwrap_or_default();
        let opens_module = indent == depth && code.ends_with('{') && operation.rsplit('.').next() == Some("module");
        let symbol = Symbol::defined_by(line).filter(|it| indent == depth && !it.operation.ends_with("module"));
        if opens_module {
            depth += 2;
        } else if indent + 2 == depth && code.starts_with('}') {
            depth -= 2;
        }
        // The module that every output is wrapped in says nothing. An empty line stands for what is not checked.
        let line = if matches!(line, "module {" | "}") && !continues { "" } else { line };
        match parts.last_mut() {
            Some(part) if symbol.is_none() && (part.symbol.is_none() || continues) => part.lines.push(line),
            _ => parts.push(Part { symbol, lines: vec![line] }),
        }
    }
    parts.retain(|part| part.lines.iter().any(|line| !line.trim().is_empty()));
    parts
}

/// The names of the parts in the order of the output, each with the index of the test's line that it goes above.
fn places<'a>(writer: &Writer<'a>, is_old: &[bool]) -> Vec<(usize, &'a str)> {
    let mut names: Vec<&str> = Vec::new();
    for run in &writer.merged.runs {
        let mut next = 0;
        for function in &run.module.functions {
            let known = names.iter().position(|name| *name == function.name);
            if known.is_none() {
                next += names[next..].iter().take_while(|name| key(name).1 < key(&function.name).1).count();
                names.insert(next, &function.name);
            }
            next = known.unwrap_or(next) + 1;
        }
    }

    let lines = &writer.test.lines;
    let markers = (0..lines.len()).filter(|&index| lines[index].trim() == SPLIT_MARKER);
    let ends: Vec<usize> = markers.chain([lines.len()]).collect();
    // Without markers in the output, the test is one input whatever comments it has.
    let is_split = names.iter().any(|name| key(name).1 > 0);
    let (mut places, mut from) = (Vec::new(), 0);
    for names in names.chunk_by(|one, next| key(one).1 == key(next).1) {
        let split = key(names[0]).1;
        let end = ends.get(split).copied().filter(|_| is_split).unwrap_or(lines.len());
        from = from.max(split.checked_sub(1).and_then(|before| ends.get(before)).copied().unwrap_or(0));
        let mut waiting = Vec::new();
        for &name in names {
            waiting.push(name);
            let defines = |index: &usize| Symbol::defined_by(lines[*index]).is_some_and(|it| it.name == key(name).0);
            // A call reads like a definition, but is indented further.
            let Some(index) = (from..end).filter(defines).min_by_key(|&index| indentation(lines[index])) else {
                continue;
            };
            // An expected diagnostic counts the lines down to its operation.
            let is_diagnostic = |index: &usize| lines[*index].trim_start().starts_with("// expected-");
            let above = (from..index).rev().take_while(is_diagnostic).last().unwrap_or(index);
            places.extend(waiting.drain(..).map(|name| (above, name)));
            from = index + 1;
        }
        let is_kept = |index: &usize| {
            !is_old[*index] && !lines[*index].trim().is_empty() && !writer.test.unused_list.contains(index)
        };
        let last = (from..end).rfind(is_kept).map_or(from, |index| index + 1);
        places.extend(waiting.into_iter().map(|name| (last, name)));
    }
    places
}

/// The symbol and the number of the split in a part's name.
fn key(name: &str) -> (&str, usize) {
    let mut fields = name.split('#');
    (fields.next().unwrap_or_default(), fields.next().and_then(|split| split.parse().ok()).unwrap_or(0))
}

fn write_part(writer: &mut Writer<'_>, name: &str) {
    writer.check_function(name, |writer, part, prefixes, _| {
        let Some(&prefix) = prefixes.last() else { return };
        let margin = part.body.lines().filter(|line| !line.is_empty()).map(indentation).min().unwrap_or(0);
        let mut follows = false;
        for (at, line) in part.body.lines().map(|line| line.get(margin..).unwrap_or("")).enumerate() {
            if at == 0 && !key(name).0.is_empty() {
                // FileCheck allows no variables in a label.
                let (label, rest) = line.split_at(line.find("%[[").unwrap_or(line.len()));
                writer.check(prefix, &["-LABEL: ", label.trim()]);
                if !rest.is_empty() {
                    writer.check(prefix, &["-SAME:      ", rest]);
                }
            } else if !line.is_empty() {
                writer.check(prefix, &[if follows { "-NEXT:  " } else { ":       " }, line]);
            }
            follows = !line.is_empty() && !writer.options.leaves_gaps();
        }
        writer.comment(&[]);
    });
}
