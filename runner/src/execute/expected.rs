//! `--update-tests` for a failed `diff A B`: the file that holds what was expected gets what the test produced.
//!
//! To tell which of the two is the expected file, these signs are tried in order, until one holds for just one of them:
//! it is a part that `split-file` took from the test; its name ends in `.expected`; it lies outside the scratch folder.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use rir_shell::{CommandRecord, Outcome, Transcript, split_file_part};

use crate::files;
use crate::prepared::Prepared;
use crate::script::Script;

/// Why a failed `diff` is left as it is.
#[derive(Debug)]
pub(super) enum Obstacle {
    Ambiguous,
    InScratch,
    NoPart,
    Edited,
    Io(io::Error),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ambiguous => f.write_str("cannot tell which file is the expected one; end its name in .expected"),
            Self::InScratch => f.write_str("the expected file is one that the test makes"),
            Self::NoPart => {
                f.write_str("in the test, the output would not read back as it is, or would change its script")
            }
            Self::Edited => f.write_str("the test was edited while it ran"),
            Self::Io(cause) => cause.fmt(f),
        }
    }
}

impl From<io::Error> for Obstacle {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause)
    }
}

/// `None` unless the test failed at a `diff` of two files. Otherwise the file that was rewritten.
pub(super) fn renew(prepared: &Prepared<'_>, transcript: &Transcript) -> Option<Result<PathBuf, Obstacle>> {
    let Outcome::Failed { line, .. } = transcript.outcome else { return None };
    let failed = transcript.commands.iter().rfind(|record| record.line == line && record.status != 0)?;
    let [a, b] = operands(failed, "diff")?;
    let is_test = |path: &Path| path == Path::new(&prepared.paths.source);
    let splits = transcript.commands.iter().filter_map(|record| operands(record, "split-file"));
    let folders: Vec<PathBuf> = splits.filter(|[input, _]| is_test(input)).map(|[_, folder]| folder).collect();
    let side = |path: PathBuf| {
        let name = folders.iter().find_map(|folder| path.strip_prefix(folder).ok());
        let part = name.and_then(|name| Some((name.to_owned(), split_file_part(&prepared.source, name)?)));
        Side { is_scratch: path.starts_with(prepared.paths.scratch_folder()), part, path }
    };
    Some(match (side(a), side(b)) {
        (a, b) if a.signs() > b.signs() => a.copy_from(&b.path, prepared),
        (a, b) if b.signs() > a.signs() => b.copy_from(&a.path, prepared),
        _ => Err(Obstacle::Ambiguous),
    })
}

/// The two files of a call of `program`.
fn operands(record: &CommandRecord, program: &str) -> Option<[PathBuf; 2]> {
    let (_, args) = record.words.split_first().filter(|(name, _)| Path::new(name).ends_with(program))?;
    let mut args = args.iter();
    let mut operands: Vec<&OsString> = Vec::new();
    while let Some(arg) = args.next() {
        match arg.as_encoded_bytes() {
            b"-I" | b"-U" => drop(args.next()),
            [b'-', ..] => {}
            _ => operands.push(arg),
        }
    }
    let operands: [&OsString; 2] = operands.try_into().ok()?;
    Some(operands.map(|operand| files::absolute(&record.dir, Path::new(operand))))
}

struct Side {
    path: PathBuf,
    /// Its name and place in the test, if `split-file` made it.
    part: Option<(PathBuf, Range<usize>)>,
    is_scratch: bool,
}

impl Side {
    fn signs(&self) -> [bool; 3] {
        [self.part.is_some(), self.path.extension().is_some_and(|ending| ending == "expected"), !self.is_scratch]
    }

    fn copy_from(self, actual: &Path, prepared: &Prepared<'_>) -> Result<PathBuf, Obstacle> {
        let (actual, test) = (files::read_regular(actual)?, Path::new(&prepared.paths.source));
        let (file, contents) = match self.part {
            Some((name, part)) => {
                let text = [&prepared.source[..part.start], &actual, &prepared.source[part.end..]].concat();
                if split_file_part(&text, &name).is_none_or(|part| text[part] != actual) {
                    return Err(Obstacle::NoPart);
                }
                (test, text)
            }
            None if self.is_scratch => return Err(Obstacle::InScratch),
            None => (self.path.as_path(), actual),
        };
        if files::real(file) == files::real(test) {
            if !Script::parse(&contents).is_ok_and(|script| script.is_same_as(&prepared.script)) {
                return Err(Obstacle::NoPart);
            }
            if files::read_regular(test)? != prepared.source {
                return Err(Obstacle::Edited);
            }
        }
        files::replace(file, |out| out.write_all(&contents))?;
        Ok(file.to_owned())
    }
}
