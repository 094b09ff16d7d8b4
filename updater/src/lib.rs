//! From a test and its tool's output to the test with fresh FileCheck lines, in the formats of LLVM's update scripts.
//! This crate starts no process and reads no file.
//!
//! ```
//! use rir_updater::{Flags, RunOutput, Stage, TestFile};
//!
//! let (flags, _paths) = Flags::parse(["--version=1", "test.ll"])?;
//! let text = "; RUN: opt -S < %s | FileCheck %s\ndefine i8 @f(i8 %x) {\n  ret i8 %x\n}\n";
//! let file = TestFile::parse("test.ll", text.as_bytes(), &flags)?;
//!
//! // The caller reads the RUN lines, and runs those that the dialect takes.
//! let pipeline = vec![Stage { program: "opt".into(), arguments: vec!["-S".into()] }];
//! let dialect = file.dialect(&[pipeline.clone()])?;
//! let output = b"define i8 @f(i8 %x) {\n  ret i8 %x\n}\n";
//! let run = RunOutput { line: 1, prefixes: &["CHECK".into()], pipeline: &pipeline, output, ..Default::default() };
//!
//! let update = file.update(dialect, &[run])?;
//! assert!(update.text.contains("; CHECK-NEXT:    ret i8 [[X:%.*]]\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # What is left to the caller
//!
//! Running FileCheck on the result. Checks can still fail, for example when two RUN lines have only one prefix
//! between them and one of them deletes a function, or when a kept hand-written check no longer holds.
//!
//! # The way of an update
//!
//! `update` drives it. One of the `dialects` cuts each output into functions, and `merge` finds what the RUN lines
//! of each prefix agree on. The dialect then copies the test into a `writer`, with new checks in place of the old.
//! The `ledger` of both says which functions changed, and refuses an update that would lose checks needlessly.

#![forbid(unsafe_code)]

mod dialect;
mod dialects;
mod escape;
mod flags;
mod ir;
mod ledger;
mod merge;
mod options;
mod output;
mod patterns;
mod placement;
mod reading;
mod report;
mod run;
mod syntax;
mod test_file;
mod update;
mod writer;

pub use dialect::Dialect;
pub use escape::Literal;
pub use flags::{FlagError, Flags};
pub use options::{CheckGlobals, Filter, FilterKind, NEW_FILE_VERSION, NEWEST_VERSION, Options};
pub use report::{Refusal, Update, Warning};
pub use run::{PassedOver, RunOutput, Stage};
pub use syntax::defined_function;
pub use test_file::{Origin, TestFile};
