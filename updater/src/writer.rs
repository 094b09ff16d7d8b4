//! The new text as it grows, with what the checks written so far have defined.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::merge::Merged;
use crate::names::{Globals, Naming, Scanner, tbaa};
use crate::output::Section;
use crate::patterns::Patterns;
use crate::{Format, Options, Warning};

/// The patterns of a function's old checks, by its name and the index of the prefix.
pub type OldChecks<'a> = FxHashMap<(&'a str, usize), Vec<&'a str>>;

pub struct Writer<'a> {
    pub text: String,
    pub format: Format,
    pub scanner: Scanner,
    /// The options at the top of the file.
    pub options: &'a Options,
    pub patterns: &'a Patterns,
    pub merged: &'a Merged<'a>,
    pub old_checks: OldChecks<'a>,
    pub naming: Naming<'a>,
    /// By prefix.
    pub globals: Vec<Globals<'a>>,
    /// By prefix; empty before format version 6.
    pub access_types: Vec<FxHashMap<&'a str, String>>,
    /// By prefix: whether a function is checked under it.
    pub is_used: Vec<bool>,
    pub checked_functions: FxHashSet<&'a str>,
    pub warnings: Vec<Warning>,
}

impl<'a> Writer<'a> {
    pub fn new(
        format: Format,
        scanner: Scanner,
        options: &'a Options,
        patterns: &'a Patterns,
        merged: &'a Merged<'a>,
        old_checks: OldChecks<'a>,
    ) -> Self {
        let count = merged.prefixes.len();
        let access_types = |prefix| {
            let run = merged.runs.iter().find(|run| run.prefixes.contains(&prefix));
            run.map(|run| tbaa::access_types(run.module.section(Section::Metadata))).unwrap_or_default()
        };
        Self {
            text: String::new(),
            format,
            scanner,
            options,
            patterns,
            merged,
            old_checks,
            naming: Naming::new(options),
            globals: vec![Globals::default(); count],
            access_types: (0..count).filter(|_| options.version >= 6).map(access_types).collect(),
            is_used: vec![false; count],
            checked_functions: FxHashSet::default(),
            warnings: Vec::new(),
        }
    }

    pub fn line(&mut self, parts: &[&str]) {
        push_line(&mut self.text, parts);
    }

    pub fn warn(&mut self, warning: Warning) {
        if self.warnings.last() != Some(&warning) {
            self.warnings.push(warning);
        }
    }
}

pub fn push_line(text: &mut String, parts: &[&str]) {
    text.extend(parts.iter().copied());
    text.push('\n');
}
