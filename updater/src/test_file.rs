//! A test as it stands: its language, who wrote its checks, and which options hold where.

use std::ops::Range;

use crate::options::{NEW_FILE_VERSION, NEWEST_VERSION, Options};
use crate::syntax::{ADVERT, Directive, FLAGS_KEY, UNUSED_NOTE, find_check};
use crate::{Dialect, Flags, PassedOver, Refusal};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Where a test's first line says that its checks came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// From this crate, or a script that it stands in for; the version is in [`TestFile::options`].
    Generated(Dialect),
    /// From the script that is named.
    OtherScript(String),
    /// It says `NOTE: Do not autogenerate`.
    OptedOut,
    /// It says nothing, so any checks are hand-written.
    Unmarked,
}

impl Origin {
    /// Reads the start of a test, which may be in any encoding.
    pub fn of(test: &[u8]) -> Self {
        let first = test.split(|&byte| byte == b'\n').nth(note_index(test));
        let first = String::from_utf8_lossy(first.unwrap_or_default());
        if first.contains("NOTE: Do not autogenerate") {
            return Self::OptedOut;
        }
        let Some((_, rest)) = first.split_once(ADVERT) else { return Self::Unmarked };
        let script = || rest.split_whitespace().next().unwrap_or("another script").into();
        Dialect::of_generator(rest).map_or_else(|| Self::OtherScript(script()), Self::Generated)
    }

    /// Whether any program generated the checks.
    pub fn has_note(&self) -> bool {
        matches!(self, Self::Generated(_) | Self::OtherScript(_))
    }
}

/// A parsed test.
#[derive(Debug)]
pub struct TestFile<'a> {
    /// Without their line endings.
    pub(crate) lines: Vec<&'a str>,
    /// What follows the last dot of its name.
    pub(crate) extension: &'a str,
    /// What stands before its first `RUN:`, which is how a comment starts in its language.
    pub(crate) leader: Option<&'a str>,
    /// `--function` on the command line, which leaves the other functions as they are.
    pub(crate) only_function: Option<String>,
    /// The index of the line that the NOTE has, or gets.
    pub(crate) note_index: usize,
    /// The generated list of unused prefixes, by index into `lines`.
    pub(crate) unused_list: Range<usize>,
    /// The flags of each `UTC_ARGS` comment, by index into `lines`.
    flag_changes: Vec<(usize, Flags)>,
    pub(crate) passed_over: Vec<PassedOver>,
    has_byte_order_mark: bool,
    has_crlf: bool,
    origin: Origin,
    options: Options,
}

impl<'a> TestFile<'a> {
    /// Reads a test under the command line's `flags`. As in the scripts, the file's `UTC_ARGS` override them.
    pub fn parse(name: &'a str, bytes: &'a [u8], flags: &Flags) -> Result<Self, Refusal> {
        let origin = Origin::of(bytes);
        let mut options = Options::new(if origin.has_note() { 1 } else { NEW_FILE_VERSION });
        flags.apply(&mut options);
        let only_function = options.function.take();
        if origin == Origin::Unmarked && options.update_only {
            return Err(Refusal::NotGenerated);
        }

        let line_count = |bytes| memchr::memchr_iter(b'\n', bytes).count();
        let whole = str::from_utf8(bytes)
            .map_err(|error| Refusal::NotUtf8 { line: line_count(&bytes[..error.valid_up_to()]) + 1 })?;
        let text = whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(whole);
        let lines: Vec<&str> = text.lines().collect();
        let flag_changes = match origin {
            // Another script's flags are not ours to judge.
            Origin::OtherScript(_) if !options.force_update => Vec::new(),
            Origin::OtherScript(_) => recorded_flags(&lines, 0).or_else(|_| recorded_flags(&lines, 1))?,
            _ => recorded_flags(&lines, 0)?,
        };
        let note_index = note_index(bytes);
        if let Some((_, recorded)) = flag_changes.first().filter(|(at, _)| *at == note_index && origin.has_note()) {
            recorded.apply(&mut options);
        }
        Ok(Self {
            extension: name.rsplit_once('.').map_or("", |(_, extension)| extension),
            leader: lines.iter().find_map(|line| Some(line.split_once("RUN:")?.0.trim())),
            only_function,
            note_index,
            unused_list: if text.contains(UNUSED_NOTE) { unused_list(&lines) } else { 0..0 },
            flag_changes,
            passed_over: Vec::new(),
            has_byte_order_mark: whole.len() != text.len(),
            has_crlf: 2 * memchr::memmem::find_iter(bytes, b"\r\n").count() > line_count(bytes),
            lines,
            origin,
            options,
        })
    }

    /// Tells it of the RUN lines whose output an update will not get.
    pub fn pass_over(&mut self, lines: &[PassedOver]) {
        self.passed_over = lines.to_vec();
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The options in force at the top of the file.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Whether FileCheck would find a directive under one of these prefixes.
    pub fn has_checks(&self, prefixes: &[&str]) -> bool {
        self.lines.iter().any(|line| find_check(line, prefixes).is_some())
    }

    /// The refusals that do not depend on the RUN lines.
    pub fn ensure_updatable(&self) -> Result<(), Refusal> {
        match &self.origin {
            Origin::OptedOut => Err(Refusal::OptedOut),
            Origin::OtherScript(name) if !self.options.force_update => Err(Refusal::OtherScript(name.clone())),
            _ if self.options.version > NEWEST_VERSION => Err(Refusal::UnknownVersion(self.options.version)),
            _ => Ok(()),
        }
    }

    /// Whether it is LLVM IR, as far as comments go.
    pub(crate) fn is_ir(&self) -> bool {
        self.extension == "ll" || (self.extension != "mir" && self.leader.is_some_and(|it| it.starts_with(';')))
    }

    /// Whether a line is the NOTE line, which an update writes anew.
    pub(crate) fn is_note(&self, index: usize) -> bool {
        let is_note = |(front, _): (&str, &str)| index == self.note_index || Some(front.trim_end()) == self.leader;
        // This is asked of every line, and a search for one word costs far less to set up than one for the whole text.
        let line = self.lines[index];
        line.contains("NOTE") && line.split_once(ADVERT).is_some_and(is_note)
    }

    /// The flags of the `UTC_ARGS` comment on a line.
    pub(crate) fn flags_at(&self, index: usize) -> Option<&Flags> {
        let at = self.flag_changes.binary_search_by_key(&index, |(index, _)| *index).ok()?;
        Some(&self.flag_changes[at].1)
    }

    /// Gives a new text the line endings and the byte order mark of this one.
    pub(crate) fn encode(&self, text: String) -> String {
        let mut text = if self.has_crlf { text.replace('\n', "\r\n") } else { text };
        if self.has_byte_order_mark {
            text.insert(0, BYTE_ORDER_MARK);
        }
        text
    }
}

/// A `#!` line must stay the first.
fn note_index(test: &[u8]) -> usize {
    usize::from(test.starts_with(b"#!"))
}

/// The lines of the generated list of unused prefixes. Text that somebody has added below it is no part of it.
fn unused_list(lines: &[&str]) -> Range<usize> {
    let Some(start) = lines.iter().position(|line| line.contains(UNUSED_NOTE)) else { return 0..0 };
    let is_entry = |line: &&&str| Directive::parse(line).is_some_and(|entry| entry.pattern == "{{.*}}");
    let end = start + 1 + lines[start + 1..].iter().take_while(is_entry).count();
    let only_blanks_follow = lines[end..].iter().all(|line| line.trim_end().is_empty());
    start..if only_blanks_follow { lines.len() } else { end }
}

fn recorded_flags(lines: &[&str], first: usize) -> Result<Vec<(usize, Flags)>, Refusal> {
    let finder = memchr::memmem::FinderRev::new(FLAGS_KEY);
    let mut changes = Vec::new();
    for (index, line) in lines.iter().enumerate().skip(first) {
        if memchr::memchr(b'U', line.as_bytes()).is_some()
            && let Some(at) = finder.rfind(line)
        {
            let flags = Flags::parse_recorded(line[at + FLAGS_KEY.len()..].trim_end());
            changes.push((index, flags.map_err(|error| Refusal::BadRecordedFlags { line: index + 1, error })?));
        }
    }
    Ok(changes)
}
