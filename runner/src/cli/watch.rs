//! `--watch`: run the tests, and then again those that a change affects or a key asks for.

use rir_program::interrupt;

use super::Exit;
use super::failures::Failures;
use super::update::Cure;
use crate::error::Result;
use crate::messages;
use crate::report::print;
use crate::suite::Discovered;
use crate::watch::{Key, Keyboard, Wake, Watcher};

/// What a round can do, with the flags of the command line.
pub(super) struct Rounds<'a> {
    pub find: &'a dyn Fn() -> Result<Discovered>,
    /// Runs the tests, and brings `failures` up to date.
    pub run: &'a dyn Fn(&Discovered) -> Result<Exit>,
    /// Rewrites the checks of those that are among `failures`.
    pub cure: &'a dyn Fn(&Discovered, Cure) -> Result<()>,
    pub failures: &'a Failures,
}

impl Rounds<'_> {
    /// Goes on until `q` or a signal. An error ends it only in the first round; later, it may just be a config that is
    /// being edited.
    pub fn watch(&self, mut watcher: Watcher) -> Result<Exit> {
        let (mut key, mut is_first, mut is_broken) = (None, true, false);
        loop {
            let round = self.round(&mut watcher, key, is_first);
            watcher.end_round();
            if let Some(signal) = interrupt::received() {
                return Ok(Exit::Interrupted { signal });
            }
            let mut keyboard = Keyboard::open(!matches!(round, Ok(None)));
            is_broken = round.is_err() || is_broken && matches!(round, Ok(None));
            match round {
                Ok(None) => {}
                Ok(Some(watched)) => {
                    let keys = if keyboard.is_present() { Key::LEGEND } else { "Ctrl-C ends this" };
                    print(&format!("\n-- Watching {watched} test(s), {} failing; {keys} --\n", self.failures.count()));
                }
                Err(error) if is_first => return Err(error),
                Err(error) => messages::error(error),
            }
            is_first = false;
            key = match watcher.wait(&mut keyboard) {
                Wake::Signal(signal) => return Ok(Exit::Interrupted { signal }),
                Wake::Key(Key::Quit) if is_broken || self.failures.count() > 0 => return Ok(Exit::Red),
                Wake::Key(Key::Quit) => return Ok(Exit::Green),
                Wake::Key(key) => Some(key),
                Wake::Change => None,
            };
        }
    }

    /// Runs one round. Returns how many tests are watched, or `None` if there was nothing to do.
    fn round(&self, watcher: &mut Watcher, key: Option<Key>, is_first: bool) -> Result<Option<usize>> {
        let mut found = (self.find)()?;
        let watched = found.tests.len();
        self.failures.keep_only(&found.tests);
        match key {
            Some(Key::Update) => (self.cure)(&found, Cure::Update)?,
            Some(Key::Repair) => (self.cure)(&found, Cure::Repair)?,
            _ => {}
        }
        if key.is_some() {
            // Take note of the rewritten files now, so that they run in this round and do not start another.
            watcher.poll();
        }
        let is_asked_for =
            |test: &_| key == Some(Key::RunAll) || key == Some(Key::RunFailed) && self.failures.has(test);
        let cause = watcher.keep_affected(&mut found, is_asked_for);
        if found.tests.is_empty() && !is_first {
            return Ok(key.map(|_| watched));
        }
        if let Some(cause) = cause.filter(|_| !is_first) {
            print(&format!("\n-- Changed: {cause} --\n"));
        }
        (self.run)(&found).map(|_| Some(watched))
    }
}
