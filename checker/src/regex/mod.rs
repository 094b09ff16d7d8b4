//! POSIX extended regular expressions on bytes.
//!
//! The leftmost match wins, and of those the longest. Within it each element, from left to right,
//! takes as much as the rest allows; parentheses alone do not make an element. [`Search`] does that
//! in linear time. Back-references need [`find_with_backrefs`], which does not.

mod backrefs;
mod bracket;
mod fragment;
mod nfa;
mod quirks;
mod search;
mod set;
mod syntax;
mod visited;

pub use backrefs::find_with_backrefs;
pub use fragment::Fragment;
pub use quirks::Quirks;
pub use search::Search;
pub use syntax::{LIMITS, Node};

/// The error is a message, in LLVM's words where it has some.
pub type Parsed<T> = Result<T, &'static str>;
