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

use crate::execute::{Prepared, Role};
use crate::files;
use crate::script::{Command, Script, ScriptError};

/// What a test's pipelines are held against.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    /// The test's path, as `%s` gives it.
    pub source: &'a str,
    /// The command whose output the checks are for.
    pub tool: &'a str,
}

impl Subject<'_> {
    pub fn is_source(&self, path: &Path) -> bool {
        path.is_absolute() && files::absolute(Path::new("/"), path) == Path::new(self.source)
    }

    pub fn is_tool(&self, program: &Path) -> bool {
        match self.tool {
            "opt" => Role::of(program.as_os_str()) == Role::Opt,
            other => program.file_name().is_some_and(|name| name == other),
        }
    }

    /// The command line of a FileCheck that takes its checks from the test.
    pub fn filecheck(&self, args: &[OsString]) -> Option<CommandLine> {
        let line = CommandLine::parse(args, &MemoryHost::default()).ok()?;
        line.check_file.as_deref().is_some_and(|file| self.is_source(file)).then_some(line)
    }

    /// The tool's command, if the pipeline ends in `TOOL ... | FileCheck %s ...`.
    pub fn producer<'p>(&self, pipeline: &'p Pipeline) -> Option<&'p syntax::Command> {
        let [.., tool, checker] = &pipeline.commands[..] else { return None };
        let is_piped = self.is_tool(tool.words[0].text.as_ref()) && checker.redirects.is_empty();
        let is_checker = is_piped && Role::of(checker.words[0].text.as_ref()) == Role::FileCheck;
        (is_checker && self.filecheck_in(checker)?.input_file.is_none()).then_some(tool)
    }

    fn filecheck_in(&self, command: &syntax::Command) -> Option<CommandLine> {
        let words = command.words.iter().map(|word| OsString::from(&word.text));
        self.filecheck(&words.skip_while(|word| Role::of(word) != Role::FileCheck).collect::<Vec<_>>())
    }

    fn prefixes<'p>(&self, pipelines: impl Iterator<Item = &'p Pipeline>) -> Vec<String> {
        let lines = pipelines.flat_map(|pipeline| &pipeline.commands).filter_map(|command| self.filecheck_in(command));
        lines.flat_map(|line| line.options.check_prefixes().into_iter().map(String::from).collect::<Vec<_>>()).collect()
    }
}

/// The commands that an update runs.
#[derive(Default)]
pub(super) struct Plan {
    pub commands: Vec<Command>,
    /// The RUN lines that give checks. None of their commands may fail.
    pub feeding: Vec<usize>,
    /// The RUN lines that call FileCheck on the test in another way. Their checks are kept.
    pub passed_over: Vec<usize>,
    /// The lines that may fail.
    optional: Vec<usize>,
}

struct Line {
    command: Command,
    list: List,
    feeds: bool,
    prefixes: Vec<String>,
}

impl Plan {
    pub fn new(subject: Subject<'_>, prepared: &Prepared<'_>) -> Result<Self, ScriptError> {
        let mut plan = Self::default();
        let mut lines = Vec::new();
        for command in prepared.expand()?.into_iter().filter(|command| !command.text.is_empty()) {
            let Ok(list) = rir_shell::parse(&command.text) else {
                plan.passed_over.extend(command.line);
                continue;
            };
            let feeds = list.pipelines().any(|pipeline| subject.producer(pipeline).is_some());
            let prefixes = subject.prefixes(list.pipelines());
            if feeds {
                plan.feeding.extend(command.line);
            } else if !prefixes.is_empty() {
                plan.passed_over.extend(command.line);
            }
            lines.push(Line { command, list, feeds, prefixes });
        }
        plan.choose_commands(subject, &lines, &prepared.paths.scratch_stem);
        Ok(plan)
    }

    /// Leaves out `line` if it may fail, and says so. A missing program ends a script, whatever `||` follows it.
    pub fn give_up(&mut self, line: usize) -> bool {
        let is_optional = self.optional.contains(&line);
        self.commands.retain(|command| !is_optional || command.line != Some(line));
        is_optional
    }

    /// Besides the lines that give checks, those run that will read the new checks, and those that may prepare
    /// something for either. They may fail, as when a tool is missing, unless new checks may rest on their files.
    fn choose_commands(&mut self, subject: Subject<'_>, lines: &[Line], scratch: &str) {
        let renewed: Vec<&String> = lines.iter().filter(|line| line.feeds).flat_map(|line| &line.prefixes).collect();
        let (mut scratch_is_read, mut scratch_feeds) = (false, false);
        for line in lines.iter().rev() {
            let Command { line: number, text } = &line.command;
            let uses_scratch = text.contains(scratch);
            let prepares = !self.commands.is_empty() && (line.prefixes.is_empty() || uses_scratch && scratch_is_read);
            let text = if line.feeds {
                fed_on_stdin(subject, text, &line.list)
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

/// Has the tool read the test from standard input, as LLVM's script does, so that no check holds the test's path.
fn fed_on_stdin(subject: Subject<'_>, text: &str, list: &List) -> String {
    let tools = list.pipelines().filter_map(|pipeline| subject.producer(pipeline));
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
    static CONDITION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"%if [^%\n]*%\{").expect("a valid regex"));
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([ \t<])%s([\s|])").expect("a valid regex"));
    let mut source = Cow::Borrowed(&prepared.source[..]);
    if prepared.script.has_conditionals() {
        source = CONDITION.replace_all(&source, b"%if true %{").into_owned().into();
    }
    if let Cow::Owned(_) = quote(&prepared.paths.source) {
        let quoted = if prepared.paths.source.contains('\'') { "$1\"%s\"$2" } else { "$1'%s'$2" };
        source = SOURCE.replace_all(&source, quoted.as_bytes()).into_owned().into();
    }
    matches!(source, Cow::Owned(_)).then(|| Script::parse(&source)).transpose()
}
