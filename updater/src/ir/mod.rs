//! Checks for output that is LLVM IR, whichever tool printed it.
//!
//! `read` cuts the output into functions and globals. `functions` and `globals` write their checks, with FileCheck
//! variables from `names`.

mod functions;
mod globals;
mod names;
mod read;

use rustc_hash::FxHashMap;

pub use globals::{AFTER_FUNCTIONS, BEFORE_FUNCTIONS};
pub use names::{Globals, Naming, Scanner, Scope};
pub use read::{agree, read, tidy_function};

use crate::output::Section;
use crate::placement;
use crate::syntax::{Directive, after_define, is_name_byte, split_while};
use crate::writer::Writer;
use names::tbaa;

/// What the checks written so far have defined.
pub struct Checks<'a> {
    naming: Naming<'a>,
    /// By prefix.
    globals: Vec<Globals<'a>>,
    /// By prefix; empty before format version 6.
    access_types: Vec<FxHashMap<&'a str, String>>,
    /// The patterns of a function's old checks, by its name and the index of the prefix.
    old: FxHashMap<(&'a str, usize), Vec<&'a str>>,
}

impl<'a> Checks<'a> {
    pub fn new(writer: &Writer<'a>) -> Self {
        let (merged, count) = (writer.merged, writer.merged.prefixes.len());
        let access_types = |prefix| {
            let run = merged.runs.iter().find(|run| run.prefixes.contains(&prefix));
            run.map(|run| tbaa::access_types(run.module.section(Section::Metadata))).unwrap_or_default()
        };
        Self {
            naming: Naming::new(writer.options),
            globals: vec![Globals::default(); count],
            access_types: (0..count).filter(|_| writer.options.version >= 6).map(access_types).collect(),
            old: FxHashMap::default(),
        }
    }

    /// Has variables keep their names from the checks that follow each old label, wherever in the file that is.
    pub fn keeping_names(mut self, writer: &Writer<'a>) -> Self {
        let mut current: Option<(&str, &mut Vec<&str>)> = None;
        for line in &writer.test.lines {
            let Some(directive) = Directive::parse(line) else {
                current = None;
                continue;
            };
            if directive.kind == "LABEL" {
                let key = labelled_with_parenthesis(directive.pattern).zip(writer.merged.find(directive.prefix));
                current = key.map(|key| (directive.prefix, self.old.entry(key).insert_entry(Vec::new()).into_mut()));
            } else {
                current = current.filter(|(prefix, _)| *prefix == directive.prefix);
                if let Some((_, patterns)) = current.as_mut().filter(|_| !matches!(directive.kind, "SAME" | "EMPTY")) {
                    patterns.push(directive.pattern);
                }
            }
        }
        self
    }

    /// `--include-generated-funcs`: copies the test, and then checks the globals and every function of the output.
    pub fn write_at_end(&mut self, writer: &mut Writer<'a>) {
        placement::without_checks(writer);
        self.write_globals(writer, BEFORE_FUNCTIONS);
        writer.check_all_functions(|writer, function, prefixes| self.write_block(writer, function, prefixes, false));
    }
}

/// The function that a label such as `define {{[^@]+}}@f` names.
pub fn labelled(pattern: &str) -> Option<&str> {
    let pattern = pattern.split_once("{{[^@]+}}").map_or(pattern, |(_, rest)| rest);
    let name = split_while(pattern.split_once('@')?.1.trim_start_matches('"'), is_name_byte).0;
    (!name.is_empty()).then_some(name)
}

/// The script takes old names only from labels that read `@f(` or `define ... @f(`.
fn labelled_with_parenthesis(pattern: &str) -> Option<&str> {
    let rest = pattern.strip_prefix('@').or_else(|| Some(after_define(pattern)?.split_once('@')?.1))?;
    let (name, rest) = split_while(rest, is_name_byte);
    (!name.is_empty() && rest.trim_ascii_start().starts_with('(')).then_some(name)
}
