//! Which rules made a rewrite.
//!
//! A pass that is being observed hands a [`RuleLog`] to its rules. Each step of a `rules!` block adds itself when it
//! applies, and a step that gives up takes back what the rules that it called have added. Unobserved, there is no log.

use std::cell::RefCell;
use std::fmt;

use rir_ir::{Context, Function, Op, Sym};

/// One step of a `rules!` block, by the place where it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rule {
    pub file: &'static str,
    pub line: u32,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// The rules that have applied to the instruction at hand, each after those that it rests on.
#[derive(Default)]
pub struct RuleLog(RefCell<Vec<Rule>>);

impl RuleLog {
    pub fn take(&self) -> Vec<Rule> {
        self.0.take()
    }
}

/// Where the log stood when a `rules!` block was entered.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl Mark {
    #[inline]
    pub fn new(log: Option<&RuleLog>) -> Self {
        Self(log.map_or(0, |log| log.0.borrow().len()))
    }

    /// Forgets the rules since the mark, whose results were not used.
    #[inline]
    pub fn rewind(self, log: Option<&RuleLog>) {
        #[cold]
        fn truncate(log: &RuleLog, length: usize) {
            log.0.borrow_mut().truncate(length);
        }
        if let Some(log) = log {
            truncate(log, self.0);
        }
    }
}

#[inline]
pub fn record(log: Option<&RuleLog>, file: &'static str, line: u32) {
    #[cold]
    fn push(log: &RuleLog, rule: Rule) {
        log.0.borrow_mut().push(rule);
    }
    if let Some(log) = log {
        push(log, Rule { file, line });
    }
}

/// One change that rules have made to a function.
pub struct Rewrite<'a> {
    /// The operation and the name that the instruction had.
    pub subject: (Op, Sym),
    /// Each comes after those that it rests on.
    pub rules: Vec<Rule>,
    /// The function just after the change.
    pub result: &'a Function,
}

/// Told of each rewrite by the passes that are made of rules.
pub trait Observer {
    fn rewritten(&self, ctx: &Context, rewrite: Rewrite<'_>);
}
