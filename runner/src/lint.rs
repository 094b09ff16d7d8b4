//! Linting a test: working out from its RUN lines how FileCheck reads it, for the checker's lint to judge.

use std::ffi::OsString;
use std::path::Path;

use rir_checker::CommandLine;
use rir_checker::lint::{Finding, Use, Uses};
use rir_shell::syntax::Word;
use rir_tool::MemoryHost;

use crate::files;
use crate::prepared::Prepared;
use crate::role::Role;
use crate::script::Command;

/// The checks of a test that can never fail. `commands` are its expanded RUN lines, if they expand.
pub fn findings(prepared: &Prepared<'_>, commands: Option<&[Command]>) -> Vec<Finding> {
    // The branches of `%if` that other configurations take may use other prefixes.
    let uses = Uses { known: Vec::new(), complete: commands.is_some() && !prepared.script.has_conditionals() };
    let mut reader = Reader { source: &prepared.paths.source, uses, may_be_copied: false, checks_another_file: false };
    commands.into_iter().flatten().for_each(|command| reader.read_line(command));
    reader.uses.complete &= !(reader.may_be_copied && reader.checks_another_file);
    rir_checker::lint::lint(&prepared.source, &reader.uses)
}

struct Reader<'a> {
    source: &'a str,
    uses: Uses,
    /// Whether a command other than FileCheck and `opt` gets the test, as `sed` and `split-file` do.
    may_be_copied: bool,
    checks_another_file: bool,
}

impl Reader<'_> {
    fn read_line(&mut self, line: &Command) {
        if line.text.is_empty() {
            return;
        }
        let Ok(list) = rir_shell::parse(&line.text) else {
            self.uses.complete = false;
            return;
        };
        for command in list.pipelines().flat_map(|pipeline| &pipeline.commands) {
            let role = |word: &Word| Role::of(word.text.as_ref());
            // `env`, `not` and wrappers of the suite's own may come first.
            if let Some(at) = command.words.iter().position(|word| role(word) == Role::FileCheck) {
                self.read_filecheck(line.line.unwrap_or(0), &command.words[at..]);
                continue;
            }
            let mut words = command.words.iter().chain(command.redirects.iter().map(|redirect| &redirect.target));
            let is_opt = command.words.iter().any(|word| role(word) == Role::Opt);
            self.may_be_copied |= !is_opt && words.any(|word| self.may_name_source(word));
            self.uses.complete &= !self.may_hide_filecheck(&command.words);
        }
    }

    fn read_filecheck(&mut self, line: usize, words: &[Word]) {
        let args: Vec<OsString> = words.iter().map(|word| word.text.as_str().into()).collect();
        let has_unknown_part = words.iter().any(|word| word.text.starts_with(['%', '$', '@']));
        match CommandLine::parse(&args, &MemoryHost::default()) {
            Ok(CommandLine { check_file: Some(file), options, .. }) if !has_unknown_part => {
                let is_source = |file: &Path| files::absolute(Path::new("/"), file) == Path::new(self.source);
                if file.as_os_str() == self.source || is_source(&file) {
                    self.uses.known.push(Use::new(line, &options));
                } else {
                    self.checks_another_file = true;
                }
            }
            _ => self.uses.complete = false,
        }
    }

    fn may_name_source(&self, word: &Word) -> bool {
        word.is_glob || word.text.contains(self.source.rsplit('/').next().unwrap_or_default())
    }

    /// Whether a command that is not FileCheck itself may run it on the test, as a script or `bash -c` can.
    fn may_hide_filecheck(&self, words: &[Word]) -> bool {
        let folder = self.source.rsplit_once('/').map_or("", |(folder, _)| folder);
        let is_telling = |word: &Word| {
            let text = word.text.strip_prefix(folder).unwrap_or(&word.text);
            word.text != self.source
                && ["FileCheck", "filecheck", "check-prefix"].iter().any(|sign| text.contains(sign))
        };
        let program = words[0].text.rsplit('/').next().unwrap_or_default();
        let is_script = ["python", "bash"].iter().any(|name| program.trim_start_matches('%').starts_with(name))
            || program == "sh"
            || program.ends_with(".sh")
            || program.ends_with(".py");
        words.iter().any(is_telling) || is_script && words.iter().any(|word| self.may_name_source(word))
    }
}
