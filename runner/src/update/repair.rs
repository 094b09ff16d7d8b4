//! `--repair`: the smallest edits that make hand-written checks pass again, from the checker's `repair` module.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use rir_checker::repair::{Cause, Obstacle, Repair};
use rir_tool::Cancelled;
use rir_updater::{Literal, Origin, defined_function};

use super::capture::Postponed;
use super::commands::Commands;
use super::{Change, Draft, Report, Round, Step, UNSUPPORTED, Updater, applies, plan, proof};
use crate::prepared::Prepared;

impl From<Obstacle> for Change {
    fn from(obstacle: Obstacle) -> Self {
        if obstacle.cause == Cause::Cancelled {
            return Cancelled.into();
        }
        let detail = obstacle.cause.output().iter().map(|line| format!("  output: {line}\n")).collect();
        Self::Refused { line: obstacle.line, cause: obstacle.to_string(), detail }
    }
}

impl Updater<'_> {
    pub(super) fn repair(&self, prepared: Prepared<'_>, round: Round<'_>, report: &mut Report) -> Step<Draft> {
        ensure_wanted(&prepared, round.is_named).map_err(|change| round.inapplicable(change))?;
        let mut failing = Vec::new();
        let mut is_broken = |calls: &[Postponed]| {
            for call in calls {
                failing
                    .extend(call.complaint(&prepared.source, self.executor.style(), round.cancel)?.map(|_| call.line));
            }
            Ok(!failing.is_empty())
        };
        let mut script = Commands::as_in_a_run(prepared.expand()?);
        let calls = self.run_validated(&prepared, &mut script, &|_| false, &mut is_broken, round, report)?;
        match failing.first() {
            None => return Ok(Draft::unchanged(&prepared)),
            Some(line) if round.previous.is_some() => {
                return Err(Change::refused(None, format!("the RUN line at line {line} prints something else")));
            }
            Some(_) => {}
        }

        let folders = plan::folders(&prepared);
        let prefixes: Vec<&str> = calls.iter().flat_map(|call| &call.prefixes).map(String::as_str).collect();
        let literal = Literal::new(&folders, &prefixes, &[]);
        let mut repair = Repair::new(&*prepared.source);
        let (mut edited_prefixes, mut functions, mut doubtful) = (BTreeSet::new(), Vec::new(), Vec::new());
        for call in calls.iter().filter(|call| failing.contains(&call.line) && !call.negated) {
            for mended in repair.mend(call.options(), &call.input, &|text| literal.pattern(text), round.cancel)? {
                doubtful.extend(mended.is_doubtful.then_some(mended.line));
                edited_prefixes.insert(mended.prefix);
                functions.extend(function_at(&call.input, mended.output_line).filter(|it| !functions.contains(it)));
            }
        }
        for call in &calls {
            if let Some(complaint) = call.complaint(repair.text(), self.executor.style(), round.cancel)? {
                let cause = match call.negated {
                    true => "this RUN line wants FileCheck to fail, which no repair brings about",
                    false => "this RUN line shares checks with another, and would fail what the other needs",
                };
                return Err(Change::Refused { line: Some(call.line), cause: cause.into(), detail: complaint.said });
            }
        }
        if let Some((line, _)) = plan::switched_off(&prepared)?.iter().find(|(_, it)| edited_prefixes.contains(it)) {
            let cause = "this RUN line shares the checks to mend, and its %if keeps it from trying them here";
            return Err(Change::refused(Some(*line), cause));
        }
        for line in doubtful {
            report.warn(format!("little is left of the check at line {line}: see that it still tests what it should"));
        }
        if round.is_validated() {
            report.unproved = proof::unproved(&functions, &failing, &report.validation);
        }
        let new = repair.text().to_vec();
        let change = Change::repaired(&report.file, &prepared.source, &new, 0);
        // A tool may print the test's line numbers, or the very checks.
        Ok(Draft {
            old: prepared.source,
            new,
            calls,
            needs_rerun: true,
            is_for_any_tool: true,
            bystanders: None,
            change,
        })
    }
}

/// Fails for a test whose failing checks are not to be mended.
fn ensure_wanted(prepared: &Prepared<'_>, is_named: bool) -> Step<()> {
    let test = prepared.test;
    let cause = match () {
        () if matches!(Origin::of(&prepared.source), Origin::Generated(_)) => {
            return Err(Change::Skipped("its checks are generated; update it without --repair".into()));
        }
        () if !is_named && !applies(prepared) => UNSUPPORTED,
        () if prepared.script.expects_failure(&test.config.features)? => "it is expected to fail (XFAIL)",
        () => return Ok(()),
    };
    Err(Change::refused(None, cause))
}

/// The IR function that a line of the output is in.
fn function_at(output: &[u8], line: usize) -> Option<String> {
    let lines: Vec<&[u8]> = output.lines().take(line).collect();
    let mut inside = lines.iter().rev().enumerate().take_while(|(back, line)| *back == 0 || **line != b"}");
    inside.find_map(|(_, line)| defined_function(line.to_str().ok()?)).map(String::from)
}
