//! LLVM IR from `opt`, checked inside each function as `update_test_checks.py` does.

use super::{Rules, ends_in_tool};
use crate::ir::{self, AFTER_FUNCTIONS, BEFORE_FUNCTIONS, Checks};
use crate::options::{Novelty, Record};
use crate::output::{Function, Module};
use crate::placement::{self, InFunctions};
use crate::reading::Reading;
use crate::syntax::is_switch_case;
use crate::writer::Writer;
use crate::{Options, Refusal, Stage, TestFile};

pub struct Ir;

impl Rules for Ir {
    fn comment<'a>(&self, test: &TestFile<'a>) -> Option<&'a str> {
        test.is_ir().then_some(";")
    }

    fn takes(&self, pipeline: &[Stage], options: &Options) -> bool {
        ends_in_tool(pipeline, options, "opt")
    }

    fn feeds_on_stdin(&self) -> bool {
        true
    }

    fn recorded_flags(&self, options: &Options) -> String {
        Record::new(options)
            .tool("opt")
            .function()
            .switch("-p", options.preserve_names)
            .function_signature()
            .switch("--scrub-attributes", options.scrub_attributes)
            .switch("--check-attributes", options.check_attributes)
            .check_globals()
            .switch("--check-inst-comments", options.check_inst_comments)
            .finish()
    }

    fn read<'a>(&self, reading: Reading<'a>) -> Result<Module<'a>, Refusal> {
        Ok(ir::read(reading))
    }

    fn reconcile<'a>(&self, a: &'a Function<'a>, b: &'a Function<'a>, options: &Options) -> Option<&'a Function<'a>> {
        ir::agree(a, b, options).then_some(b)
    }

    fn labelled<'a>(&self, pattern: &'a str) -> Option<&'a str> {
        ir::labelled(pattern)
    }

    fn write(&self, writer: &mut Writer<'_>) -> Result<(), Refusal> {
        let mut checks = Checks::new(writer).keeping_names(writer);
        if writer.options.include_generated_funcs {
            checks.write_at_end(writer);
        } else {
            placement::in_functions(writer, &mut checks);
        }
        checks.write_globals(writer, AFTER_FUNCTIONS);
        writer.list_unused_prefixes();
        Ok(())
    }
}

impl<'a> InFunctions<'a> for Checks<'a> {
    const OWNS_CHECKS_OUTSIDE: bool = true;

    fn before_first_function(&mut self, writer: &mut Writer<'a>) {
        self.write_globals(writer, BEFORE_FUNCTIONS);
    }

    fn check(&mut self, writer: &mut Writer<'a>, name: &'a str) {
        self.write_function(writer, name);
    }

    fn indentation(&self, code: &str, options: &Options) -> Option<&'static str> {
        let is_record = code.starts_with("#dbg_") && (options.version >= 6 || options.has(Novelty::DeepRecords));
        Some(if is_record || (options.version >= 7 && is_switch_case(code)) { "    " } else { "  " })
    }
}
