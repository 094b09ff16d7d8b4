//! Telling FileCheck and `opt` from a test's other commands.

use std::ffi::OsStr;
use std::path::Path;

use rir_shell::{Call, Hook};

pub(crate) const FILECHECK: &str = "FileCheck";

/// What a command is to the runner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    FileCheck,
    Opt,
    Other,
}

impl Role {
    /// Goes by the program's name, which may have a version as in `FileCheck-22`.
    pub fn of(program: &OsStr) -> Self {
        let name = Path::new(program).file_name().and_then(OsStr::to_str).unwrap_or_default();
        let is_version = |version: &str| !version.is_empty() && version.bytes().all(|byte| byte.is_ascii_digit());
        match name.rsplit_once('-').filter(|(_, version)| is_version(version)).map_or(name, |(name, _)| name) {
            FILECHECK | "rir-filecheck" => Self::FileCheck,
            "opt" | "rir-opt" => Self::Opt,
            _ => Self::Other,
        }
    }
}

/// The hook that supplies a test's tools. Hooks that only observe wrap it.
pub trait Tools: Hook {
    /// What `call` is. A program that a test made is never one of LLVM's, whatever its name.
    fn role(&self, call: &Call<'_>) -> Role;
}
