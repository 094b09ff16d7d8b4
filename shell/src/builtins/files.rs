//! `mkdir` and `rm`.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::Context;
use crate::state::Abort;
use crate::tools::Options;
use crate::{CommandRecord, glob};

pub(super) fn mkdir(context: Context<'_>) -> Result<CommandRecord, Abort> {
    let (options, paths) = arguments(&context, "p")?;
    let mut errors = String::new();
    for path in paths {
        if options.has("-p") {
            let failed = |error| Abort::Unresolved(format!("cannot create {}: {error}", path.display()));
            fs::create_dir_all(&path).map_err(failed)?;
        } else if let Err(error) = fs::create_dir(&path)
            && !path.is_dir()
        {
            errors += &format!("Error: 'mkdir' command failed, {}: {error}\n", path.display());
        }
    }
    Ok(record(&errors))
}

pub(super) fn rm(context: Context<'_>) -> Result<CommandRecord, Abort> {
    let (options, paths) = arguments(&context, "frR")?;
    let mut errors = String::new();
    for path in paths {
        let Err(error) = remove(&path, options.has("-r") || options.has("-R")) else { continue };
        if !(options.has("-f") && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)) {
            errors += &format!("Error: 'rm' command failed, {}: {error}\n", path.display());
        }
    }
    Ok(record(&errors))
}

fn remove(path: &Path, recursive: bool) -> io::Result<()> {
    match (path.symlink_metadata()?.is_dir(), recursive) {
        (false, _) => fs::remove_file(path),
        (true, true) => fs::remove_dir_all(path.canonicalize()?),
        (true, false) => Err(ErrorKind::IsADirectory.into()),
    }
}

fn arguments(context: &Context<'_>, flags: &str) -> Result<(Options, Vec<PathBuf>), Abort> {
    let (name, dir) = (context.name, &context.state.dir);
    let args: Vec<_> = context.args.iter().flat_map(|word| glob::expand(word, dir)).collect();
    let options =
        Options::parse(&args, flags, &[]).map_err(|error| Abort::Refused(format!("Unsupported: '{name}': {error}")))?;
    if options.operands.is_empty() {
        return Err(Abort::Refused(format!("Error: '{name}' is missing an operand")));
    }
    // An empty word names nothing, and must not come to mean the current folder.
    let resolve = |operand: &std::ffi::OsString| if operand.is_empty() { PathBuf::new() } else { dir.join(operand) };
    let paths = options.operands.iter().map(resolve).collect();
    Ok((options, paths))
}

fn record(errors: &str) -> CommandRecord {
    CommandRecord { status: i32::from(!errors.is_empty()), stderr: errors.into(), ..CommandRecord::default() }
}
