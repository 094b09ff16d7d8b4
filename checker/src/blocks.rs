//! The blocks of a check file, for a caller that wants the verdict on only some of them.
//!
//! Labels divide the directives into blocks, and each block is matched against its own part of the input. The first
//! block holds whatever comes before the first label, and may be empty.

use crate::options::Options;
use crate::parse::directive::Kind;
use crate::parse::{Directive, Script};
use crate::source::Sources;

/// A label, and the directives up to the next one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// `None` for the first block.
    pub label: Option<Check>,
    /// The directives after the label.
    pub checks: Vec<Check>,
    /// Whether one of them uses a variable that an earlier block has to define.
    pub inherits_variables: bool,
}

/// A directive in a check file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// From 1.
    pub line: usize,
    /// What follows the colon.
    pub pattern: String,
}

impl Block {
    /// The blocks that FileCheck sees in the text `checks`. There is none if it rejects that text.
    pub fn all(checks: &[u8], options: &Options) -> Vec<Self> {
        let sources = Sources::new("", checks.to_vec(), options);
        let Ok(script) = Script::parse(&sources) else { return Vec::new() };
        let (mut blocks, mut block) = (Vec::new(), Self::default());
        let (mut defined_earlier, mut defined_here) = (rustc_hash::FxHashSet::default(), Vec::new());
        for directive @ &Directive { form, pattern, line, .. } in &script.directives {
            let Some(line) = line else { continue };
            let check = Check { line, pattern: String::from_utf8_lossy(pattern).into_owned() };
            if form.kind == Kind::Label {
                blocks.push(std::mem::replace(&mut block, Self { label: Some(check), ..Self::default() }));
                defined_earlier.extend(defined_here.drain(..));
                continue;
            }
            block.inherits_variables |= script.variables_used(directive).any(|name| defined_earlier.contains(name));
            for name in script.variables_defined(directive) {
                defined_earlier.remove(name);
                defined_here.push(name);
            }
            block.checks.push(check);
        }
        blocks.push(block);
        blocks
    }
}
