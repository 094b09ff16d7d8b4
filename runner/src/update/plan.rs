//! Which RUN lines an update runs, and in what form.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;
use rir_checker::CommandLine;
use rir_shell::quote;
use rir_shell::syntax::{self, List, Pipeline};
use rir_tool::MemoryHost;
use rir_updater::{Dialect, PassedOver, Stage, TestFile};

use super::Step;
use super::bystanders::Bystanders;
use super::commands::Commands;
use crate::files;
use crate::prepared::Prepared;
use crate::role::Role;
use crate::script::{Command, Script, ScriptError};
use crate::suite::Test;

/// The test whose checks are updated.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    /// Its path, as `%s` gives it.
    pub source: &'a str,
}

impl Subject<'_> {
    pub fn is_source(&self, path: &Path) -> bool {
        path.is_absolute() && files::absolute(Path::new("/"), path) == Path::new(self.source)
    }

    /// The command line of a FileCheck that takes its checks from the test.
    pub fn filecheck(&self, args: &[OsString]) -> Option<CommandLine> {
        let line = CommandLine::parse(args, &MemoryHost::default()).ok()?;
        line.check_file.as_deref().is_some_and(|file| self.is_source(file)).then_some(line)
    }

    /// The commands that print what is checked, if the pipeline ends in `FileCheck %s`. There are none if that
    /// reads a file.
    pub fn stages(&self, pipeline: &Pipeline) -> Option<Vec<Stage>> {
        let (checker, front) = pipeline.commands.split_last()?;
        let line =
            self.filecheck_in(checker).filter(|_| Role::of(checker.words[0].text.as_ref()) == Role::FileCheck)?;
        let is_piped = checker.redirects.is_empty() && line.input_file.is_none();
        Some(front.iter().filter(|_| is_piped).map(stage).collect())
    }

    fn filecheck_in(&self, command: &syntax::Command) -> Option<CommandLine> {
        let words = command.words.iter().map(|word| OsString::from(&word.text));
        self.filecheck(&words.skip_while(|word| Role::of(word) != Role::FileCheck).collect::<Vec<_>>())
    }

    /// Whether a FileCheck has `--implicit-check-not` and names no prefix.
    fn only_forbids(&self, list: &List) -> bool {
        let mut calls = list.pipelines().flat_map(|it| &it.commands).filter_map(|command| self.filecheck_in(command));
        calls.any(|call| call.options.prefixes.is_empty() && !call.options.implicit_check_not.is_empty())
    }

    fn prefixes<'p>(&self, pipelines: impl Iterator<Item = &'p Pipeline>) -> Vec<String> {
        let lines = pipelines.flat_map(|pipeline| &pipeline.commands).filter_map(|command| self.filecheck_in(command));
        lines.flat_map(|line| line.options.check_prefixes().into_iter().map(String::from).collect::<Vec<_>>()).collect()
    }
}

fn stage(command: &syntax::Command) -> Stage {
    let program = Path::new(&command.words[0].text);
    let name = if Role::of(program.as_os_str()) == Role::Opt { "opt".as_ref() } else { program };
    Stage {
        program: name.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        arguments: command.words[1..].iter().map(|word| word.text.clone()).collect(),
    }
}

/// The dialect of a test's checks, and the commands that an update runs.
pub(super) struct Plan {
    pub dialect: Dialect,
    pub script: Commands,
    /// The RUN lines that call FileCheck on the test in another way. Their checks are kept.
    pub passed_over: Vec<PassedOver>,
    /// The prefixes of all calls of FileCheck on the test.
    pub prefixes: Vec<String>,
    /// A call of FileCheck forbids something, and is complete without a check.
    pub only_forbids: bool,
    pub bystanders: Option<Bystanders>,
}

struct Line {
    command: Command,
    list: List,
    feeds: bool,
    prefixes: Vec<String>,
}

impl Commands {
    /// Chooses the RUN lines to run: those that give checks, those that will read the new checks, and those that may
    /// prepare files for either. Lines that give no checks may fail, as when a tool is missing, unless the new checks
    /// may depend on their files.
    fn choose_commands(&mut self, lines: &[Line], scratch: &str) {
        let renewed: Vec<&String> = lines.iter().filter(|line| line.feeds).flat_map(|line| &line.prefixes).collect();
        let (mut scratch_is_read, mut scratch_feeds) = (false, false);
        for line in lines.iter().rev() {
            let Command { line: number, text } = &line.command;
            let uses_scratch = text.contains(scratch);
            let prepares = !self.commands.is_empty() && (line.prefixes.is_empty() || uses_scratch && scratch_is_read);
            let text = if line.feeds {
                text.clone()
            } else if !prepares && !line.prefixes.iter().any(|prefix| renewed.contains(&prefix)) {
                continue;
            } else if uses_scratch && scratch_feeds {
                text.clone()
            } else {
                self.optional.extend(*number);
                format!("{text} || :")
            };
            scratch_is_read |= uses_scratch;
            scratch_feeds |= uses_scratch && line.feeds;
            self.commands.push(Command { line: *number, text });
        }
        self.commands.reverse();
    }
}

impl Plan {
    pub fn new(prepared: &Prepared<'_>, file: &TestFile<'_>) -> Step<Self> {
        let subject = Subject { source: &prepared.paths.source };
        let (mut lines, mut passed_over) = (Vec::new(), Vec::new());
        let commands = prepared.expand()?;
        for command in commands.iter().filter(|command| !command.text.is_empty()).cloned() {
            match rir_shell::parse(&command.text) {
                Ok(list) => {
                    lines.push(Line { prefixes: subject.prefixes(list.pipelines()), command, list, feeds: false })
                }
                Err(_) => passed_over.extend(command.line.map(|line| PassedOver { line, ..PassedOver::default() })),
            }
        }
        let stages = |line: &Line| line.list.pipelines().filter_map(|it| subject.stages(it)).collect::<Vec<_>>();
        let dialect = file.dialect(&lines.iter().flat_map(stages).collect::<Vec<_>>())?;
        let is_taken = |line: &Line| stages(line).iter().any(|pipeline| dialect.takes(pipeline, file.options()));
        // A FileCheck with `--implicit-check-not` needs no directive. If the test has other RUN lines, such a line is
        // there only to forbid something, and gets no checks.
        let only_forbids = |line: &Line| subject.only_forbids(&line.list) && !file.has_checks(&["CHECK"]);
        let checks_elsewhere = lines.iter().any(|line| is_taken(line) && line.prefixes.iter().all(|it| it != "CHECK"));
        let mut feeding = Vec::new();
        for line in &mut lines {
            let is_complete = checks_elsewhere && only_forbids(line);
            line.feeds = is_taken(line) && !is_complete;
            if line.feeds {
                feeding.extend(line.command.line);
                if dialect.feeds_on_stdin() {
                    line.command.text = fed_on_stdin(subject, &line.command.text, &line.list);
                }
            } else if !line.prefixes.is_empty() && !is_complete {
                let (pipelines, prefixes) = (stages(line), line.prefixes.clone());
                passed_over.extend(line.command.line.map(|line| PassedOver { line, pipelines, prefixes }));
            }
        }
        let prefixes = lines.iter().flat_map(|line| &line.prefixes).cloned().collect();
        let mut script = Commands { feeding, ..Commands::default() };
        script.choose_commands(&lines, &prepared.paths.scratch_stem);
        let bystanders = Bystanders::among(&commands, &script.feeding, &prepared.paths.scratch_stem);
        Ok(Self { dialect, script, passed_over, prefixes, only_forbids: lines.iter().any(only_forbids), bystanders })
    }
}

/// Whether any RUN line of the test calls `opt`.
pub fn runs_opt(test: &Test) -> bool {
    let commands = Prepared::read(test).ok().and_then(|prepared| prepared.expand().ok()).unwrap_or_default();
    let is_opt = |command: &syntax::Command| Role::of(command.words[0].text.as_ref()) == Role::Opt;
    let mut lists = commands.iter().filter_map(|command| rir_shell::parse(&command.text).ok());
    lists.any(|list| list.pipelines().flat_map(|pipeline| &pipeline.commands).any(is_opt))
}

/// Has the tool read the test from standard input, as LLVM's script does, so that no check holds the test's path.
fn fed_on_stdin(subject: Subject<'_>, text: &str, list: &List) -> String {
    let tools = list.pipelines().filter(|pipeline| subject.stages(pipeline).is_some());
    let tools = tools.filter_map(|pipeline| pipeline.commands.iter().nth_back(1));
    let inputs = tools.flat_map(|tool| &tool.words[1..]).filter(|word| word.text == subject.source);
    let mut text = text.to_owned();
    for word in inputs.collect::<Vec<_>>().into_iter().rev() {
        text.insert_str(word.span.start, "< ");
    }
    text
}

/// The test's script as an update reads it. Every `%if` holds, as for LLVM's script: checks that several targets
/// share must come from all of them. A `%s` on its own is one word, whatever the path.
pub(super) fn script_of(prepared: &Prepared<'_>) -> Result<Option<Script>, ScriptError> {
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([ \t<])%s([\s|])").expect("a valid regex"));
    let mut source = Cow::Borrowed(&prepared.source[..]);
    if prepared.script.has_conditionals() {
        source = with_condition(&source, "true").into();
    }
    if let Cow::Owned(_) = quote(&prepared.paths.source) {
        let quoted = if prepared.paths.source.contains('\'') { "$1\"%s\"$2" } else { "$1'%s'$2" };
        source = SOURCE.replace_all(&source, quoted.as_bytes()).into_owned().into();
    }
    matches!(source, Cow::Owned(_)).then(|| Script::parse(&source)).transpose()
}

/// The test with this condition in each `%if`.
fn with_condition(source: &[u8], condition: &str) -> Vec<u8> {
    static CONDITION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"%if [^%\n]*%\{").expect("a valid regex"));
    CONDITION.replace_all(source, format!("%if {condition} %{{").as_bytes()).into_owned()
}

/// The line and each prefix of the calls of FileCheck on the test that an `%if` leaves out in this configuration.
pub(super) fn switched_off(prepared: &Prepared<'_>) -> Step<Vec<(usize, String)>> {
    let subject = Subject { source: &prepared.paths.source };
    let calls = |prepared: &Prepared<'_>| -> Step<Vec<(usize, String)>> {
        let parsed = |command: Command| Some((command.line?, rir_shell::parse(&command.text).ok()?));
        let lines = prepared.expand()?.into_iter().filter_map(parsed);
        Ok(lines
            .flat_map(|(line, list)| subject.prefixes(list.pipelines()).into_iter().map(move |it| (line, it)))
            .collect())
    };
    let (here, mut elsewhere) = (calls(prepared)?, Vec::new());
    for condition in ["true", "!true"].into_iter().filter(|_| prepared.script.has_conditionals()) {
        let script = Script::parse(&with_condition(&prepared.source, condition))?;
        elsewhere.extend(calls(&Prepared { script, ..Prepared::read(prepared.test)? })?);
    }
    elsewhere.retain(|call| !here.contains(call));
    Ok(elsewhere)
}

/// The folders whose paths differ from machine to machine, and so must not appear in a check.
pub(super) fn folders<'p>(prepared: &'p Prepared<'_>) -> [&'p str; 2] {
    [prepared.paths.source.rsplit_once('/').map_or("", |(folder, _)| folder), prepared.paths.scratch_folder()]
}
