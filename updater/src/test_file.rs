//! A test as it stands: who wrote its checks, and which options hold where.

use crate::options::{NEW_FILE_VERSION, NEWEST_VERSION, Options};
use crate::run_line::{RunLine, RunOutput, find_run_lines};
use crate::syntax::{ADVERT, Directive, FLAGS_KEY, UNUSED_NOTE, after_define};
use crate::{Flags, Refusal, Update, check_prefixes, rewrite};

pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';

/// A style of checks, named after the output that it is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Ir,
    /// The output of `print<...>` passes.
    Analysis,
}

impl Format {
    /// The script as a NOTE line names it.
    pub fn script(self) -> &'static str {
        match self {
            Self::Ir => "utils/update_test_checks.py",
            Self::Analysis => "utils/update_analyze_test_checks.py",
        }
    }
}

/// Where a test's checks came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// From a script that this crate stands in for; the version is in [`TestFile::options`].
    Generated(Format),
    /// From the script that is named.
    OtherScript(String),
    /// The first line says `NOTE: Do not autogenerate`.
    OptedOut,
    HandWritten,
    WithoutChecks,
}

/// A parsed test.
#[derive(Debug)]
pub struct TestFile<'a> {
    /// Without trailing blanks, and without the generated list of unused prefixes.
    pub(crate) lines: Vec<&'a str>,
    /// The flags of each `UTC_ARGS` comment, by index into `lines`.
    pub(crate) flag_changes: Vec<(usize, Flags)>,
    pub(crate) has_byte_order_mark: bool,
    pub(crate) has_crlf: bool,
    origin: Origin,
    options: Options,
}

impl<'a> TestFile<'a> {
    /// Reads a test under the command line's `flags`. As in the script, the file's `UTC_ARGS` override them.
    pub fn parse(bytes: &'a [u8], flags: &Flags) -> Result<Self, Refusal> {
        let line_count = |bytes| memchr::memchr_iter(b'\n', bytes).count();
        let whole = str::from_utf8(bytes)
            .map_err(|error| Refusal::NotUtf8 { line: line_count(&bytes[..error.valid_up_to()]) + 1 })?;
        let text = whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(whole);
        let mut lines: Vec<&str> = text.lines().map(str::trim_end).collect();
        if text.contains(UNUSED_NOTE) {
            drop_unused_prefixes(&mut lines);
        }
        let origin = origin_of(&lines);
        let has_note = matches!(origin, Origin::Generated(_) | Origin::OtherScript(_));
        let mut options = Options::new(if has_note { 1 } else { NEW_FILE_VERSION });
        flags.apply(&mut options);

        let flag_changes = match origin {
            // Another script's flags are not ours to judge.
            Origin::OtherScript(_) if !options.force_update => Vec::new(),
            Origin::OtherScript(_) => recorded_flags(&lines, 0).or_else(|_| recorded_flags(&lines, 1))?,
            _ => recorded_flags(&lines, 0)?,
        };
        if let (true, Some((0, recorded))) = (has_note, flag_changes.first()) {
            // A test must not choose the program that is run.
            let tool_binary = options.tool_binary.take();
            recorded.apply(&mut options);
            options.tool_binary = tool_binary;
        }
        let has_crlf = 2 * memchr::memmem::find_iter(bytes, b"\r\n").count() > line_count(bytes);
        Ok(Self { lines, flag_changes, has_byte_order_mark: whole.len() != text.len(), has_crlf, origin, options })
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The options in force at the top of the file.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Every RUN line, with what the script would make of it under [`Options::tool`].
    pub fn run_lines(&self) -> Vec<RunLine> {
        find_run_lines(&self.lines, &self.options.tool)
    }

    /// The refusals that do not depend on the tool's output, so that the tool need not run.
    pub fn ensure_updatable(&self) -> Result<(), Refusal> {
        match &self.origin {
            Origin::OptedOut => Err(Refusal::OptedOut),
            Origin::OtherScript(name) if !self.options.force_update => Err(Refusal::OtherScript(name.clone())),
            Origin::HandWritten | Origin::WithoutChecks if self.options.update_only => Err(Refusal::NotGenerated),
            _ if self.options.version > NEWEST_VERSION => Err(Refusal::UnknownVersion(self.options.version)),
            _ => Ok(()),
        }
    }

    /// Replaces the checks under the prefixes of `runs`, which come in the order of the file.
    pub fn update(&self, runs: &[RunOutput]) -> Result<Update, Refusal> {
        self.ensure_updatable()?;
        let format = match self.origin {
            Origin::Generated(format) => format,
            _ if !runs.is_empty() && runs.iter().all(prints_analysis) => Format::Analysis,
            _ => Format::Ir,
        };
        rewrite::update(self, format, runs)
    }
}

fn prints_analysis(run: &RunOutput) -> bool {
    let output = String::from_utf8_lossy(run.output);
    (run.arguments.contains("print<") || run.arguments.contains("-debug"))
        && crate::output::has_analysis(&output)
        && !output.lines().any(|line| after_define(line).is_some())
}

/// Removes the generated list. Whatever was added below it, against its advice, is kept.
fn drop_unused_prefixes(lines: &mut Vec<&str>) {
    let Some(start) = lines.iter().position(|line| line.contains(UNUSED_NOTE)) else { return };
    let is_entry = |line: &&&str| Directive::parse(line).is_some_and(|entry| entry.pattern == "{{.*}}");
    let end = start + 1 + lines[start + 1..].iter().take_while(is_entry).count();
    let only_blanks_follow = lines[end..].iter().all(|line| line.is_empty());
    lines.drain(start..if only_blanks_follow { lines.len() } else { end });
}

fn origin_of(lines: &[&str]) -> Origin {
    let first = lines.first().copied().unwrap_or("");
    if first.contains("NOTE: Do not autogenerate") {
        return Origin::OptedOut;
    }
    if let Some((_, rest)) = first.split_once(ADVERT) {
        let format = [Format::Ir, Format::Analysis].into_iter().find(|format| rest.contains(format.script()));
        let script = || rest.split_whitespace().next().unwrap_or("another script").into();
        return format.map_or_else(|| Origin::OtherScript(script()), Origin::Generated);
    }
    let runs = find_run_lines(lines, "");
    let mut prefixes = check_prefixes(runs.iter().flat_map(|run| run.text.split_whitespace()));
    prefixes.push("CHECK".into());
    // `CHECK-COUNT-2:` and `CHECK{LITERAL}:` count too, though an update keeps them.
    let is_check = |directive: Directive| {
        let mut rests = prefixes.iter().filter_map(|prefix| directive.prefix.strip_prefix(&**prefix));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['-', '{']))
    };
    let trailing = |line: &str| line.find(';').and_then(|at| Directive::parse(&line[at..])).is_some_and(is_check);
    match lines.iter().any(|line| Directive::parse(line).is_some_and(is_check) || trailing(line)) {
        true => Origin::HandWritten,
        false => Origin::WithoutChecks,
    }
}

fn recorded_flags(lines: &[&str], first: usize) -> Result<Vec<(usize, Flags)>, Refusal> {
    let finder = memchr::memmem::FinderRev::new(FLAGS_KEY);
    let mut changes = Vec::new();
    for (index, line) in lines.iter().enumerate().skip(first) {
        if memchr::memchr(b'U', line.as_bytes()).is_some()
            && let Some(at) = finder.rfind(line)
        {
            let flags = Flags::parse_recorded(&line[at + FLAGS_KEY.len()..]);
            changes.push((index, flags.map_err(|error| Refusal::BadRecordedFlags { line: index + 1, error })?));
        }
    }
    Ok(changes)
}
