//! Copies a test line by line, dropping its old checks and calling for new ones where they belong.

use std::borrow::Cow;

use crate::global_checks::{AFTER_FUNCTIONS, BEFORE_FUNCTIONS, SEPARATOR};
use crate::merge::Merged;
use crate::names::Scanner;
use crate::output::Module;
use crate::patterns::Patterns;
use crate::syntax::{ADVERT, Directive, FLAGS_KEY, UNUSED_NOTE, defined_function, is_switch_case};
use crate::test_file::BYTE_ORDER_MARK;
use crate::writer::{OldChecks, Writer};
use crate::{Format, Options, Origin, Refusal, RunOutput, TestFile, Update, Warning};

pub fn update(file: &TestFile, format: Format, runs: &[RunOutput]) -> Result<Update, Refusal> {
    let options = file.options();
    let patterns = Patterns::compile(options)?;
    let scanner = match format {
        Format::Ir => Scanner::Function { labels: options.version >= 5 },
        Format::Analysis => Scanner::Analysis,
    };
    let outputs: Vec<Cow<str>> = runs.iter().map(|run| output_text(run.output)).collect();
    let modules: Vec<Module> = outputs.iter().map(|text| Module::read(text, format, options, &patterns)).collect();
    let merged = Merged::new(runs, &modules, scanner);
    let old_checks = old_checks(&file.lines, &merged);

    let mut writer = Writer::new(format, scanner, options, &patterns, &merged, old_checks);
    if runs.is_empty() {
        writer.warn(Warning::NoRunLines);
    }
    for run in merged.runs.iter().filter(|run| run.module.functions.is_empty()) {
        writer.warn(Warning::NoFunctions { line: run.line });
    }
    let mut rewriter = Rewriter::new(writer);
    rewriter.rewrite(file);

    let Rewriter { writer, removed_checks, .. } = rewriter;
    let mut text = if file.has_crlf { writer.text.replace('\n', "\r\n") } else { writer.text };
    if file.has_byte_order_mark {
        text.insert(0, BYTE_ORDER_MARK);
    }
    Ok(Update {
        text,
        format,
        functions_checked: writer.checked_functions.len(),
        hand_written_replaced: if *file.origin() == Origin::HandWritten { removed_checks } else { 0 },
        warnings: writer.warnings,
    })
}

fn output_text(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is much faster on valid text.
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text }
}

/// Collects the body checks that follow each label, wherever in the file they are. As in the script, a label
/// counts only if it reads `define ... @name(`, which rules out most of those before format version 3.
fn old_checks<'a>(lines: &[&'a str], merged: &Merged) -> OldChecks<'a> {
    let mut checks = OldChecks::default();
    let mut current: Option<(&str, &mut Vec<&str>)> = None;
    for line in lines {
        let Some(directive) = Directive::parse(line) else {
            current = None;
            continue;
        };
        if directive.kind == "LABEL" {
            let key = defined_function(directive.pattern).zip(merged.find(directive.prefix));
            current = key.map(|key| (directive.prefix, checks.entry(key).insert_entry(Vec::new()).into_mut()));
        } else {
            current = current.filter(|(prefix, _)| *prefix == directive.prefix);
            if let Some((_, patterns)) = current.as_mut().filter(|_| !matches!(directive.kind, "SAME" | "EMPTY")) {
                patterns.push(directive.pattern);
            }
        }
    }
    checks
}

struct Rewriter<'a> {
    writer: Writer<'a>,
    /// The options at the current line.
    options: Cow<'a, Options>,
    in_function: bool,
    /// The function whose `define` has been copied, and whose checks are still to come.
    unchecked: Option<&'a str>,
    met_function: bool,
    dropped_previous: bool,
    removed_checks: usize,
    /// Those of the removed checks that are not in a function being updated.
    removed_outside: usize,
}

impl<'a> Rewriter<'a> {
    fn new(writer: Writer<'a>) -> Self {
        Self {
            options: Cow::Borrowed(writer.options),
            writer,
            in_function: false,
            unchecked: None,
            met_function: false,
            dropped_previous: false,
            removed_checks: 0,
            removed_outside: 0,
        }
    }

    fn rewrite(&mut self, file: &TestFile<'a>) {
        let is_ir = self.writer.format == Format::Ir;
        let checks_go_last = is_ir && self.options.include_generated_funcs;
        let flags = self.options.recorded_flags();
        let key = if flags.is_empty() { ["", ""] } else { [" ", FLAGS_KEY] };
        self.writer.line(&["; ", ADVERT, self.writer.format.script(), key[0], key[1], &flags]);

        let mut flag_changes = file.flag_changes.iter().peekable();
        for (index, &line) in file.lines.iter().enumerate() {
            let change = flag_changes.next_if(|(at, _)| *at == index);
            if line.strip_prefix("; ").is_some_and(|comment| comment.starts_with(ADVERT)) {
                continue;
            }
            if let Some((_, flags)) = change {
                flags.apply(self.options.to_mut());
            }
            if !self.options.enabled {
                self.writer.line(&[line]);
            } else if checks_go_last {
                self.copy_unless_check(line);
            } else {
                self.step(line);
            }
        }
        if checks_go_last {
            self.writer.check_globals(BEFORE_FUNCTIONS, &self.options);
            self.writer.check_all_functions(&self.options);
        }
        if is_ir {
            self.writer.check_globals(AFTER_FUNCTIONS, &self.options);
        }
        if self.options.generate_body_for_unused_prefixes {
            self.list_unused_prefixes();
        }
        if self.options.function.is_some() && self.removed_outside > 0 {
            self.writer.warn(Warning::OtherChecksRemoved { count: self.removed_outside });
        }
    }

    fn is_check(&self, line: &str) -> bool {
        Directive::parse(line).is_some_and(|directive| self.writer.merged.find(directive.prefix).is_some())
    }

    fn copy_unless_check(&mut self, line: &str) {
        if self.is_check(line) {
            self.removed_checks += 1;
        } else if !matches!(line.trim_start(), ";" | SEPARATOR) {
            self.writer.line(&[line]);
        }
    }

    fn step(&mut self, line: &'a str) {
        let (code, is_check) = (line.trim_start(), self.is_check(line));
        let is_ir = self.writer.format == Format::Ir;
        if let Some(name) = self.unchecked {
            // Comments right after the `define` stay above the checks.
            if line.is_empty() {
                return;
            } else if code.starts_with(';') && !is_check {
                return self.writer.line(&[line]);
            }
            self.writer.check_function(name, &self.options);
            self.unchecked = None;
        }
        let function = defined_function(line);
        if is_ir && function.is_some() && !std::mem::replace(&mut self.met_function, true) {
            self.writer.check_globals(BEFORE_FUNCTIONS, &self.options);
        }
        if !is_ir && !self.in_function {
            self.writer.line(&[line]);
        } else if self.is_stale(code, is_check) {
            self.dropped_previous = true;
            self.removed_checks += usize::from(is_check);
            self.removed_outside += usize::from(is_check && !self.in_function);
        } else {
            self.dropped_previous = false;
            self.writer.line(&[if code.len() < line.len() { self.indentation(code) } else { "" }, code]);
            self.in_function &= code != "}";
        }
        if !self.in_function {
            self.unchecked = function.filter(|name| self.options.function.as_ref().is_none_or(|only| only == name));
            self.in_function = self.unchecked.is_some();
        }
    }

    /// Outside functions, a check goes only if it could be about a global or continues one that went.
    fn is_stale(&self, code: &str, is_check: bool) -> bool {
        match code {
            SEPARATOR => true,
            ";" => self.in_function,
            _ => is_check && (self.in_function || self.dropped_previous || code.contains('@') || code.contains("[[")),
        }
    }

    fn indentation(&self, code: &str) -> &'static str {
        let version = self.writer.options.version;
        let is_deep = (version >= 6 && code.starts_with("#dbg_")) || (version >= 7 && is_switch_case(code));
        if is_deep && self.writer.format == Format::Ir { "    " } else { "  " }
    }

    /// FileCheck rejects a prefix without checks, so each such prefix gets one that always matches.
    fn list_unused_prefixes(&mut self) {
        let prefixes = self.writer.merged.prefixes.iter().zip(&self.writer.is_used);
        let mut unused: Vec<&str> = prefixes.filter(|(_, is_used)| !**is_used).map(|(prefix, _)| prefix.name).collect();
        unused.sort_unstable();
        if !unused.is_empty() {
            self.writer.line(&[";; ", UNUSED_NOTE]);
        }
        for prefix in unused {
            self.writer.line(&["; ", prefix, ": {{.*}}"]);
        }
    }
}
