//! Assembly from `llc`, checked inside each IR function as `update_llc_test_checks.py` does.
//!
//! The printer announces each function by a comment or a `.type` directive, and its label follows. From there,
//! `targets` says where the checked lines start and end. `scrub` then takes out the details that should not be checked.

mod scrub;
mod targets;

use rustc_hash::{FxHashMap, FxHashSet};

use self::targets::{Start, Target};
use super::{Rules, ends_in_tool, mir};
use crate::escape::escape;
use crate::options::Record;
use crate::output::{Function, Module};
use crate::placement::{self, InFunctions};
use crate::reading::Reading;
use crate::syntax::{defined_function, is_name_byte, split_digits, split_while};
use crate::writer::Writer;
use crate::{Options, PassedOver, Refusal, Stage, TestFile};

pub struct Asm;

impl Rules for Asm {
    fn comment<'a>(&self, test: &TestFile<'a>) -> Option<&'a str> {
        mir::Mir.comment(test)
    }

    fn takes(&self, pipeline: &[Stage], options: &Options) -> bool {
        ends_in_tool(pipeline, options, "llc") && !mir::is_printed_by(pipeline)
    }

    fn recorded_flags(&self, options: &Options) -> String {
        Record::new(options)
            .tool("llc")
            .value("--default-march", options.default_march.as_deref())
            .function()
            .switch("--extra_scrub", options.extra_scrub)
            .switch("--no_x86_scrub_sp", !options.x86_scrub_sp)
            .switch("--x86_scrub_rip", options.x86_scrub_rip)
            .switch("--no_x86_scrub_mem_shuffle", !options.x86_scrub_mem_shuffle)
            .finish()
    }

    fn read<'a>(&self, reading: Reading<'a>) -> Result<Module<'a>, Refusal> {
        let Reading { output, options, patterns, .. } = reading;
        let target = Target::of(reading);
        let function = |(name, body): (&'a str, &[&str])| {
            let lines = patterns.filter(body.iter().copied());
            let body: String = lines.map(|line| scrub::line(&escape(line), target.scrub, options) + "\n").collect();
            let mut function = Function {
                name: patterns.replace_in_name(name),
                signature: if target.start == Start::Brace { "(" } else { ":" }.into(),
                body: patterns.replace_in_body(body),
                ..Function::default()
            };
            function.looser = scrub::looser(&function, target.scrub).map(Box::new);
            function
        };
        let defined = reading.test.lines.iter().filter_map(|line| defined_function(line)).collect();
        let lines: Vec<&str> = output.lines().collect();
        Ok(bodies(&lines, target, defined).into_iter().map(function).collect())
    }

    fn reconcile<'a>(&self, a: &'a Function<'a>, b: &'a Function<'a>, _: &Options) -> Option<&'a Function<'a>> {
        let loosest = |function: &'a Function<'a>| function.looser.as_deref().unwrap_or(function);
        if a.body == b.body { Some(b) } else { Some(loosest(b)).filter(|b| b.body == loosest(a).body) }
    }

    fn labelled<'a>(&self, pattern: &'a str) -> Option<&'a str> {
        pattern.strip_suffix([':', '('])
    }

    fn write(&self, writer: &mut Writer<'_>) -> Result<(), Refusal> {
        if writer.test.extension == "mir" {
            // The functions are in the IR module at the top, which is an indented block of YAML.
            writer.margin = "  ;".into();
        }
        let mut checks = Checks::default();
        if writer.options.include_generated_funcs {
            placement::without_checks(writer);
            writer.margin = writer.leader.into();
            writer.check_all_functions(|writer, function, prefixes| checks.write(writer, function, prefixes));
        } else {
            placement::in_functions(writer, &mut checks);
        }
        // The script also runs an `llc` that prints MIR, and finds no function in that.
        let runs_llc = |other: &&PassedOver| other.pipelines.iter().any(|it| ends_in_tool(it, writer.options, "llc"));
        let others = writer.test.passed_over.iter().filter(runs_llc).flat_map(|other| &other.prefixes);
        writer.list_unused_prefixes_and(&others.map(String::as_str).collect::<Vec<_>>());
        Ok(())
    }
}

/// The name and the checked lines of each function. Those that the test defines are `announced` from the start.
fn bodies<'a, 'l>(
    lines: &'l [&'a str],
    target: &Target,
    mut announced: FxHashSet<&'a str>,
) -> Vec<(&'a str, &'l [&'a str])> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(line) = lines.get(at) {
        at += 1;
        announced.extend(announced_function(line));
        let Some(name) = defined_symbol(line, target).find_map(|name| announced.take(name)) else { continue };
        let rest = &lines[at..];
        let Some(length) = (0..rest.len()).find(|&index| target.ends_at(&rest[index..])) else { break };
        let mut body = &rest[target.start.offset_in(&rest[..length])..length];
        while let [front @ .., last] = body
            && (last.trim().is_empty() || target.epilogue.iter().any(|start| last.trim_start().starts_with(start)))
        {
            body = front;
        }
        found.push((name, body));
        at += length;
    }
    found
}

/// The function whose label is soon to come, by the printer's comment or by a `.type` directive.
fn announced_function(line: &str) -> Option<&str> {
    if let Some((_, name)) = line.split_once("-- Begin function ") {
        return Some(name.trim_end());
    }
    let (name, kind) = line.trim_start().strip_prefix(".type")?.split_once(',')?;
    kind.get(1..)?.starts_with("function").then(|| name.trim())
}

/// The names in IR that the symbol may have which this line defines.
fn defined_symbol<'a>(line: &'a str, target: &Target) -> impl Iterator<Item = &'a str> {
    let symbol = if target.start == Start::Brace {
        // `.visible .func (.param .b32 result) name(`
        let header = line.rsplit_once('(').filter(|_| line.starts_with('.') && !line.ends_with(';'));
        header.and_then(|(front, _)| front.rsplit(' ').next())
    } else {
        let (symbol, rest) = split_while(line, is_name_byte);
        rest.starts_with(':').then_some(symbol)
    };
    symbol.into_iter().chain(symbol.and_then(|symbol| symbol.strip_prefix(['_', '.'])))
}

/// `-asm-show-inst` prints the numbers of opcodes and registers, which change with every new one. Each gets a
/// numeric variable.
const NUMBERED: [(&str, &str); 2] = [("<MCInst #", "MCINST"), ("<MCOperand Reg:", "MCREG")];

#[derive(Default)]
struct Checks<'a> {
    /// For each kind in [`NUMBERED`], the count that a number's variable is named with.
    counts: [FxHashMap<&'a str, usize>; 2],
    /// The variables that are defined, as prefix, kind and count.
    defined: FxHashSet<(usize, usize, usize)>,
}

impl<'a> Checks<'a> {
    fn write(&mut self, writer: &mut Writer<'a>, function: &'a Function<'a>, prefixes: &[usize]) {
        let Some(&prefix) = prefixes.last() else { return };
        writer.check(prefix, &["-LABEL: ", &function.name, &function.signature]);
        let is_filtered = writer.options.leaves_gaps();
        for (at, line) in function.body.lines().enumerate() {
            let pattern = self.with_variables(line, prefixes);
            match () {
                () if line.is_empty() => writer.check(prefix, &["-EMPTY:"]),
                () if is_filtered => writer.check(prefix, &[":  ", &pattern]),
                () if at == 0 => writer.check(prefix, &[":       ", &pattern]),
                () => writer.check(prefix, &["-NEXT:  ", &pattern]),
            }
        }
    }

    fn with_variables(&mut self, line: &'a str, prefixes: &[usize]) -> String {
        for (kind, (lead, stem)) in NUMBERED.into_iter().enumerate() {
            let Some((front, rest)) = line.split_once(lead) else { continue };
            let (number, rest) = split_digits(rest);
            if number.is_empty() {
                continue;
            }
            let next = self.counts[kind].len() + 1;
            let count = *self.counts[kind].entry(number).or_insert(next);
            let is_new = !prefixes.iter().any(|&prefix| self.defined.contains(&(prefix, kind, count)));
            self.defined.extend(prefixes.last().filter(|_| is_new).map(|&prefix| (prefix, kind, count)));
            return format!("{front}{lead}[[#{stem}{count}{}]]{rest}", if is_new { ":" } else { "" });
        }
        line.into()
    }
}

impl<'a> InFunctions<'a> for Checks<'a> {
    fn check(&mut self, writer: &mut Writer<'a>, name: &'a str) {
        writer.check_function(name, |writer, function, prefixes, is_first| {
            if !is_first {
                writer.comment(&[]);
            }
            self.write(writer, function, prefixes);
        });
    }

    fn indentation(&self, _: &str, _: &Options) -> Option<&'static str> {
        None
    }
}
