//! New checks for a whole test, or for one of its functions, from the `rir-updater` crate.

use rir_tool::Cancel;
use rir_updater::{Origin, PassedOver, Refusal, RunOutput, Stage, TestFile, Update};

use super::capture::Postponed;
use super::commands::Commands;
use super::plan::{self, Plan};
use super::{Change, Draft, Report, Round, Step, UNSUPPORTED, Updater, applies, proof};
use crate::prepared::Prepared;
use crate::script::Command;

impl Updater<'_> {
    pub(super) fn generate(&self, mut prepared: Prepared<'_>, round: Round<'_>, report: &mut Report) -> Step<Draft> {
        if let Some(script) = plan::script_of(&prepared)? {
            prepared.script = script;
        }
        let mut file = TestFile::parse(&prepared.test.path, &prepared.source, self.flags)?;
        file.ensure_updatable()?;
        let mut plan = Plan::new(&prepared, &file)
            .map_err(|change| if file.origin().has_note() { change } else { round.inapplicable(change) })?;
        ensure_wanted(&prepared, &file, &plan, round.is_named).map_err(|change| round.inapplicable(change))?;
        let dialect = plan.dialect;
        file.pass_over(&plan.passed_over);
        for PassedOver { line, .. } in &plan.passed_over {
            let name = dialect.name();
            report.warn(format!("the RUN line at line {line} gives no checks: the {name} dialect is not for it"));
        }

        let takes = |pipeline: &[Stage]| dialect.takes(pipeline, file.options());
        let mut calls = self.run_validated(&prepared, &mut plan.script, &takes, &mut |_| Ok(true), round, report)?;
        if round.has_seen(&calls) {
            return Ok(Draft::unchanged(&prepared));
        }
        if dialect.is_snapshot() && round.has_disturbed(&calls) {
            return Err(Change::refused(
                None,
                "the output is another, so that the tool does not take them for comments",
            ));
        }
        self.survey(&prepared, &file, &plan, &mut calls, round.cancel)?;
        let folders = plan::folders(&prepared);
        let runs: Vec<RunOutput<'_>> = calls.iter().filter_map(|call| call.output(&folders)).collect();
        let update = file.update(dialect, &runs).map_err(|refusal| match refusal {
            Refusal::NoSuchFunction(_) => round.inapplicable(refusal.into()),
            _ => refusal.into(),
        })?;
        self.keep_passing_checks(&calls, &prepared.source, &update, round.cancel)?;
        update.warnings.iter().for_each(|warning| report.warn(warning));
        self.try_checks(&calls, &prepared.source, &update, report, round.cancel)?;
        if update.text.as_bytes() == prepared.source || (self.only_check && file.is_older_spelling(&update, &runs)) {
            return Ok(Draft::unchanged(&prepared));
        }
        if round.is_validated() {
            report.unproved = proof::unproved(&update.changed_functions, &plan.script.feeding, &report.validation);
        }
        let change = Change::Updated { hand_written_replaced: update.hand_written_replaced };
        let bystanders = plan.bystanders.filter(|_| update.moves_lines);
        Ok(Draft {
            old: prepared.source,
            new: update.text.into(),
            calls,
            needs_rerun: update.needs_rerun,
            is_for_any_tool: !dialect.has_script(),
            bystanders,
            change,
        })
    }

    /// Runs the commands by which the dialect learns where checks go, and keeps their output in `calls`.
    fn survey(
        &self,
        prepared: &Prepared<'_>,
        file: &TestFile<'_>,
        plan: &Plan,
        calls: &mut [Postponed],
        cancel: &Cancel,
    ) -> Step<()> {
        let runs: Vec<RunOutput<'_>> = calls.iter().filter_map(|call| call.output(&[])).collect();
        let surveys = file.surveys(plan.dialect, &runs);
        let mut feeding: Vec<&mut Postponed> = calls.iter_mut().filter(|call| call.pipeline.is_some()).collect();
        for (index, arguments) in surveys {
            let call = &mut *feeding[index];
            let words: Vec<_> = [&call.program].into_iter().chain(&arguments).map(|it| rir_shell::quote(it)).collect();
            let source = rir_shell::quote(&prepared.paths.source);
            let text = format!("{} < {source} | FileCheck {source}", words.join(" "));
            let mut script = Commands::all(vec![Command { line: Some(call.line), text }]);
            let tools = self.executor.tools(prepared.test);
            let printed = self.capture(prepared, &mut script, &|_| true, &tools, cancel)?.pop();
            call.survey = printed.map(|printed| printed.input).unwrap_or_default();
        }
        Ok(())
    }

    /// Fails if the update drops checks from a test that passes, as when outputs differ only in the names of values.
    fn keep_passing_checks(&self, calls: &[Postponed], old: &[u8], update: &Update, cancel: &Cancel) -> Step<()> {
        let Some(loss) = &update.loss else { return Ok(()) };
        for call in calls {
            if call.complaint(old, self.executor.style(), cancel)?.is_some() {
                return Ok(());
            }
        }
        Err(loss.clone().into())
    }

    /// Fails if a RUN line would fail the new checks. After `--function`, others may go on failing as they did.
    fn try_checks(
        &self,
        calls: &[Postponed],
        old: &[u8],
        update: &Update,
        report: &mut Report,
        cancel: &Cancel,
    ) -> Step<()> {
        let (new, style) = (update.text.as_bytes(), self.executor.style());
        fn line_of(text: &[u8], number: usize) -> Option<&[u8]> {
            Some(text.split(|&byte| byte == b'\n').nth(number.checked_sub(1)?)?.trim_ascii())
        }
        for call in calls {
            let Some(complaint) = call.complaint(new, style, cancel)? else { continue };
            if let Some(renewed) = &update.renewed_lines
                && let Some(before) = call.complaint(old, style, cancel)?
                && complaint.failures.iter().all(|failure| {
                    !renewed.iter().any(|lines| lines.contains(&failure.line))
                        && before.failures.iter().any(|it| line_of(old, it.line) == line_of(new, failure.line))
                })
            {
                report.warn(format!("the RUN line at line {} still fails the checks of other functions", call.line));
                continue;
            }
            let cause = "this RUN line would fail the new checks".to_owned();
            return Err(Change::Refused { line: Some(call.line), cause, detail: complaint.said });
        }
        Ok(())
    }
}

/// Fails if the file has nothing to update, or if it was only found in a folder and an update might be unwelcome.
fn ensure_wanted(prepared: &Prepared<'_>, file: &TestFile<'_>, plan: &Plan, is_named: bool) -> Step<()> {
    let prefixes: Vec<&str> = plan.prefixes.iter().map(String::as_str).chain(["CHECK"]).collect();
    let is_unmarked = *file.origin() == Origin::Unmarked;
    let is_forced = is_named && (file.options().force_update || file.options().dialect.is_some());
    let has_checks = || file.has_checks(&prefixes);
    let cause = if plan.script.feeding.is_empty()
        && (!plan.passed_over.is_empty() || has_checks() || is_unmarked && !is_named)
    {
        format!("no RUN line pipes into FileCheck what the {} dialect has checks for", plan.dialect.name())
    } else if is_unmarked && plan.dialect.is_snapshot() && !is_forced && has_checks() {
        "its checks are hand-written; --repair mends them, and --dialect text replaces them by a copy of the output"
            .to_owned()
    } else if is_named {
        return Ok(());
    } else if is_unmarked && (has_checks() || plan.only_forbids && plan.dialect.is_snapshot()) {
        "its checks are hand-written; name the file to replace them".to_owned()
    } else if !applies(prepared) {
        UNSUPPORTED.to_owned()
    } else {
        return Ok(());
    };
    Err(Change::refused(None, cause))
}
