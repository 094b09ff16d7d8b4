//! Checks the rules of the language reference that the grammar does not express.

mod attributes;
mod body;
mod calls;
mod exceptions;
mod globals;
mod metadata;

use std::fmt;

use crate::print::Printer;
use crate::{Context, Function, Inst, Module, ParseError};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    pub message: String,
    /// The instruction or the global at fault, as text.
    pub subject: String,
    /// Where that stands in the text that the module was read from.
    pub offset: Option<usize>,
}

impl VerifyError {
    /// The error at its line and column of `text`.
    pub fn locate(self, text: &[u8]) -> ParseError {
        match self.offset {
            Some(offset) => ParseError::new(text, offset, self.message),
            None => ParseError::new(b"", 0, self.to_string()),
        }
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.message, self.subject)
    }
}

impl std::error::Error for VerifyError {}

/// The outcome of one rule; the error says which rule is broken.
type Check = Result<(), String>;

fn require(holds: bool, rule: &str) -> Check {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

/// Reports the first broken rule.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    let ctx = &module.ctx;
    for global in ctx.globals() {
        globals::check(ctx, ctx.global(global)).map_err(|message| VerifyError {
            message,
            subject: Printer::new(ctx).text(|printer| printer.put("  ").global_name(global)),
            offset: ctx.global(global).source_offset.map(|at| at as usize),
        })?;
    }
    metadata::check_named(module).map_err(|message| VerifyError {
        message,
        subject: "  in the module's named metadata".into(),
        offset: module.named_metadata_offset,
    })?;
    let mut passed = calls::Passed::default();
    module.functions.iter().try_for_each(|f| verify_body(ctx, f, &mut passed))
}

/// Checks one body, but not the function's own signature and attributes.
pub fn verify_function(ctx: &Context, f: &Function) -> Result<(), VerifyError> {
    verify_body(ctx, f, &mut calls::Passed::default())
}

fn verify_body(ctx: &Context, f: &Function, passed: &mut calls::Passed) -> Result<(), VerifyError> {
    body::check(ctx, f, passed).map_err(|(inst, message)| {
        let mut printer = Printer::new(ctx);
        let name = printer.text(|printer| printer.global_name(f.global));
        printer.enter(f);
        // A pass may have left an instruction that has not the operands to be printed.
        let shown = inst.filter(|&inst| body::is_well_typed(ctx, f, inst));
        let text = shown.map(|inst: Inst| printer.text(|printer| printer.instruction(inst)));
        let text = text.or(inst.map(|inst| f.op(inst).name().to_owned())).unwrap_or_default();
        let offset =
            inst.and_then(|inst| f.source_offset(inst)).or(ctx.global(f.global).source_offset.map(|at| at as usize));
        VerifyError { message, subject: format!("  in {name}: {}", text.trim_start()), offset }
    })
}
