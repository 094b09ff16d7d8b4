//! Taking one function out of validation: by the comment `; rir-lit: waive @name: reason`, or in a file of waivers.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Deserialize;

use super::{RunResult, Verdict};
use crate::error::{Error, Result};
use crate::execute::Prepared;
use crate::script::ScriptError;
use crate::{files, messages};

const MARK: &str = "rir-lit: waive";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// Relative to the file, until that is read.
    test: PathBuf,
    function: String,
    reason: String,
}

/// The waivers of a team that cannot edit its tests.
#[derive(Debug)]
pub(super) struct WaiverFile(Vec<Entry>);

impl WaiverFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_regular(path).map_err(Error::io("read", path))?;
        let entries = serde_yaml::from_str::<Option<Vec<Entry>>>(text.to_str_lossy().trim_start_matches('\u{feff}'));
        let mut entries =
            entries.map_err(|cause| Error::new(format!("{}: {cause}", path.display())))?.unwrap_or_default();
        for Entry { test, function, reason } in &mut entries {
            *function = function.trim_start_matches('@').to_owned();
            let own = format!("{}: the waiver of @{function} in {}", path.display(), test.display());
            if function.is_empty() || reason.trim().is_empty() {
                return Err(Error::new(format!("{own} needs a function and a reason")));
            }
            *test = files::real(&files::absolute(files::folder_of(path), test));
            if !test.is_file() {
                messages::Level::default().warn(format_args!("{own} no longer applies: there is no such test"));
            }
        }
        Ok(Self(entries))
    }
}

/// A test's waivers: the names of functions, each with a reason.
#[derive(Debug, Default)]
pub struct Waivers(Vec<(String, String)>);

impl Waivers {
    pub fn of(prepared: &Prepared<'_>) -> std::result::Result<Self, ScriptError> {
        let (source, lists) = (&prepared.source[..], &prepared.test.config.validation.waivers);
        let test = (!lists.is_empty()).then(|| files::real(&prepared.test.source()));
        let listed = lists.iter().flat_map(|list| &list.0).filter(|entry| Some(&entry.test) == test.as_ref());
        let listed = listed.map(|entry| Ok((entry.function.clone(), entry.reason.clone())));
        let read_at = |at: usize| {
            let text = source[at + MARK.len()..].lines().next().unwrap_or_default().to_str_lossy();
            parse(text.trim()).ok_or_else(|| ScriptError {
                line: Some(line_at(source, at)),
                message: format!("a waiver needs a function and a reason: '{MARK} @name: reason'"),
            })
        };
        source.find_iter(MARK).map(read_at).chain(listed).collect::<std::result::Result<_, _>>().map(Self)
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.0.iter().map(|(name, _)| name.clone()).collect()
    }

    /// Waives what is not proved, and notes each waiver that has nothing to waive. `only` are the functions that
    /// were judged, if not all were.
    pub(super) fn apply(&self, results: &mut [RunResult], only: &[String]) {
        let is_all_known = results.iter().all(|run| run.not_validated.is_none());
        for (name, reason) in self.0.iter().filter(|(name, _)| only.is_empty() || only.contains(name)) {
            let mut is_stale = is_all_known;
            for result in results.iter_mut().flat_map(|run| &mut run.functions) {
                if result.function == *name && result.verdict != Verdict::Proved {
                    (result.verdict, result.reason, is_stale) = (Verdict::Waived, reason.clone(), false);
                    (result.counterexample, result.pass) = (None, None);
                }
            }
            if let Some(last) = results.last_mut().filter(|_| is_stale) {
                last.stale_waivers.push(name.clone());
            }
        }
    }
}

fn parse(text: &str) -> Option<(String, String)> {
    let text = text.strip_prefix('@')?;
    let (name, reason) = text.strip_prefix('"').map_or(text.split_once(':'), |quoted| quoted.split_once("\":"))?;
    let (name, reason) = (name.trim_end(), reason.trim());
    (!name.is_empty() && !reason.is_empty()).then(|| (name.to_owned(), reason.to_owned()))
}

fn line_at(source: &[u8], at: usize) -> usize {
    memchr::memchr_iter(b'\n', &source[..at]).count() + 1
}
