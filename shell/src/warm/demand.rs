//! Deciding whether a tool will be used enough to repay one-time work that makes its commands cheaper.
//!
//! If the number of tests is known, the tool's rate of use so far is extrapolated over the tests that are left. So a
//! long run does the work early, and a short one not at all. If it is not known, the work is done once the time lost
//! without it equals its cost.

use std::sync::atomic::{AtomicU64, Ordering};

/// No forecast is made from fewer uses than this.
const SAMPLE: u64 = 16;
/// Whatever the forecast says, the work is done after this many times the uses that would have repaid it.
const DOUBT: u64 = 4;

/// How far a run has come.
#[derive(Default)]
pub(crate) struct Progress {
    /// 0 if it is not known.
    expected: AtomicU64,
    begun: AtomicU64,
}

impl Progress {
    pub fn expect(&self, sessions: usize) {
        self.expected.store(sessions as u64, Ordering::Relaxed);
    }

    pub fn begin_session(&self) {
        self.begun.fetch_add(1, Ordering::Relaxed);
    }

    fn begun(&self) -> u64 {
        self.begun.load(Ordering::Relaxed)
    }

    /// How many sessions are still to come.
    pub fn left(&self) -> Option<u64> {
        let expected = self.expected.load(Ordering::Relaxed);
        (expected > 0).then(|| expected.saturating_sub(self.begun()))
    }
}

/// The uses of one thing.
pub(super) struct Demand {
    uses: AtomicU64,
    /// How many sessions had begun before the first.
    since: u64,
}

impl Demand {
    pub fn new(progress: &Progress) -> Self {
        Self { uses: AtomicU64::new(0), since: progress.begun().saturating_sub(1) }
    }

    /// Counts a use, and says whether to do the work now. `cost` is the number of uses that repay it.
    pub fn add_use(&self, progress: &Progress, cost: u64) -> bool {
        let uses = self.uses.fetch_add(1, Ordering::Relaxed) + 1;
        let Some(left) = progress.left() else { return uses > cost };
        let forecast = uses.saturating_mul(left) / (progress.begun() - self.since).max(1);
        uses >= SAMPLE && forecast > cost || uses > DOUBT * cost
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The use at which work that 100 uses repay is first worth doing, with `each` uses in each session.
    fn first_worth(sessions: usize, is_known: bool, each: usize) -> Option<usize> {
        let progress = Progress::default();
        progress.expect(if is_known { sessions } else { 0 });
        let demand = Demand::new(&progress);
        (1..=sessions * each).find(|uses| {
            if (uses - 1) % each == 0 {
                progress.begin_session();
            }
            demand.add_use(&progress, 100)
        })
    }

    #[test]
    fn a_long_run_invests_early_and_a_short_one_never() {
        assert_eq!(first_worth(1000, true, 1), Some(16));
        assert_eq!(first_worth(110, true, 1), None);
        assert_eq!(first_worth(110, false, 1), Some(101));
        assert_eq!(first_worth(1, true, 1000), Some(401));
    }
}
