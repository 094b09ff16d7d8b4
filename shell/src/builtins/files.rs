//! `mkdir` and `rm`.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::{Context, Reply};
use crate::glob;
use crate::state::{Abort, is_our_trouble};
use crate::syntax::Dialect;
use crate::tools::Options;

pub(super) fn mkdir(context: Context<'_>) -> Result<Reply, Abort> {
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
    Ok(Reply::with_errors(errors))
}

pub(super) fn rm(context: Context<'_>) -> Result<Reply, Abort> {
    let (options, paths) = arguments(&context, "frR")?;
    let mut errors = String::new();
    for path in paths {
        let Err(error) = remove(&path, options.has("-r") || options.has("-R")) else { continue };
        if is_our_trouble(&error) {
            return Err(error.into());
        }
        if !(options.has("-f") && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)) {
            errors += &format!("Error: 'rm' command failed, {}: {error}\n", path.display());
        }
    }
    Ok(Reply::with_errors(errors))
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
    let args =
        context.args.iter().map(|word| glob::expand(Dialect::Lit, word, dir)).collect::<io::Result<Vec<_>>>()?.concat();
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
