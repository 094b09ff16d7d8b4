//! `--watch`: run the tests, and then again those that a change affects.

use super::Verdict;
use crate::error::Result;
use crate::messages;
use crate::report::print;
use crate::suite::Discovered;
use crate::watch::Watcher;

/// Goes on until a signal comes. Only in the first round is an error the end, since a config may be half typed.
pub(super) fn run(
    mut watcher: Watcher,
    find: impl Fn() -> Result<Discovered>,
    run: impl Fn(&Discovered) -> Result<Verdict>,
) -> Result<Verdict> {
    let mut is_first = true;
    loop {
        let round = find().and_then(|mut found| {
            let watched = found.tests.len();
            let cause = watcher.keep_affected(&mut found);
            if found.tests.is_empty() && !is_first {
                return Ok(None);
            }
            if let Some(cause) = cause.filter(|_| !is_first) {
                print(&format!("\n-- Changed: {cause} --\n"));
            }
            Ok(Some((run(&found)?, watched)))
        });
        watcher.end_round();
        match round {
            Ok(None) => {}
            Ok(Some((verdict @ Verdict::Interrupted { .. }, _))) => return Ok(verdict),
            Ok(Some((_, watched))) => print(&format!("\n-- Watching {watched} test(s); Ctrl-C ends this --\n")),
            Err(error) if is_first => return Err(error),
            Err(error) => messages::error(error),
        }
        is_first = false;
        if let Some(signal) = watcher.wait() {
            return Ok(Verdict::Interrupted { signal });
        }
    }
}
