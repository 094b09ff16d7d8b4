//! `--function`: running and checking only some functions of a test.
//!
//! Three things are narrowed. FileCheck counts only the blocks that [`Outline`] gives to the functions, and the validator
//! judges only them. Where it cannot change the result, [`slice`] also empties the other functions before `opt` reads them.

mod outline;
mod slice;

use std::ffi::OsString;

use bstr::ByteSlice;
use rayon::prelude::*;
use rir_checker::{Block, CommandLine};
use rir_tool::Host;

pub use outline::{Outline, global_in};
pub use slice::slice;

use crate::error::{Error, Result};
use crate::files;
use crate::suite::Test;

/// The check file of one call of FileCheck.
pub struct CheckFile {
    outline: Outline,
    blocks: Vec<Block>,
}

impl CheckFile {
    /// `None` if FileCheck will reject the command or the file, or reads the checks from its standard input.
    pub fn of(args: &[OsString], host: &dyn Host) -> Option<Self> {
        let command = CommandLine::parse(args, host).ok()?;
        let text = host.read(&command.check_file.filter(|file| file.as_os_str() != "-")?).ok()?;
        let blocks = Block::all(&text, &command.options);
        (!blocks.is_empty()).then(|| Self { outline: Outline::of(&text.to_str_lossy()), blocks })
    }

    /// For each block, whether it is about one of `functions`.
    pub fn chosen(&self, functions: &[String]) -> Vec<bool> {
        self.outline.chosen(&self.blocks, functions)
    }

    /// The function that the check on `line` is about. `None` for a label, which also ends the block before it.
    pub fn function_at(&self, line: usize) -> Option<String> {
        let index = self.blocks.iter().position(|block| block.checks.iter().any(|check| check.line == line))?;
        self.outline.owners(&self.blocks)[index].iter().flatten().next().map(|name| name.to_string())
    }
}

/// Those of `functions` that `test` defines, or has a label for.
pub fn present<'f>(test: &Test, functions: &'f [String]) -> Vec<&'f String> {
    if functions.is_empty() {
        return Vec::new();
    }
    let source = files::read_regular(&test.source()).unwrap_or_default();
    let mut found: Vec<_> = functions.iter().filter(|name| source.contains_str(name)).collect();
    if !found.is_empty() {
        let outline = Outline::of(&source.to_str_lossy());
        found.retain(|name| outline.names().any(|known| known == *name));
    }
    found
}

/// Fails for a name that is in none of `tests`.
pub fn ensure_present(tests: &[Test], functions: &[String]) -> Result<()> {
    let is_absent = |name: &&String| tests.par_iter().all(|test| present(test, std::slice::from_ref(name)).is_empty());
    let Some(name) = functions.iter().find(is_absent) else { return Ok(()) };
    let [test] = tests else {
        return Err(Error::new(format!("--function: none of the {} tests has @{name}", tests.len())));
    };
    let outline = Outline::of(&files::read_regular(&test.source()).unwrap_or_default().to_str_lossy());
    let advice = rir_tool::nearest(name, outline.names()).map(|near| format!("; did you mean @{near}?"));
    Err(Error::new(format!("--function: {} has no @{name}{}", test.name(), advice.unwrap_or_default())))
}
