//! How long each test took last time and whether it failed, in the format of lit's `.lit_test_times.txt`.
//!
//! A Python suite shares that file with lit. A native suite's lies in the user's cache folder.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::error::Result;
use crate::files;
use crate::messages::Level;
use crate::report::{Event, Reporter};
use crate::suite::{Suite, Test};

const LIT_FILE: &str = ".lit_test_times.txt";

/// Seconds by path in the suite. A failure's are negative.
type Times = FxHashMap<String, f64>;

pub struct History {
    suites: Vec<SuiteHistory>,
    level: Level,
}

struct SuiteHistory {
    suite: Arc<Suite>,
    before: Times,
    now: Times,
}

impl History {
    pub fn read(suites: &[&Arc<Suite>], level: Level) -> Self {
        let read =
            |suite: &&Arc<Suite>| SuiteHistory { suite: Arc::clone(suite), before: load(suite), now: Times::default() };
        Self { suites: suites.iter().map(read).collect(), level }
    }

    /// Whether the test failed last time, and its seconds.
    pub fn last_run(&self, test: &Test) -> (bool, f64) {
        let seconds = self.position(test).and_then(|at| self.suites[at].before.get(&test.path));
        seconds.map_or((false, 0.0), |seconds| (*seconds < 0.0, seconds.abs()))
    }

    fn position(&self, test: &Test) -> Option<usize> {
        self.suites.iter().position(|known| Arc::ptr_eq(&known.suite, &test.suite))
    }
}

impl Reporter for History {
    fn event(&mut self, event: Event<'_>) {
        if let Event::Finished { test, record } = event
            && let Some(at) = self.position(test).filter(|_| !test.path.contains('\n'))
        {
            let seconds = record.elapsed.unwrap_or_default().max(1e-6);
            self.suites[at].now.insert(test.path.clone(), if record.code.is_failure() { -seconds } else { seconds });
        }
    }

    /// Only the order of the next run depends on this, so a failure is a warning.
    fn finish(&mut self, _elapsed: Duration) -> Result<()> {
        for SuiteHistory { suite, now, .. } in self.suites.drain(..).filter(|history| !history.now.is_empty()) {
            if let Some(path) = file_of(&suite)
                && let Err(cause) = save(&suite, &path, now)
            {
                self.level.warn(format_args!("could not save test times in {}: {cause}", path.display()));
            }
        }
        Ok(())
    }
}

fn file_of(suite: &Suite) -> Option<PathBuf> {
    if suite.kind.is_lit() {
        return Some(suite.exec_root.join(LIT_FILE));
    }
    Some(crate::files::cache_folder()?.join(name_in_cache(&suite.source_root)))
}

fn name_in_cache(source_root: &Path) -> String {
    format!("{:016x}.times", FxBuildHasher.hash_one(source_root))
}

/// Falls back on a file checked in with the sources, and skips damaged lines.
fn load(suite: &Suite) -> Times {
    let mut candidates = file_of(suite).into_iter().chain([suite.source_root.join(LIT_FILE)]);
    let bytes = candidates.find_map(|path| fs::read(path).ok()).unwrap_or_default();
    String::from_utf8_lossy(&bytes).lines().filter_map(parse_line).collect()
}

/// Reads `SECONDS PATH`.
pub(super) fn parse_line(line: &str) -> Option<(String, f64)> {
    let (seconds, path) = line.split_once(' ')?;
    Some((path.to_owned(), seconds.parse().ok().filter(|seconds: &f64| seconds.is_finite())?))
}

/// Merges with the file as it is now, under a lock, since another run may have written it meanwhile.
fn save(suite: &Suite, path: &Path, now: Times) -> io::Result<()> {
    let folder = files::folder_of(path);
    fs::create_dir_all(folder)?;
    let guard = File::open(folder)?;
    // Without locks, as on some network file systems, one of two runs loses its times and no more.
    let _ = guard.lock();
    let mut times = load(suite);
    times.extend(now);
    files::replace(path, |out| times.iter().try_for_each(|(test, seconds)| writeln!(out, "{seconds:.6e} {test}")))
}

#[cfg(test)]
mod tests {
    /// Neither the hasher nor the hash of a path is promised to stay, and a new name would lose every user's history.
    #[test]
    #[cfg(target_pointer_width = "64")]
    fn a_suite_keeps_the_file_that_the_first_release_gave_it() {
        assert_eq!(super::name_in_cache("/tmp/stored/suite".as_ref()), "c10738c1e3e046f2.times");
    }
}
