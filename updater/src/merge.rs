//! Finds, for each prefix, the output on which all its RUN lines agree.
//!
//! The outputs are added one by one to each prefix of their RUN line. The first sets what the prefix has for each
//! function. Each later one must agree with that; if it does not, the prefix cannot check that function.

use rustc_hash::FxHashMap;

use crate::RunOutput;
use crate::output::{Definition, Function, Module, Section};

/// The function whose checks would hold for both, if there is one.
type Reconcile<'a, 'r> = &'r dyn Fn(&'a Function<'a>, &'a Function<'a>) -> Option<&'a Function<'a>>;

/// A RUN line with its output.
pub struct Run<'a> {
    pub line: usize,
    /// Indices into [`Merged::prefixes`].
    pub prefixes: Vec<usize>,
    pub module: &'a Module<'a>,
    pub given: RunOutput<'a>,
}

pub struct Prefix<'a> {
    pub name: &'a str,
    /// `None` where the RUN lines disagree.
    pub functions: FxHashMap<&'a str, Option<&'a Function<'a>>>,
    /// The functions of its first RUN line, in the order of the output.
    pub function_order: Vec<&'a str>,
    /// The numbers of its RUN lines.
    pub lines: Vec<usize>,
    /// By [`Section`]; `None` where the RUN lines disagree.
    pub sections: [Option<&'a [Definition<'a>]>; 4],
    /// By [`Section`]: the RUN lines disagree, but this is the last prefix of the last of them, so that line's output
    /// is used all the same.
    pub overruled: [bool; 4],
}

pub struct Merged<'a> {
    pub runs: Vec<Run<'a>>,
    pub prefixes: Vec<Prefix<'a>>,
}

impl<'a> Merged<'a> {
    pub fn new(outputs: &[RunOutput<'a>], modules: &'a [Module<'a>], reconcile: Reconcile<'a, '_>) -> Self {
        let mut merged = Self { runs: Vec::new(), prefixes: Vec::new() };
        for (output, module) in outputs.iter().zip(modules) {
            let prefixes: Vec<usize> = output.prefixes.iter().map(|name| merged.intern(name)).collect();
            for &index in &prefixes {
                let prefix = &mut merged.prefixes[index];
                prefix.add_functions(module, reconcile);
                prefix.add_globals(module, prefixes.last() == Some(&index));
                prefix.lines.push(output.line);
            }
            merged.runs.push(Run { line: output.line, prefixes, module, given: *output });
        }
        merged
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.prefixes.iter().position(|prefix| prefix.name == name)
    }

    fn intern(&mut self, name: &'a str) -> usize {
        self.find(name).unwrap_or_else(|| {
            self.prefixes.push(Prefix {
                name,
                functions: FxHashMap::default(),
                function_order: Vec::new(),
                lines: Vec::new(),
                sections: [None; 4],
                overruled: [false; 4],
            });
            self.prefixes.len() - 1
        })
    }
}

impl<'a> Prefix<'a> {
    fn add_functions(&mut self, module: &'a Module<'a>, reconcile: Reconcile<'a, '_>) {
        let is_first = self.lines.is_empty();
        for function in &module.functions {
            if let Some(agreed) = self.functions.get_mut(&*function.name) {
                *agreed = agreed.and_then(|earlier| reconcile(earlier, function));
            } else {
                self.functions.insert(&function.name, is_first.then_some(function));
                self.function_order.extend(is_first.then_some(&*function.name));
            }
        }
    }

    fn add_globals(&mut self, module: &'a Module<'a>, is_last_resort: bool) {
        for section in Section::ALL {
            let (definitions, index) = (module.section(section), section as usize);
            let agrees = self.lines.is_empty() || self.sections[index] == Some(definitions);
            self.sections[index] = (agrees || is_last_resort).then_some(definitions);
            self.overruled[index] |= !agrees && is_last_resort;
        }
    }
}
