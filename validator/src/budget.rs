//! How much work a question may take. It is counted, not timed, so verdicts do not depend on the machine.

use std::cell::Cell;

use rir_tool::Cancel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GaveUp {
    Budget,
    Cancelled,
}

/// In the SAT solver's ticks; other work is converted to those.
pub struct Budget {
    left: Cell<u64>,
    pub cancel: Cancel,
}

impl Budget {
    pub const PER_GATE: u64 = 40;
    pub const PER_TERM: u64 = 4;
    pub const PER_SOLVER: u64 = 1500;
    pub const PER_NEW_TERM: u64 = 30;

    pub fn new(ticks: u64, cancel: &Cancel) -> Self {
        Self { left: Cell::new(ticks), cancel: cancel.clone() }
    }

    pub fn left(&self) -> u64 {
        self.left.get()
    }

    pub fn spend(&self, ticks: u64) -> Result<(), GaveUp> {
        self.left.set(self.left().saturating_sub(ticks));
        if self.cancel.is_cancelled() {
            Err(GaveUp::Cancelled)
        } else if self.left() == 0 {
            Err(GaveUp::Budget)
        } else {
            Ok(())
        }
    }

    /// Runs `work` with one of `parts` equal shares of what is left.
    pub fn with_share<T>(&self, parts: u64, work: impl FnOnce() -> T) -> T {
        self.with_limit(self.left() / parts, work)
    }

    /// Runs `work` with at most `ticks` of what is left.
    pub fn with_limit<T>(&self, ticks: u64, work: impl FnOnce() -> T) -> T {
        let kept = self.left().saturating_sub(ticks);
        self.left.set(self.left() - kept);
        let result = work();
        self.left.set(self.left() + kept);
        result
    }
}
