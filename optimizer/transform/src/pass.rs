//! What a pass is, and what it is given.

use std::io::Write;

use rir_analysis::rule_log::Observer;
use rir_ir::print::ModuleNumbers;
use rir_ir::{Attr, Context, DomTree, Function, Loops, Module};
use rir_tool::{Cancel, Cancelled};

/// A pass's entry in the registry, `rir_optimizer::passes::ALL`.
#[derive(Debug)]
pub struct Pass {
    /// As in `-passes=`, without parameters: `early-cse`, `print<loops>`.
    pub name: &'static str,
    /// One line, for `--print-passes`.
    pub summary: &'static str,
    pub kind: Kind,
    /// What may stand in `name<a;no-b;c=1>`. One that ends in `=` takes a number; any other is a
    /// switch, which `no-` turns off. The pipeline refuses all that are not listed.
    pub parameters: &'static [&'static str],
    /// The command-line options that it reads, without the dash, and with `=` if they take a number.
    pub options: &'static [&'static str],
    pub run: fn(&mut Function, &mut Env) -> PassResult,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Changes a function, unless that is `optnone`.
    Function,
    /// Likewise, and is called once for all the loops. It starts with `LoopEditor::canonical`.
    Loop,
    /// Changes nothing, and sees `optnone` functions too.
    Printer,
}

impl Pass {
    /// A [`Kind::Function`] pass without parameters or options; give others with `..Pass::new(..)`.
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        run: fn(&mut Function, &mut Env) -> PassResult,
    ) -> Self {
        Self { name, summary, kind: Kind::Function, parameters: &[], options: &[], run }
    }
}

/// All that a pass may use besides the function.
pub struct Env<'a> {
    pub ctx: &'a Context,
    /// For flags and named metadata. The body of the function is out of it while the pass runs.
    pub module: &'a Module,
    pub cancel: &'a Cancel,
    pub parameters: &'a Settings,
    pub options: &'a Settings,
    /// Whether the pass stands in `loop-mssa(...)`.
    pub memory_ssa: bool,
    /// What the pass has found to hold of the function's result. The driver adds it to the function's attributes.
    pub result_attr: Option<Attr>,
    /// Where printers write: standard error, as in LLVM.
    pub log: &'a mut dyn Write,
    /// For printers: filled by the first that needs it, and kept for the functions that follow.
    pub module_numbers: &'a mut Option<ModuleNumbers>,
    /// Who wants to know which rules fire.
    pub observer: Option<&'a dyn Observer>,
}

/// The values given to parameters or to options. Of several for one name, the last counts.
#[derive(Clone, Debug, Default)]
pub struct Settings(Vec<(&'static str, i64)>);

impl Settings {
    /// `declared` is as the pass lists it.
    pub fn set(&mut self, declared: &'static str, value: i64) {
        self.0.push((declared.trim_end_matches('='), value));
    }

    /// `name` is without `=`.
    pub fn number(&self, name: &str) -> Option<i64> {
        self.0.iter().rev().find(|(own, _)| *own == name).map(|&(_, value)| value)
    }

    pub fn switch(&self, name: &str) -> Option<bool> {
        self.number(name).map(|value| value != 0)
    }
}

pub type PassResult = Result<(), PassError>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PassError {
    Cancelled,
    /// A check that the pipeline asked for failed, as it would in LLVM.
    Failed(String),
    /// The input or a setting needs something that the bundled optimizer lacks.
    Unsupported(String),
}

impl From<Cancelled> for PassError {
    fn from(_: Cancelled) -> Self {
        PassError::Cancelled
    }
}

impl From<std::io::Error> for PassError {
    fn from(error: std::io::Error) -> Self {
        PassError::Failed(format!("cannot write: {error}"))
    }
}

/// Each loop lists the blocks of those inside it, which is quadratic in the depth.
const MAX_LOOP_DEPTH: u32 = 256;

/// The loops of a function, unless they are nested too deeply for a pass to work on.
pub fn find_loops(f: &Function, dom: &DomTree) -> Result<Loops, PassError> {
    Loops::up_to_depth(f, dom, MAX_LOOP_DEPTH)
        .ok_or_else(|| PassError::Unsupported(format!("loops are nested more than {MAX_LOOP_DEPTH} deep")))
}
