//! Mends the directives that an intended change of the output has broken.
//!
//! The checks are run, and the first failure gets one edit; then they are run again, until they pass. For that edit,
//! `align` finds the line of output that each directive near the failure stands for, and `rewrite` changes the literal
//! text of one pattern to match its line. Where lines have come between two that must be adjacent, they get `NEXT`
//! directives of their own. No directive is edited twice, so this ends.
//!
//! ```
//! use rir_checker::{Options, repair::Repair};
//!
//! let mut repair = Repair::new("; CHECK: [[SUM:%.*]] = add i32 %a, %b\n");
//! let output = b"%3 = add nsw i32 %a, %b\n";
//! repair.mend(&Options::default(), output, &str::to_owned, &rir_tool::Cancel::new())?;
//! assert_eq!(repair.text(), b"; CHECK: [[SUM:%.*]] = add nsw i32 %a, %b\n");
//! # Ok::<(), rir_checker::repair::Obstacle>(())
//! ```

mod align;
mod edit;
mod message;
mod obstacle;
mod rewrite;
mod scene;
mod words;

use rir_tool::Cancel;

pub use self::obstacle::{Cause, Obstacle};

use self::edit::Edit;
use self::scene::Scene;
use crate::check::prepare;
use crate::matching::{self, Detail};
use crate::options::Options;
use crate::parse::Rejection;
use crate::source::{Source, Sources};
use crate::text::count_newlines;

/// Turns a piece of output into a pattern that matches it.
pub type Quote<'a> = &'a dyn Fn(&str) -> String;

/// A check file as it is being mended, for one output after another.
#[derive(Clone, Debug)]
pub struct Repair {
    text: Vec<u8>,
    lines: Vec<Line>,
}

/// What has happened to a line of the check file.
#[derive(Clone, Copy, Debug, Default)]
struct Line {
    /// Its number before the repair. A new line has that of the line that it was put in front of.
    original: usize,
    is_written: bool,
    follows_new_lines: bool,
}

/// One edit that was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mended {
    /// The directive's line before the repair, from 1. New ones have that of the directive after them.
    pub line: usize,
    /// The prefix of the directive that is new or different.
    pub prefix: String,
    /// The line of the output that it is for, from 1.
    pub output_line: usize,
    /// So few words have stayed that only its place says that the line is the same.
    pub is_doubtful: bool,
}

impl Repair {
    /// `checks` is the text of a check file.
    pub fn new(checks: impl Into<Vec<u8>>) -> Self {
        let text = checks.into();
        let lines = (1..=count_newlines(&text) + 1).map(|original| Line { original, ..Line::default() }).collect();
        Self { text, lines }
    }

    /// The check file with the edits so far.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Edits the checks until they pass on `output`. The edits may break them for another output.
    pub fn mend(
        &mut self,
        options: &Options,
        output: &[u8],
        quote: Quote<'_>,
        cancel: &Cancel,
    ) -> Result<Vec<Mended>, Obstacle> {
        if output.is_empty() && !options.allow_empty {
            return Err(Cause::NoOutput.into());
        }
        let input = Source::canonical("", output.to_vec(), options);
        let mut all = Vec::new();
        loop {
            match self.step(options, &input, quote, cancel) {
                Ok(Some(mended)) => all.push(mended),
                Ok(None) => return Ok(all),
                Err(Obstacle { line, cause }) => {
                    return Err(Obstacle { line: line.map(|line| self.lines[line - 1].original), cause });
                }
            }
        }
    }

    /// Makes the edit for the first failure, if there is one.
    fn step(
        &mut self,
        options: &Options,
        input: &Source,
        quote: Quote<'_>,
        cancel: &Cancel,
    ) -> Result<Option<Mended>, Obstacle> {
        let sources = &Sources::new("", self.text.clone(), options);
        let (script, variables) = prepare(sources).map_err(|rejection| match rejection {
            Rejection::Message(message) => Cause::Malformed(message).into(),
            Rejection::Faults(faults) => Obstacle::of_faults(sources, &faults),
        })?;
        let findings =
            matching::run(&script, variables, &input.text, Detail { verbosity: 1, contexts: 1, blocks: &[] }, cancel)?;
        let Some(scene) = Scene::of_first_failure(sources, &script, input, &findings, quote, cancel) else {
            return Ok(None);
        };
        let Edit { splices, new_lines, mended } = scene.edit()?;
        let line = mended.line;
        let state = &mut self.lines[line - 1];
        let was_tried = if new_lines == 0 { &mut state.is_written } else { &mut state.follows_new_lines };
        if std::mem::replace(was_tried, true) {
            return Err(Obstacle { line: Some(line), cause: Cause::Unsettled });
        }
        let new = Line { is_written: true, ..*state };
        self.lines.splice(line - 1..line - 1, std::iter::repeat_n(new, new_lines));
        for (range, text) in splices.into_iter().rev() {
            self.text.splice(range, text);
        }
        Ok(Some(Mended { line: new.original, ..mended }))
    }
}
