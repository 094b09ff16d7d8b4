//! `--require-all`: a run is red if a test that it was given did not run.
//!
//! lit exits with 0 after a filter or a time limit has left tests out, and so do we by default. A gate must not.
//! A test that rules itself out, by `REQUIRES` or the like, has had its turn. So has one that another shard runs,
//! as far as this run can tell; `merge` checks that.

use std::time::Duration;

use super::{Event, Reporter};
use crate::error::{Error, Result};
use crate::record::{Code, LISTED_AS_UNSUPPORTED};

#[derive(Default)]
pub struct Completeness {
    filtered: usize,
    /// Selected, but not run to their end.
    unfinished: usize,
    /// Turned away by a flag when their turn came.
    withheld: usize,
    executes_nothing: bool,
}

impl Completeness {
    /// `filtered` is the number of tests that the filters left out.
    pub fn new(filtered: usize, executes_nothing: bool) -> Self {
        Self { filtered, executes_nothing, ..Self::default() }
    }
}

impl Reporter for Completeness {
    fn event(&mut self, event: Event<'_>) {
        match event {
            Event::Started { selected, .. } => self.unfinished = selected,
            Event::Finished { record, .. } => {
                self.unfinished -= 1;
                let is_listed = record.code == Code::Unsupported && record.output == LISTED_AS_UNSUPPORTED;
                self.withheld += usize::from(self.executes_nothing || is_listed || record.code == Code::Excluded);
            }
            _ => {}
        }
    }

    fn finish(&mut self, _elapsed: Duration) -> Result<()> {
        let causes = [
            (self.filtered, "left out by a filter or --max-tests"),
            (self.unfinished, "skipped when the run was stopped"),
            (self.withheld, "held back by --no-execute, --exclude-xfail or --unsupported"),
        ];
        let causes: Vec<String> =
            causes.iter().filter(|(count, _)| *count > 0).map(|(count, cause)| format!("{count} {cause}")).collect();
        if causes.is_empty() { Ok(()) } else { Err(Error::new(format!("not every test ran: {}", causes.join("; ")))) }
    }
}
