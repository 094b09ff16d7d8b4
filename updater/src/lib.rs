//! Test text + tool output -> test text with fresh FileCheck lines, in the formats of LLVM's
//! `update_test_checks.py` and `update_analyze_test_checks.py`. Knows nothing of processes or files.
//!
//! ```
//! use rir_updater::{Flags, RunOutput, TestFile};
//!
//! let (flags, _paths) = Flags::parse(["--version=1", "test.ll"])?;
//! let text = "; RUN: opt -S < %s | FileCheck %s\ndefine i8 @f(i8 %x) {\n  ret i8 %x\n}\n";
//! let file = TestFile::parse(text.as_bytes(), &flags)?;
//! file.ensure_updatable()?;
//!
//! let run = &file.run_lines()[0];
//! let command = run.command.as_ref().expect("the line pipes opt into FileCheck");
//! let output = b"define i8 @f(i8 %x) {\n  ret i8 %x\n}\n"; // The caller runs the tool.
//! let prefixes = &command.prefixes;
//! let update = file.update(&[RunOutput { line: run.line, prefixes, arguments: &command.arguments, output }])?;
//! assert!(update.text.contains("; CHECK-NEXT:    ret i8 [[X:%.*]]\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # What to run
//!
//! [`TestFile::run_lines`] says which RUN lines LLVM's script uses and why it skips the others, and [`Command`] says
//! how it feeds the tool. A caller with a shell of its own may pass more lines than the script would use; the
//! result then differs from the script's in the checks for those lines' prefixes.
//!
//! # What is left to the caller
//!
//! Running FileCheck on the result. Checks can still fail, for example when two RUN lines have only one prefix
//! between them and one of them deletes a function, or when a kept hand-written check no longer holds.
//!
//! # The way of an update
//!
//! `output` cuts each tool output into functions and globals, `merge` finds what the RUN lines of each prefix
//! agree on, and `rewrite` copies the test while `function_checks` and `global_checks` write the new lines, with
//! FileCheck variables from `names`.

mod escape;
mod flags;
mod function_checks;
mod global_checks;
mod merge;
mod names;
mod options;
mod output;
mod patterns;
mod report;
mod rewrite;
mod run_line;
mod syntax;
mod test_file;
mod writer;

pub use flags::{FlagError, Flags};
pub use options::{CheckGlobals, Filter, FilterKind, NEW_FILE_VERSION, NEWEST_VERSION, Options};
pub use report::{Refusal, Update, Warning};
pub use run_line::{Command, RunLine, RunOutput, Skip, check_prefixes};
pub use test_file::{Format, Origin, TestFile};
