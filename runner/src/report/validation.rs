//! The closing lines about validation: the tests with a miscompile, and a count for each verdict.

use std::time::Duration;

use super::{Event, Reporter, print};
use crate::error::Result;
use crate::record::Tally;

pub struct ValidationSummary {
    /// Say nothing unless a function is refuted.
    terse: bool,
    tally: Tally,
    miscompiles: Vec<String>,
    stale_waivers: Vec<String>,
}

impl ValidationSummary {
    pub fn new(terse: bool) -> Self {
        Self { terse, tally: Tally::default(), miscompiles: Vec::new(), stale_waivers: Vec::new() }
    }
}

impl Reporter for ValidationSummary {
    fn event(&mut self, event: Event<'_>) {
        let Event::Recorded(record) = event else { return };
        for run in &record.validation {
            self.tally.add(run);
            self.stale_waivers.extend(run.stale_waivers.iter().map(|name| format!("  {}: @{name}\n", record.name)));
            self.miscompiles.extend(run.objections(false).map(|it| format!("  {}: {}\n", record.name, it.message)));
        }
    }

    fn finish(&mut self, _elapsed: Duration) -> Result<()> {
        if !self.miscompiles.is_empty() || !self.terse && !self.tally.is_empty() {
            self.miscompiles.sort();
            print(&format!("\nValidated functions: {}\n{}", self.tally, self.miscompiles.concat()));
        }
        if !self.stale_waivers.is_empty() {
            self.stale_waivers.sort();
            print(&format!("\nWaivers that no longer apply:\n{}", self.stale_waivers.concat()));
        }
        Ok(())
    }
}
