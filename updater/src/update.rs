//! The way from a test and its RUN lines' output to the new text.

use std::borrow::Cow;

use crate::escape::Literal;
use crate::merge::Merged;
use crate::options::Novelty;
use crate::patterns::Patterns;
use crate::reading::Reading;
use crate::syntax::{ADVERT, FLAGS_KEY, find_check};
use crate::writer::Writer;
use crate::{Dialect, Options, Origin, Refusal, RunOutput, Stage, TestFile, Update, Warning};

impl TestFile<'_> {
    /// The dialect that its NOTE line names, or else the one that its RUN lines call for. `pipelines` has, for each
    /// pipeline of theirs that ends in a FileCheck of this test, the commands before that.
    pub fn dialect(&self, pipelines: &[Vec<Stage>]) -> Result<Dialect, Refusal> {
        match (self.origin(), self.options().dialect) {
            (&Origin::Generated(own), Some(wanted)) if own != wanted && !self.options().force_update => {
                Err(Refusal::OtherDialect(own))
            }
            (_, Some(dialect)) | (&Origin::Generated(dialect), None) => Ok(dialect),
            _ => Dialect::of_new_file(self, pipelines).ok_or(Refusal::NoDialect),
        }
    }

    /// Further runs of the tool that the dialect needs in order to place the checks. Each is the index of one of
    /// `runs`, and the arguments for the first command of its pipeline. What that prints is the run's `survey`.
    pub fn surveys(&self, dialect: Dialect, runs: &[RunOutput<'_>]) -> Vec<(usize, Vec<String>)> {
        dialect.rules().surveys(self, runs)
    }

    /// Replaces the checks under the prefixes of `runs`, which come in the order of the file.
    pub fn update(&self, dialect: Dialect, runs: &[RunOutput]) -> Result<Update, Refusal> {
        self.ensure_updatable()?;
        self.update_with(self.options(), dialect, runs)
    }

    /// Whether the test differs from its `update` only where an older script spelled the same checks otherwise.
    pub fn is_older_spelling(&self, update: &Update, runs: &[RunOutput]) -> bool {
        let distance = |update: &Update| {
            let differing = update.text.lines().zip(&self.lines).filter(|(new, old)| new != *old).count();
            differing + update.text.lines().count().abs_diff(self.lines.len())
        };
        // The scripts gained these one by one, so a file may lack any of them.
        let (mut options, mut least) = (self.options().clone(), distance(update));
        for novelty in Novelty::ALL {
            options.lacks.push(novelty);
            match self.update_with(&options, update.dialect, runs).map(|older| distance(&older)) {
                Ok(0) if least > 0 => return true,
                Ok(distance) if distance < least => least = distance,
                _ => drop(options.lacks.pop()),
            }
        }
        false
    }

    fn update_with(&self, options: &Options, dialect: Dialect, runs: &[RunOutput]) -> Result<Update, Refusal> {
        let is_chosen = matches!(self.origin(), Origin::Generated(_)) || options.dialect.is_some();
        let dialect = if is_chosen { dialect } else { dialect.refined_by(runs) };
        let leader = dialect.rules().comment(self).ok_or(Refusal::OtherLanguage(dialect))?;
        let patterns = &Patterns::compile(options)?;
        let prefixes: Vec<&str> = runs.iter().flat_map(|run| run.prefixes).map(String::as_str).collect();
        let folders = runs.first().map_or(&[][..], |run| run.folders);
        let literal = &Literal::new(folders, &prefixes, &options.replace_value_regex);
        let outputs: Vec<Cow<str>> = runs.iter().map(|run| output_text(run.output)).collect();
        let modules = outputs
            .iter()
            .zip(runs)
            .map(|(output, run)| dialect.rules().read(Reading { output, run, test: self, options, patterns, literal }));
        let modules = modules.collect::<Result<Vec<_>, _>>()?;
        let merged = Merged::new(runs, &modules, &|a, b| dialect.rules().reconcile(a, b, options));

        let mut writer = Writer::new(self, options, leader, patterns, &merged);
        if runs.is_empty() {
            writer.warn(Warning::NoRunLines);
        }
        for run in merged.runs.iter().filter(|run| run.module.functions.is_empty()) {
            writer.warn(Warning::NoFunctions { line: run.line });
        }
        dialect.rules().write(&mut writer)?;
        let Writer { mut text, mut ledger, warnings, .. } = writer;
        ledger.settle(self, |pattern| dialect.rules().labelled(pattern));

        let only = self.only_function.as_deref();
        let mut losses = ledger.lost_functions(self, &merged, &warnings, only);
        if only.is_none() {
            losses.extend(ledger.lost_runs(self, &merged, &warnings, &text));
        }
        // Checks may be lost only from a generated file that is updated as a whole. Hand-written patterns can hold for
        // outputs that differ, and `--function` asks for checks.
        let may_lose = only.is_none() && *self.origin() == Origin::Generated(dialect);
        if let Some(loss) = losses.iter().find(|loss| !(may_lose && loss.is_unavoidable)) {
            return Err(loss.refusal.clone());
        }
        let mut changed_functions = ledger.changed_functions(self, &text);
        let mut renewed_lines = None;
        if let Some(function) = only {
            if !ledger.blocks.iter().any(|block| block.function == function) {
                return Err(Refusal::NoSuchFunction(function.into()));
            }
            changed_functions.retain(|name| name == function);
            ledger.dropped.retain(|line| line.function == Some(function));
            let (spliced, lines) = ledger.splice(function, self, &merged, &text);
            (text, renewed_lines) = (spliced, Some(lines));
        }

        // One function's checks do not make a file generated: the next update would replace all the others.
        if only.is_none() || (*self.origin() == Origin::Unmarked && !self.has_checks(&prefixes)) {
            let start = text.split_inclusive('\n').take(self.note_index).map(str::len).sum();
            text.insert_str(start, &note(dialect, leader, options));
            renewed_lines.iter_mut().flatten().for_each(|lines| *lines = lines.start + 1..lines.end + 1);
        }
        let dropped_checks = ledger.dropped.iter().filter(|line| self.lines[line.index].contains(':'));
        let moves_lines = self.is_moved_in(&text, &prefixes);
        Ok(Update {
            moves_lines,
            // Comments in IR mean nothing to a compiler. Elsewhere they shift line numbers, or are no comments at all.
            needs_rerun: moves_lines && (self.extension != "ll" || dialect.is_snapshot()),
            text: self.encode(text),
            dialect,
            changed_functions,
            renewed_lines,
            loss: losses.into_iter().next().map(|loss| loss.refusal),
            hand_written_replaced: if *self.origin() == Origin::Unmarked { dropped_checks.count() } else { 0 },
            warnings,
        })
    }

    /// False if `text` just has checks in the place of other checks.
    fn is_moved_in(&self, text: &str, prefixes: &[&str]) -> bool {
        let is_check = |line: &str| find_check(line, prefixes).is_some();
        let is_inert = |(new, old): (&str, &&str)| new == *old || (is_check(new) && is_check(old));
        text.lines().count() != self.lines.len() || !text.lines().zip(&self.lines).all(is_inert)
    }
}

fn note(dialect: Dialect, leader: &str, options: &Options) -> String {
    let flags = dialect.rules().recorded_flags(options);
    let key = if flags.is_empty() { String::new() } else { format!(" {FLAGS_KEY}") };
    format!("{leader} {ADVERT}{}{key}{flags}\n", dialect.generator()).trim_start().into()
}

fn output_text(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is much faster on valid text.
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text }
}
