//! Handing a whole script to bash.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use bstr::ByteSlice;

use crate::process::Launch;
use crate::state::{Abort, State};
use crate::{Environment, Line, Session, pipeline, quote};

/// Each line is echoed to stderr before it runs, followed by this and its number.
const MARKER: &str = " # RUN: at line ";

pub(crate) fn run(
    session: &Session<'_>,
    state: &mut State,
    lines: &[Line<'_>],
    bash: Option<&Path>,
    script: &Path,
) -> Result<i32, Abort> {
    state.line = lines.first().map_or(0, |line| line.number);
    let script = std::path::absolute(script)?;
    let written = script.parent().map_or(Ok(()), fs::create_dir_all);
    written
        .and_then(|()| fs::write(&script, script_text(session, lines)))
        .map_err(|error| Abort::Unresolved(format!("cannot write {}: {error}", script.display())))?;

    let found = || session.launcher.which("bash", &Environment::inherited());
    let program = bash.map(Path::to_owned).or_else(found).unwrap_or_else(|| "/bin/sh".into());
    let args = vec![program.clone().into(), script.into()];
    let launch = Launch { program, args, dir: state.dir.clone(), env: state.env.clone(), umask: None, limits: vec![] };
    let result = pipeline::run_program(session, state, launch);
    if let Some(record) = state.records.last_mut() {
        record.line = last_line_started(&record.stderr.bytes()).unwrap_or(record.line);
        state.line = record.line;
    }
    result
}

fn script_text(session: &Session<'_>, lines: &[Line<'_>]) -> String {
    let mut text = String::from(if session.pipefail { "set -o pipefail\n" } else { "" });
    // macOS drops these variables when it starts the shell.
    for (name, value) in session.env.iter().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"DYLD_")) {
        let _ = writeln!(text, "export {}={}", name.display(), quote(&value.to_string_lossy()));
    }
    for line in lines.iter().filter(|line| !line.text.trim().is_empty()) {
        let command = line.text.trim();
        let echo = format!("printf '%s\\n' {} >&2", quote(&format!("{command}{MARKER}{}", line.number)));
        // The braces keep a `&` in the command from taking the echo to the background with it.
        let _ = writeln!(text, "{{ set +x; }} 2>/dev/null && {echo} && set -x && {{ {command}; }} &&");
    }
    text + "{ set +x; } 2>/dev/null\n"
}

fn last_line_started(stderr: &[u8]) -> Option<usize> {
    let (_, after) = stderr.rsplit_once_str(MARKER)?;
    after.lines().next()?.to_str().ok()?.parse().ok()
}
