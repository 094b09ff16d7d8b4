//! The calling convention of rir-lit's in-process tools.
//!
//! A tool is a function of an [`Invocation`]. It touches the outside world only through that, so
//! the standalone program and the runner's in-process call are the same function.
//!
//! What several tools need is here too: how LLVM spells a [`Flag`] and a [`pipeline`], and a [`diff`] of lines.

#![forbid(unsafe_code)]

mod cancel;
pub mod diff;
mod flag;
mod host;
pub mod pipeline;

use std::ffi::OsString;
use std::io::{Read, Write};

pub use cancel::{Cancel, Cancelled};
pub use flag::Flag;
pub use host::{Host, MemoryHost};

/// All that one run of a tool may use.
pub struct Invocation<'a> {
    /// The command line. The first word is the name that the tool was called by.
    pub args: &'a [OsString],
    pub host: &'a dyn Host,
    pub stdin: &'a mut dyn Read,
    pub stdout: &'a mut dyn Write,
    pub stderr: &'a mut dyn Write,
    pub cancel: &'a Cancel,
}

/// The candidate that `word` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let limit = (word.len() / 3).max(1);
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(word, candidate), candidate))
        .filter(|&(distance, _)| distance <= limit)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}
