//! What `opt` prints of an analysis, checked as `update_analyze_test_checks.py` does.

use super::Rules;
use super::ir::Ir;
use crate::ir::{self, Globals, Naming, Scanner, Scope};
use crate::output::{Function, Module};
use crate::placement::{self, InFunctions};
use crate::reading::Reading;
use crate::syntax::{after_define, is_name_byte, split_while};
use crate::writer::Writer;
use crate::{Options, Refusal, RunOutput, Stage, TestFile};

const PRINTER_HEADING: &str = "Printing analysis ";
const LOOP_HEADINGS: [&str; 2] = ["LV: Checking a loop in ", "LDist: Checking a loop in "];

pub struct Analysis;

/// Whether a RUN line asks for an analysis, and prints that and no IR.
pub fn is_printed_by(run: &RunOutput<'_>) -> bool {
    let mut arguments = run.pipeline.iter().flat_map(|stage| &stage.arguments);
    arguments.any(|word| word.contains("print<") || word.contains("-debug")) && {
        let output = String::from_utf8_lossy(run.output);
        LOOP_HEADINGS.iter().chain([&PRINTER_HEADING]).any(|heading| output.contains(heading))
            && !output.lines().any(|line| after_define(line).is_some())
    }
}

impl Rules for Analysis {
    fn comment<'a>(&self, test: &TestFile<'a>) -> Option<&'a str> {
        Ir.comment(test)
    }

    fn takes(&self, pipeline: &[Stage], options: &Options) -> bool {
        Ir.takes(pipeline, options)
    }

    fn feeds_on_stdin(&self) -> bool {
        true
    }

    fn recorded_flags(&self, options: &Options) -> String {
        Ir.recorded_flags(options)
    }

    fn read<'a>(&self, reading: Reading<'a>) -> Result<Module<'a>, Refusal> {
        let output = reading.output;
        let is_printer = output.contains(PRINTER_HEADING);
        let [vectorize, distribute] = LOOP_HEADINGS;
        let reports: Vec<&str> = match is_printer {
            true => output.split(PRINTER_HEADING).collect(),
            false => output.split(vectorize).flat_map(|part| part.split(distribute)).collect(),
        };
        let function = |report: &'a str| {
            let (heading, body) = report.split_once('\n')?;
            let quoted = if is_printer { heading.split_once(" for function ")?.1 } else { heading };
            Some(ir::tidy_function(reading, self.labelled(quoted)?, body))
        };
        Ok(reports.into_iter().skip(1).filter_map(function).collect())
    }

    fn labelled<'a>(&self, pattern: &'a str) -> Option<&'a str> {
        let (name, rest) = split_while(pattern.strip_prefix('\'')?, is_name_byte);
        (!name.is_empty() && rest.starts_with('\'')).then_some(name)
    }

    fn write(&self, writer: &mut Writer<'_>) -> Result<(), Refusal> {
        let globals = vec![Globals::default(); writer.merged.prefixes.len()];
        placement::in_functions(writer, &mut Checks { naming: Naming::new(writer.options), globals });
        writer.list_unused_prefixes();
        Ok(())
    }
}

/// The variables for addresses that the checks so far have defined.
struct Checks<'a> {
    naming: Naming<'a>,
    /// By prefix.
    globals: Vec<Globals<'a>>,
}

impl<'a> Checks<'a> {
    fn write(&mut self, writer: &mut Writer<'a>, function: &'a Function<'a>, prefixes: &[usize]) {
        let Some(&prefix) = prefixes.last() else { return };
        writer.check(prefix, &["-LABEL: '", &function.name, "'"]);
        let lines: Vec<&str> = function.body.lines().collect();
        let known: Vec<&Globals> = prefixes.iter().map(|&prefix| &self.globals[prefix]).collect();
        let mut defined = Globals::default();
        let mut scope = Scope::new(&mut self.naming, Scanner::Analysis, &known, &mut defined, None);
        for pattern in scope.function("", &lines, &[]).1 {
            match (pattern.is_empty(), writer.options.leaves_gaps()) {
                (true, true) => {}
                (true, false) => writer.check(prefix, &["-EMPTY:"]),
                (false, true) => writer.check(prefix, &[":  ", &pattern]),
                (false, false) => writer.check(prefix, &["-NEXT:  ", &pattern]),
            }
        }
        if !lines.is_empty() {
            writer.comment(&[]);
        }
        self.globals[prefix].extend(defined);
    }
}

impl<'a> InFunctions<'a> for Checks<'a> {
    fn check(&mut self, writer: &mut Writer<'a>, name: &'a str) {
        writer.check_function(name, |writer, function, prefixes, _| self.write(writer, function, prefixes));
    }

    fn indentation(&self, _: &str, _: &Options) -> Option<&'static str> {
        Some("  ")
    }
}
