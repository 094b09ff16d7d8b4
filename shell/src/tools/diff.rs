//! lit's `diff`: what counts as a difference between files and between folders.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::Path;

use bstr::ByteSlice;
use regex::bytes::{Regex, RegexBuilder};
use rir_tool::Invocation;

use super::hunks::{self, Format, Side};
use super::{Options, about};
use crate::SystemHost;
use crate::syntax::is_space;

pub(super) fn run(invocation: &mut Invocation<'_>, host: &SystemHost) -> io::Result<i32> {
    let options =
        Options::parse(&invocation.args[1..], "wbuI:U:r", &["--strip-trailing-cr"]).map_err(io::Error::other)?;
    let context = match options.value("-U") {
        Some(text) => text.parse().map_err(|_| io::Error::other(format!("invalid '-U' argument: {text}")))?,
        None => 3,
    };
    let [left, right] = options.operands.as_slice() else {
        return Err(io::Error::other("missing or extra operand"));
    };
    let resolve = |operand: &OsString| if operand == "-" { operand.into() } else { host.resolve(operand) };
    let ignored =
        options.value("-I").map(|pattern| RegexBuilder::new(&format!("^(?:{pattern})")).multi_line(true).build());
    let mut differ = Differ {
        invocation,
        format: if options.has("-u") || options.has("-U") { Format::Unified } else { Format::Context },
        context,
        word_separator: if options.has("-w") { Some("") } else { options.has("-b").then_some(" ") },
        strips_cr: options.has("--strip-trailing-cr"),
        ignored: ignored.transpose().map_err(io::Error::other)?,
    };
    let (left, right) = (resolve(left), resolve(right));
    let differs = if options.has("-r") { differ.folders(&left, &right) } else { differ.files(&left, &right) }?;
    Ok(i32::from(differs))
}

struct Differ<'d, 'i> {
    invocation: &'d mut Invocation<'i>,
    format: Format,
    context: usize,
    /// With `-w` or `-b`: what each run of white space becomes.
    word_separator: Option<&'static str>,
    strips_cr: bool,
    ignored: Option<Regex>,
}

impl Differ<'_, '_> {
    fn files(&mut self, left: &Path, right: &Path) -> io::Result<bool> {
        let (old, new) = (self.read(left)?, self.read(right)?);
        if old == new {
            return Ok(false);
        }
        // lit compares binary files exactly, whatever the options say.
        let is_text = old.is_utf8() && new.is_utf8();
        let old = Side { name: left, lines: self.lines(&old, is_text) };
        let new = Side { name: right, lines: self.lines(&new, is_text) };
        if old.lines == new.lines {
            return Ok(false);
        }
        let format = if is_text { self.format } else { Format::Unified };
        self.invocation.stdout.write_all(&hunks::render(&old, &new, format, self.context))?;
        Ok(true)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let source = if path == Path::new("-") { Path::new("/dev/stdin") } else { path };
        self.invocation.host.read(source).map_err(about(path))
    }

    fn lines<'t>(&self, text: &'t [u8], is_text: bool) -> Vec<Cow<'t, [u8]>> {
        let lines = text.lines_with_terminator();
        if !is_text {
            return lines.map(Cow::Borrowed).collect();
        }
        let is_ignored =
            |line| self.ignored.as_ref().is_some_and(|ignored| ignored.find(line).is_some_and(|at| at.start() == 0));
        lines.filter(|line| !is_ignored(line)).map(|line| self.normalise(line)).collect()
    }

    fn normalise<'t>(&self, line: &'t [u8]) -> Cow<'t, [u8]> {
        if let Some(separator) = self.word_separator {
            let words: Vec<&[u8]> = line.fields_with(is_space).collect();
            [&words.join(separator.as_bytes())[..], b"\n"].concat().into()
        } else if let Some(bare) = line.strip_suffix(b"\r\n").filter(|_| self.strips_cr) {
            [bare, b"\n"].concat().into()
        } else {
            line.into()
        }
    }

    fn folders(&mut self, left: &Path, right: &Path) -> io::Result<bool> {
        self.invocation.cancel.check().map_err(io::Error::other)?;
        let (old, new) = (names(left)?, names(right)?);
        let mut differs = false;
        for name in old.union(&new) {
            if old.contains(name) && new.contains(name) {
                differs |= self.entries(&left.join(name), &right.join(name))?;
            } else {
                let folder = if old.contains(name) { left } else { right };
                writeln!(self.invocation.stdout, "Only in {}: {}", folder.display(), name.display())?;
                differs = true;
            }
        }
        Ok(differs)
    }

    fn entries(&mut self, left: &Path, right: &Path) -> io::Result<bool> {
        match (left.is_dir(), right.is_dir()) {
            (true, true) => self.folders(left, right),
            (false, false) => self.files(left, right),
            _ => {
                let (old, new) = (kind(left)?, kind(right)?);
                let (left, right) = (left.display(), right.display());
                writeln!(self.invocation.stdout, "File {left} is a {old} while file {right} is a {new}")?;
                Ok(true)
            }
        }
    }
}

fn names(folder: &Path) -> io::Result<BTreeSet<OsString>> {
    fs::read_dir(folder).map_err(about(folder))?.map(|entry| Ok(entry?.file_name())).collect()
}

fn kind(path: &Path) -> io::Result<&'static str> {
    Ok(match path.metadata().map_err(about(path))? {
        metadata if metadata.is_dir() => "directory",
        metadata if metadata.len() == 0 => "regular empty file",
        _ => "regular file",
    })
}
