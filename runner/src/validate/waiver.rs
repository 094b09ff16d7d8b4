//! The comment that takes one function out of validation: `; rir-lit: waive @name: reason`.

use bstr::ByteSlice;

use crate::script::ScriptError;

const MARK: &str = "rir-lit: waive";

/// A test's waivers: the names of functions, each with a reason.
#[derive(Debug, Default)]
pub struct Waivers(Vec<(String, String)>);

impl Waivers {
    pub fn read(source: &[u8]) -> Result<Self, ScriptError> {
        let read_at = |at: usize| {
            let text = source[at + MARK.len()..].lines().next().unwrap_or_default().to_str_lossy();
            parse(text.trim()).ok_or_else(|| ScriptError {
                line: Some(line_at(source, at)),
                message: format!("a waiver needs a function and a reason: '{MARK} @name: reason'"),
            })
        };
        source.find_iter(MARK).map(read_at).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.0.iter().map(|(name, _)| name.clone()).collect()
    }

    pub(super) fn reason_for(&self, function: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| name == function).map(|(_, reason)| reason.as_str())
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
