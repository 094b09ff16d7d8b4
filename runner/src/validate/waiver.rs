//! Taking one function out of validation: by the comment `; rir-lit: waive @name: reason`, or in a file of waivers.

use bstr::ByteSlice;
use rir_validator::Verdict;

use crate::files;
use crate::prepared::Prepared;
use crate::record::{RunResult, Standing};
use crate::script::ScriptError;

const MARK: &str = "rir-lit: waive";

/// A test's waivers: the names of functions, each with a reason.
#[derive(Debug, Default)]
pub struct Waivers(Vec<(String, String)>);

impl Waivers {
    pub fn of(prepared: &Prepared<'_>) -> Result<Self, ScriptError> {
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
        source.find_iter(MARK).map(read_at).chain(listed).collect::<Result<_, _>>().map(Self)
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
                    (result.verdict, result.reason, is_stale) = (Standing::Waived, reason.clone(), false);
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
