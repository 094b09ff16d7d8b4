//! `-print-changed`, `-print-before-all`, `-print-after-all` and `-print-rules`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Write};

use rir_analysis::rule_log::{Observer, Rewrite, Rule};
use rir_ir::{Context, Module, Op, Sym};
use rir_tool::diff::pieces;
use rir_transform::pass::Pass;

#[derive(Default)]
pub struct Tracing {
    pub before: bool,
    pub after: bool,
    pub changes: Option<Changes>,
    pub rules: Option<Rules>,
}

/// How `-print-changed` reports.
#[derive(Clone, Copy)]
pub struct Changes {
    /// Leaves out the module at the start, and the passes that changed nothing.
    quiet: bool,
    diff: bool,
}

impl Changes {
    pub fn named(style: &str) -> Option<Self> {
        let known = matches!(style, "" | "quiet" | "diff" | "diff-quiet");
        known.then(|| Self { quiet: style.ends_with("quiet"), diff: style.starts_with("diff") })
    }
}

/// What `-print-rules` has collected.
pub enum Rules {
    /// The lines for the pass that is running.
    Each(RefCell<String>),
    Count(RefCell<BTreeMap<Rule, u64>>),
}

impl Rules {
    pub fn named(style: &str) -> Option<Self> {
        match style {
            "" => Some(Self::Each(RefCell::default())),
            "count" => Some(Self::Count(RefCell::default())),
            _ => None,
        }
    }
}

impl Observer for Rules {
    fn rewritten(&self, ctx: &Context, Rewrite { subject: (op, name), rules, .. }: Rewrite<'_>) {
        match self {
            Self::Each(lines) => {
                let mut lines = lines.borrow_mut();
                *lines += &subject_text(ctx, op, name);
                lines.extend(rules.iter().rev().map(|rule| format!("  {rule}\n")));
            }
            Self::Count(counts) => {
                rules.into_iter().for_each(|rule| *counts.borrow_mut().entry(rule).or_default() += 1)
            }
        }
    }
}

fn subject_text(ctx: &Context, op: Op, name: Sym) -> String {
    if name == Sym::EMPTY { format!("{}\n", op.name()) } else { format!("%{} = {}\n", ctx.text(name), op.name()) }
}

impl Tracing {
    pub fn observer(&self) -> Option<&dyn Observer> {
        self.rules.as_ref().map(|rules| rules as _)
    }

    pub fn finish(&self, out: &mut dyn Write) -> io::Result<()> {
        let Some(Rules::Count(counts)) = &self.rules else { return Ok(()) };
        counts.take().iter().try_for_each(|(rule, count)| writeln!(out, "{count:7} {rule}"))
    }

    pub fn start(&self, module: &Module, out: &mut dyn Write) -> io::Result<()> {
        if self.changes.is_some_and(|changes| !changes.quiet) {
            writeln!(out, "*** IR Dump At Start ***")?;
            write_module(module, out)?;
        }
        Ok(())
    }

    /// Returns the function's text, if [`Self::after_pass`] will need it.
    pub fn before_pass(&self, module: &Module, index: usize, pass: &Pass, out: &mut dyn Write) -> io::Result<String> {
        if self.before {
            write!(out, "; *** IR Dump Before {} ***\n{}", title(module, index, pass), function_text(module, index))?;
        }
        Ok(self.changes.map(|_| function_text(module, index)).unwrap_or_default())
    }

    pub fn after_pass(
        &self,
        module: &Module,
        index: usize,
        pass: &Pass,
        before: String,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        if let Some(Rules::Each(lines)) = &self.rules
            && !lines.borrow().is_empty()
        {
            write!(out, "*** Rules Of {} ***\n{}", title(module, index, pass), lines.take())?;
        }
        if !self.after && self.changes.is_none() {
            return Ok(());
        }
        let (title, after) = (title(module, index, pass), function_text(module, index));
        if self.after {
            write!(out, "; *** IR Dump After {title} ***\n{after}")?;
        }
        match self.changes {
            Some(Changes { quiet: false, .. }) if before == after => {
                writeln!(out, "*** IR Dump After {title} omitted because no change ***")
            }
            Some(Changes { diff, .. }) if before != after => {
                let shown = if diff { difference(&before, &after) } else { after };
                write!(out, "*** IR Dump After {title} ***\n{shown}")
            }
            _ => Ok(()),
        }
    }
}

fn difference(before: &str, after: &str) -> String {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    pieces(&old, &new)
        .iter()
        .flat_map(|piece| piece.signed(&old, &new))
        .map(|(sign, line)| format!("{sign}{line}"))
        .collect()
}

/// Tools that read these dumps know a pass by the name of its class in LLVM.
fn title(module: &Module, index: usize, pass: &Pass) -> String {
    let class = match pass.name {
        "adce" => "ADCEPass",
        "dce" => "DCEPass",
        "early-cse" => "EarlyCSEPass",
        "gvn" => "GVNPass",
        "indvars" => "IndVarSimplifyPass",
        "instcombine" => "InstCombinePass",
        "instsimplify" => "InstSimplifyPass",
        "lcssa" => "LCSSAPass",
        "licm" => "LICMPass",
        "loop-rotate" => "LoopRotatePass",
        "loop-simplify" => "LoopSimplifyPass",
        "mem2reg" => "PromotePass",
        "objc-arc-contract" => "ObjCARCContractPass",
        "sccp" => "SCCPPass",
        "simple-loop-unswitch" => "SimpleLoopUnswitchPass",
        "simplifycfg" => "SimplifyCFGPass",
        "sroa" => "SROAPass",
        other => other,
    };
    format!("{class} on {}", String::from_utf8_lossy(module.ctx.global_name(module.functions[index].global)))
}

pub fn function_text(module: &Module, index: usize) -> String {
    let mut text = Vec::new();
    rir_ir::print::function(module, &module.functions[index], &mut text);
    String::from_utf8_lossy(&text).into_owned()
}

pub fn write_module(module: &Module, out: &mut dyn Write) -> io::Result<()> {
    let mut text = Vec::new();
    rir_ir::print::module(module, &mut text);
    out.write_all(&text)
}
