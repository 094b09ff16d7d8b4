//! Comparing the module that `opt` wrote with the one that it read.
//!
//! The two are first compared as they are, which settles most tests with no further run of `opt`. A function that is
//! left open or refuted after several passes is then judged step by step. A pipeline such as `default<O2>` is only
//! judged step by step.

use rir_validator::pipeline::{Error, Exemption, Optimizer, Pipeline, Promise, Step, Target, Tracer};
use rir_validator::{Prover, Report, Selection, Verdict};

use crate::record::{FunctionResult, RunResult, Standing};

/// How the modules of one `opt` run are compared.
pub(super) struct Comparison<'a> {
    pub optimizer: &'a dyn Optimizer,
    pub pipeline: &'a Pipeline,
    pub target: Target<'a>,
    pub prover: Prover<'a>,
    /// The functions that the test waives. Their verdicts do not affect those of the functions that use them.
    pub waived: &'a [String],
    /// The functions to judge, or none for all.
    pub only: &'a [String],
}

/// The worst verdict on a symbol so far, and the step that gave it.
struct Worst {
    report: Report,
    pass: String,
    promise: Promise,
}

/// A pass, and why it is not validated.
type Exempt = (String, Exemption);

impl Comparison<'_> {
    pub fn run(&self, input: &[u8], output: &[u8]) -> Result<RunResult, Error> {
        let whole = Step::whole(self.pipeline, input.into(), output.into());
        let needs_steps = |promise| matches!(promise, Promise::Composite | Promise::Exempt(_));
        if self.pipeline.active().any(|pass| needs_steps(pass.promise)) {
            let [source, target] = self.target.read(input, output, self.prover.cancel)?;
            let (verdicts, exempt) = self.step_by_step(input, output, self.only)?;
            let is_judged = |name: &str| verdicts.iter().any(|it| it.report.function == name);
            let pairs = rir_validator::namesakes(&source, &target);
            let names =
                pairs.iter().map(|pair| pair.name()).filter(|name| self.only.is_empty() || self.only.contains(name));
            let unchanged = names.filter(|name| exempt.is_none() && !is_judged(name)).count();
            let functions = verdicts.into_iter().map(FunctionResult::from).collect();
            let result = RunResult { unchanged, functions, ..RunResult::default() };
            return Ok(exempt.map_or(result.clone(), |(pass, why)| result.exempt(&pass, why)));
        }
        let reports = whole.validate(
            self.target,
            &self.prover,
            Selection { only: self.only, waived: self.waived, ..Selection::default() },
        )?;
        let (unchanged, changed): (Vec<_>, Vec<_>) = reports.into_iter().partition(Report::is_unchanged);
        let direct =
            changed.into_iter().map(|report| Worst { report, pass: whole.pass.clone(), promise: whole.promise });
        let mut verdicts: Vec<Worst> = direct.collect();
        let is_open = |it: &&mut Worst| it.report.verdict != Verdict::Proved;
        let open: Vec<&mut Worst> = verdicts.iter_mut().filter(is_open).collect();
        // Steps can say more if there are several. They can also for one unknown pass: it was assumed to look across
        // functions, and its steps may show that it does not.
        let may_say_more = self.pipeline.active().count() > 1 || whole.promise == Promise::Unknown && !whole.is_local;
        let names: Vec<String> = open.iter().map(|it| it.report.function.clone()).collect();
        if may_say_more
            && !open.is_empty()
            && let Ok((mut stepwise, _)) = self.step_by_step(input, output, &names)
        {
            for direct in open {
                let Some(at) = stepwise.iter().position(|it| it.report.function == direct.report.function) else {
                    continue;
                };
                let by_steps = stepwise.swap_remove(at);
                let [first, second] = [&*direct, &by_steps].map(|it| it.report.verdict);
                let is_clearer = match [first, second].map(|verdict| verdict == Verdict::Refuted) {
                    [_, true] => true,
                    // Passes that look across calls may together do what no function shows on its own.
                    [true, false] => !whole.is_local && second.holds(),
                    [false, false] => second.severity() < first.severity(),
                };
                if is_clearer {
                    *direct = by_steps;
                }
            }
        }
        let functions = verdicts.into_iter().map(FunctionResult::from).collect();
        Ok(RunResult { unchanged: unchanged.len(), functions, ..RunResult::default() })
    }

    /// The worst verdict of any step on each of `only`, or on all; and the first exempt pass that changed something.
    fn step_by_step(
        &self,
        input: &[u8],
        output: &[u8],
        only: &[String],
    ) -> Result<(Vec<Worst>, Option<Exempt>), Error> {
        let (mut verdicts, mut exempt, mut failure) = (Vec::<Worst>::new(), None, None);
        let selection = Selection { only, waived: self.waived, ..Selection::default() };
        Tracer::new(self.pipeline, self.target, self.prover.cancel).steps(
            self.optimizer,
            input,
            output,
            &mut |step| {
                if let Promise::Exempt(why) = step.promise {
                    if exempt.is_none() && step.changes_anything(self.target, self.prover.cancel) {
                        exempt = Some((step.pass, why));
                    }
                    return;
                }
                let reports =
                    step.validate(self.target, &self.prover, selection).map_err(|error| failure = Some(error));
                for report in reports.into_iter().flatten().filter(|report| !report.is_unchanged()) {
                    let new = Worst { report, pass: step.pass.clone(), promise: step.promise };
                    match verdicts.iter_mut().find(|old| old.report.function == new.report.function) {
                        Some(old) if old.report.verdict.severity() < new.report.verdict.severity() => *old = new,
                        Some(_) => {}
                        None => verdicts.push(new),
                    }
                }
            },
        )?;
        for Worst { report, pass, .. } in &mut verdicts {
            if self.pipeline.only_pass().is_none() && !matches!(report.verdict, Verdict::Proved | Verdict::Refuted) {
                report.reason = format!("in {pass}: {}", report.reason);
            }
        }
        failure.map_or(Ok((verdicts, exempt)), Err)
    }
}

impl From<Worst> for FunctionResult {
    fn from(Worst { report, pass, promise }: Worst) -> Self {
        let verdict = Standing::Judged(report.verdict);
        Self {
            function: report.function,
            verdict,
            reason: report.reason,
            counterexample: report.counterexample.map(|found| found.to_string()),
            pass: Some(pass).filter(|pass| verdict == Verdict::Refuted && pass != "opt"),
            may_be_exempted: verdict == Verdict::Refuted && promise == Promise::Unknown,
            rests_on: report.rests_on,
        }
    }
}
