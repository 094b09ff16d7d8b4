//! IR from clang, checked above each function of a C-family test as `update_cc_test_checks.py` does.

mod ast;

use rustc_hash::FxHashSet;

use super::Rules;
use super::ir::Ir;
use crate::ir::{self, AFTER_FUNCTIONS, BEFORE_FUNCTIONS, Checks};
use crate::options::Record;
use crate::output::{Function, Module};
use crate::reading::Reading;
use crate::syntax::defined_function;
use crate::writer::Writer;
use crate::{Options, Refusal, RunOutput, Stage, TestFile};

const EXTENSIONS: [&str; 14] =
    ["c", "cc", "cpp", "cxx", "cppm", "h", "hpp", "m", "mm", "cl", "clcpp", "cu", "hip", "hlsl"];

pub struct C;

impl Rules for C {
    fn comment<'a>(&self, test: &TestFile<'a>) -> Option<&'a str> {
        EXTENSIONS.contains(&test.extension).then_some("//")
    }

    fn takes(&self, pipeline: &[Stage], _: &Options) -> bool {
        let [clang, later @ ..] = pipeline else { return false };
        (clang.is("clang") || clang.is("clang++"))
            && clang.arguments.iter().any(|word| word == "-emit-llvm" || word == "-emit-llvm-bc")
            && !later.iter().any(|stage| stage.is("llc"))
    }

    fn recorded_flags(&self, options: &Options) -> String {
        Record::new(options)
            .list("--functions", &options.functions)
            .function_signature()
            .switch("--check-attributes", options.check_attributes)
            .check_globals()
            .finish()
    }

    /// Asks clang where the functions are, once for each RUN line that prints one that no earlier line did.
    fn surveys(&self, test: &TestFile<'_>, runs: &[RunOutput<'_>]) -> Vec<(usize, Vec<String>)> {
        let mut seen = FxHashSet::default();
        let mut surveys = Vec::new();
        for (index, run) in runs.iter().enumerate().filter(|_| !test.options().include_generated_funcs) {
            let output = String::from_utf8_lossy(run.output);
            let symbols: Vec<&str> = output.lines().filter_map(defined_function).collect();
            let new: Vec<&str> = symbols.into_iter().filter(|symbol| seen.insert(symbol.to_string())).collect();
            let clang = run.pipeline.first().filter(|_| !new.is_empty());
            surveys.extend(clang.map(|clang| (index, ast::dump_arguments(clang, &new, &test.lines))));
        }
        surveys
    }

    fn read<'a>(&self, reading: Reading<'a>) -> Result<Module<'a>, Refusal> {
        Ok(ir::read(reading))
    }

    fn reconcile<'a>(&self, a: &'a Function<'a>, b: &'a Function<'a>, options: &Options) -> Option<&'a Function<'a>> {
        Ir.reconcile(a, b, options)
    }

    fn labelled<'a>(&self, pattern: &'a str) -> Option<&'a str> {
        ir::labelled(pattern)
    }

    fn write(&self, writer: &mut Writer<'_>) -> Result<(), Refusal> {
        let mut checks = Checks::new(writer);
        if writer.options.include_generated_funcs {
            checks.write_at_end(writer);
        } else {
            above_functions(writer, &mut checks)?;
        }
        checks.write_globals(writer, AFTER_FUNCTIONS);
        writer.list_unused_prefixes();
        Ok(())
    }
}

/// Copies the test, with each function's checks above the line that has its name.
fn above_functions<'a>(writer: &mut Writer<'a>, checks: &mut Checks<'a>) -> Result<(), Refusal> {
    let mut definitions = Vec::new();
    for run in &writer.merged.runs {
        let unreadable = |error: serde_json::Error| Refusal::BadSurvey { line: run.line, cause: error.to_string() };
        definitions.extend(ast::definitions(run.given.survey).map_err(unreadable)?);
    }
    definitions.retain(|definition| writer.patterns.checks_function(&definition.name));
    // The dump has the symbol of the object file, to which Darwin and 32-bit Windows add an underscore.
    let is_printed = |symbol: &str| writer.merged.prefixes.iter().any(|prefix| prefix.functions.contains_key(symbol));
    for definition in definitions.iter_mut().filter(|it| it.symbol.starts_with('_') && !is_printed(&it.symbol)) {
        definition.symbol.remove(0);
    }
    definitions.sort_by_key(|definition| definition.line);
    // The indices of lines that are just `//`. Above a function they are taken for the ends of its old checks.
    let mut blank_comments = Vec::new();
    let mut met_function = false;
    while let Some(line) = writer.next_line() {
        if writer.is_check(line) || line.trim_start() == "//." {
            writer.drop_line(None);
            continue;
        } else if line.trim_start() == "//" {
            blank_comments.push(writer.index());
            continue;
        }
        // Old checks end in `//` right above their function, which the compiler may have stopped emitting.
        if let [.., check, "//"] = writer.test.lines[..writer.index()]
            && writer.is_check(check)
            && !matches!(line.trim_start().get(..2), None | Some("//"))
        {
            blank_comments.drain(..).for_each(|index| writer.drop_earlier_line(index));
        }
        let number = writer.index() + 1;
        let here = definitions[definitions.partition_point(|it| it.line < number)..].iter();
        let mut written: Vec<&str> = Vec::new();
        // A line number may be that of a header, which the text on the line gives away.
        for definition in here.take_while(|it| it.line == number).filter(|it| line.contains(&it.written_as)) {
            if written.contains(&&*definition.symbol) {
                continue;
            }
            blank_comments.drain(..).for_each(|index| writer.drop_earlier_line(index));
            if !std::mem::replace(&mut met_function, true) {
                checks.write_globals(writer, BEFORE_FUNCTIONS);
            }
            if !written.is_empty() {
                writer.comment(&[]);
            }
            written.push(&definition.symbol);
            checks.write_function(writer, &definition.symbol);
        }
        blank_comments.drain(..).for_each(|index| writer.line(&[writer.test.lines[index].trim_end()]));
        writer.line(&[line]);
    }
    blank_comments.into_iter().for_each(|index| writer.line(&[writer.test.lines[index].trim_end()]));
    Ok(())
}
