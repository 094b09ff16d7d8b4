//! Noticing changes to the files that tests depend on.
//!
//! Files are polled. That works on every file system, and sees a file that an editor or a linker has replaced.

mod keys;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rir_program::interrupt;
use rustc_hash::{FxHashMap, FxHashSet};

pub use keys::{Key, Keyboard};

use crate::files;
use crate::inputs::Inputs;
use crate::suite::{Discovered, Test};

const PAUSE: Duration = Duration::from_millis(150);
/// Polling takes at most one part in this many of the time, so a large suite is polled less often.
const IDLE_RATIO: u32 = 10;

/// What tells one version of a file from the next. `None` if there is no such file.
type Stamp = Option<(u64, u64, i64, i64, u32)>;

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).ok().map(|file| (file.ino(), file.len(), file.mtime(), file.mtime_nsec(), file.mode()))
}

/// What ends a wait.
pub enum Wake {
    Change,
    Key(Key),
    Signal(i32),
}

pub struct Watcher {
    /// The paths on the command line.
    roots: Vec<PathBuf>,
    /// The files as they were when their tests last started. Missing files stay listed, since a tool is missing while
    /// it is being linked.
    stamps: FxHashMap<PathBuf, Stamp>,
    /// As the files were when last polled.
    polled: FxHashMap<PathBuf, Stamp>,
    sources: FxHashSet<PathBuf>,
    /// What changed during the last round.
    restless: FxHashSet<PathBuf>,
}

impl Watcher {
    pub fn new(roots: &[PathBuf]) -> Self {
        let (stamps, polled, sources, restless) = Default::default();
        Self { roots: roots.to_vec(), stamps, polled, sources, restless }
    }

    /// Leaves in `found` the tests that are new, have an input that changed or are asked for, and names the changes.
    pub fn keep_affected(&mut self, found: &mut Discovered, is_asked_for: impl Fn(&Test) -> bool) -> Option<String> {
        let finder = Inputs::new(found);
        let inputs: Vec<Vec<PathBuf>> = found.tests.par_iter().map(|test| finder.of(test)).collect();
        let all: FxHashSet<&PathBuf> = inputs.iter().flatten().collect();
        // The last poll came before discovery, so what has changed since is left for the next round to notice.
        let stamped = |path: &PathBuf| (path.clone(), self.polled.get(path).copied().unwrap_or_else(|| stamp(path)));
        let now: FxHashMap<PathBuf, Stamp> = all.into_iter().map(stamped).collect();
        let folders: Vec<_> = finder.folders(&self.roots).iter().map(stamped).collect();
        let has_changed = |path: &PathBuf| self.stamps.get(path) != now.get(path);
        let mut changed: Vec<&PathBuf> = now.keys().filter(|path| has_changed(path)).collect();
        // The changed files that were known before come first, ahead of those that a changed test has only begun to
        // name.
        changed.sort_by_key(|path| (!self.stamps.contains_key(*path), now[*path].is_none(), *path));
        let cause = changed.first().map(|path| match changed.len() - 1 {
            0 => files::shortened(path).display().to_string(),
            others => format!("{} and {others} more", files::shortened(path).display()),
        });

        self.polled.extend(folders);
        self.polled.extend(now.clone());
        self.sources = found.tests.iter().map(|test| test.source()).collect();
        let mut are_affected = inputs.iter().map(|inputs| inputs.iter().any(has_changed));
        found.tests.retain(|test| are_affected.next().unwrap_or(true) || is_asked_for(test));
        self.stamps.extend(now);
        cause
    }

    /// A file that changes during two rounds in a row is taken to be written by a test, which must not wake itself.
    pub fn end_round(&mut self) {
        let changed = self.polled.iter().filter(|(path, known)| stamp(path) != **known).map(|(path, _)| path.clone());
        let changed: FxHashSet<PathBuf> = changed.collect();
        for path in changed.intersection(&self.restless) {
            if !self.sources.contains(path) && !files::is_executable(path) && path.is_file() {
                self.stamps.insert(path.clone(), stamp(path));
                self.polled.insert(path.clone(), stamp(path));
            }
        }
        self.restless = changed;
    }

    /// Looks at each file, and says whether one has changed since the last look.
    pub fn poll(&mut self) -> bool {
        let mut has_changed = false;
        for (path, known) in &mut self.polled {
            let now = stamp(path);
            has_changed |= std::mem::replace(known, now) != now;
        }
        has_changed
    }

    /// Returns when files have changed and come to rest, or with the key or the signal that came first.
    pub fn wait(&mut self, keyboard: &mut Keyboard) -> Wake {
        let mut has_changed = false;
        loop {
            let began = Instant::now();
            let is_changing = self.poll();
            if has_changed && !is_changing {
                return Wake::Change;
            }
            has_changed |= is_changing;
            let pause = if has_changed { PAUSE } else { began.elapsed() * IDLE_RATIO };
            for _ in 0..pause.div_duration_f32(PAUSE).max(1.0) as u32 {
                let key = keyboard.next(PAUSE);
                if let Some(wake) = interrupt::received().map(Wake::Signal).or(key.map(Wake::Key)) {
                    return wake;
                }
            }
        }
    }
}
