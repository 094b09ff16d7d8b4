//! Which tools have a paused copy, and when it is renewed.
//!
//! There is an entry for each `Kind` of command, in the order of last use. An entry holds a copy or the reason why
//! there is none, and counts its uses. When the count passes `renew_after`, the thread that sees this makes a new copy,
//! without holding the lock. If there are too many entries or copies, the least recently used is dropped.

use std::ffi::OsString;
use std::os::fd::BorrowedFd;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::channel::Request;
use super::images::Images;
pub(crate) use super::paused::Fork;
use super::paused::PausedCopy;
use super::{ColdReason, Progress, safety};
use crate::environment::Variables;
use crate::process::Launch;
use crate::protocol::{self, OWN_VARIABLES};

/// A copy costs a little more than a cold start. So a tool's first command gets one only if this many tests are to come.
const ENOUGH_LEFT: u64 = 8;
/// A copy is replaced after this many uses, so that address layouts vary over a run.
const RENEW_EVERY: u64 = 1000;
const MAX_KINDS: usize = 256;
const MAX_COPIES: usize = 24;

/// All that a tool's constructors can have seen. Commands share a copy only if they agree in it.
struct Kind {
    program: PathBuf,
    called_as: OsString,
    variables: Arc<Variables>,
    has_own: [bool; OWN_VARIABLES.len()],
}

impl Kind {
    fn of(launch: &Launch) -> Self {
        Self {
            program: launch.program.clone(),
            called_as: launch.args[0].clone(),
            variables: Arc::clone(&launch.env.shared),
            has_own: launch.env.own.each_ref().map(Option::is_some),
        }
    }

    fn matches(&self, launch: &Launch) -> bool {
        self.called_as == launch.args[0]
            && self.program.as_os_str() == launch.program.as_os_str()
            && self.has_own == launch.env.own.each_ref().map(Option::is_some)
            && self.variables == launch.env.shared
    }
}

struct Entry {
    kind: Kind,
    copy: Result<Arc<PausedCopy>, ColdReason>,
    uses: u64,
    /// The number of uses after which a new copy is due. It is `u64::MAX` while one is being made, and after that has
    /// failed.
    renew_after: u64,
}

pub(crate) struct Pool {
    created: SystemTime,
    /// The most recently used comes last.
    entries: Mutex<Vec<Entry>>,
    images: Images,
}

impl Default for Pool {
    fn default() -> Self {
        Self { created: SystemTime::now(), entries: Mutex::default(), images: Images::default() }
    }
}

impl Pool {
    pub fn start(&self, launch: &Launch, stdio: [BorrowedFd<'_>; 3], progress: &Progress) -> Result<Fork, ColdReason> {
        if !launch.limits.is_empty() {
            return Err(ColdReason::ResourceLimits);
        }
        // A cold start knows how to fail when the folder is missing.
        if !launch.dir.is_dir() {
            return Err(ColdReason::CopyFailed);
        }
        let variable =
            |name: &str| [name.as_bytes(), b"=", launch.env.get(name).unwrap_or_default().as_encoded_bytes()].concat();
        let variables = OWN_VARIABLES.map(variable);
        let settings =
            [launch.dir.as_os_str().as_encoded_bytes()].into_iter().chain(variables.iter().map(Vec::as_slice));
        let strings = settings.chain(launch.args.iter().map(|arg| arg.as_encoded_bytes()));
        let request = Request::new(protocol::RUN, launch.umask, strings).ok_or(ColdReason::LongCommand)?;

        let copy = self.copy_for(launch, progress)?;
        if copy.libraries.have_rival_in(&launch.dir) {
            return Err(ColdReason::LibraryInFolder);
        }
        let fork = match copy.libraries.have_changed() {
            true => Err(ColdReason::Changed),
            false => copy.fork(&request, stdio, progress).ok_or(ColdReason::CopyFailed),
        };
        if fork.is_err() {
            // The tool's history starts again. Dropped last, since a copy waits for its process.
            let _forgotten = take_entry(&mut self.entries(), launch);
        }
        fork
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// While one thread makes a new copy, the others go on with the old one, or start cold.
    fn copy_for(&self, launch: &Launch, progress: &Progress) -> Result<Arc<PausedCopy>, ColdReason> {
        let mut entries = self.entries();
        let new = || Entry {
            kind: Kind::of(launch),
            copy: Err(ColdReason::FirstUse),
            uses: 0,
            renew_after: u64::from(progress.left().is_none_or(|left| left < ENOUGH_LEFT)),
        };
        let mut entry = take_entry(&mut entries, launch).unwrap_or_else(new);
        entry.uses += 1;
        let (copy, is_due) = (entry.copy.clone(), entry.uses > entry.renew_after);
        if is_due {
            entry.renew_after = u64::MAX;
        }
        entries.push(entry);
        let _evicted = (entries.len() > MAX_KINDS).then(|| entries.remove(0));
        drop(entries);
        if is_due { self.renew(launch, progress) } else { copy }
    }

    fn renew(&self, launch: &Launch, progress: &Progress) -> Result<Arc<PausedCopy>, ColdReason> {
        // A program that is younger than the run was made by a test, or by a build that is still going.
        let is_settled = safety::changed_at(&launch.program).is_some_and(|changed| changed <= self.created);
        let copy = if is_settled {
            PausedCopy::start(launch, &self.images, progress).map(Arc::new)
        } else {
            Err(ColdReason::MadeByTests)
        };
        let mut entries = self.entries();
        let Some(entry) = entries.iter_mut().rfind(|entry| entry.kind.matches(launch)) else { return copy };
        let _retired = std::mem::replace(&mut entry.copy, copy.clone());
        if copy.is_ok() {
            entry.renew_after = entry.uses + RENEW_EVERY;
        }
        let surplus = (0..entries.len()).rev().filter(|&index| entries[index].copy.is_ok()).nth(MAX_COPIES);
        let _evicted = surplus.map(|index| entries.remove(index));
        drop(entries);
        copy
    }
}

fn take_entry(entries: &mut Vec<Entry>, launch: &Launch) -> Option<Entry> {
    Some(entries.remove(entries.iter().rposition(|entry| entry.kind.matches(launch))?))
}
